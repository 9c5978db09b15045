#include "views/calls/task_frames.h"

#include <string.h>

/* NULL when memory runs out. */
static struct function_entry *entry_for(struct table *entries, const struct profio_profile *profile,
                                        uint32_t context, enum profio_by by, struct arena *scratch)
{
    struct task_key task = task_key_of(profile, profile_context(profile, context), 1u << by);
    arena_clear(scratch);
    const char *label = task_key_label(&task, by, scratch);
    struct function_entry *entry =
        label ? table_get(entries, label, strlen(label), sizeof *entry, NULL) : NULL;
    if (entry && !entry->function.label)
        *entry = (struct function_entry){.function = {.name = table_key(entry),
                                                      .symbol = table_key(entry),
                                                      .label = table_key(entry),
                                                      .line = PROFIO_UNKNOWN,
                                                      .task_key = key_name(by)},
                                         .image = NO_ID};
    return entry;
}

static int compare_entries(const void *left, const void *right)
{
    return function_compare(*(void *const *)left, *(void *const *)right);
}

static bool add_level(struct task_frames *frames, const struct profio_profile *profile,
                      size_t level, enum profio_by by, struct ranking *ranking)
{
    struct table *entries = &frames->entries[level];
    size_t contexts = table_count(&profile->shared.contexts), first_rank = ranking->functions.count;
    struct arena scratch = {0};
    VECTOR(void *) by_context = {0};
    bool ok = true;
    for (uint32_t id = 0; ok && id < contexts; id++) {
        struct function_entry *entry = entry_for(entries, profile, id, by, &scratch);
        ok = entry && vector_push(&by_context, entry);
    }
    vector_sort(&entries->values, compare_entries);
    /* The ids follow those of the profile's functions. */
    uint32_t id_of_rank_0 = (uint32_t)profile->shared.functions.count;
    for (size_t i = 0; ok && i < table_count(entries); i++) {
        struct profio_function *function = table_at(entries, i);
        function->id = id_of_rank_0 + (uint32_t)(first_rank + i);
        ok = vector_push(&ranking->functions, function);
    }
    for (size_t id = 0; ok && id < contexts; id++)
        frames->ranks[id * frames->depth + level] =
            ((const struct profio_function *)by_context.items[id])->id - id_of_rank_0;
    free(by_context.items);
    arena_free(&scratch);
    return ok;
}

bool task_frames_init(struct task_frames *frames, const struct profio_profile *profile,
                      const struct keys *keys, struct ranking *ranking)
{
    frames->depth = keys->count;
    frames->ranks =
        calloc(table_count(&profile->shared.contexts) * keys->count + 1, sizeof *frames->ranks);
    bool ok = frames->ranks != NULL;
    for (size_t level = 0; ok && level < keys->count; level++)
        ok = add_level(frames, profile, level, keys->list[level], ranking);
    return ok;
}

void task_frames_free(struct task_frames *frames)
{
    for (size_t level = 0; level < frames->depth; level++)
        table_free(&frames->entries[level]);
    free(frames->ranks);
}
