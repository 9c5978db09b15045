#include "model/building.h"

#include "base/error.h"
#include "base/reading.h"
#include "model/filter.h"
#include "model/image_index.h"

struct profile_event *profile_add_event(struct profio_profile *profile,
                                        const struct profile_event *event)
{
    struct profile_event *copy = arena_take(&profile->arena, sizeof *copy);
    if (!copy)
        return NULL;
    *copy = *event;
    copy->event.index = profile->events.count;
    copy->totals.event = &copy->event;
    copy->totals.ledger = &copy->ledger;
    return vector_push(&profile->events, copy) ? copy : NULL;
}

bool hook_weights_add(struct hook_weights *weights, size_t id, uint64_t weight)
{
    while (weights->list.count <= id)
        if (!vector_push(&weights->list, 0))
            return false;
    weights->list.items[id] += weight;
    return true;
}

bool profile_keep_group(struct profio_profile *profile, const struct stack *figures)
{
    struct stack *group = table_get(&profile->sample_groups, &profile->samples.count,
                                    sizeof profile->samples.count, sizeof *group, NULL);
    if (group)
        *group = *figures;
    return group != NULL;
}

static enum profio_status sum_reading(struct profio_profile *profile,
                                      const struct timed_reading *timed, enum series_kind kind,
                                      struct profio_error *error)
{
    const struct profio_capture *capture = profile->shared.captures.items[timed->capture];
    return readings_add(&profile->readings, timed, kind, capture->path, error);
}

enum profio_status profile_sum_sample(struct profio_profile *profile, uint32_t event,
                                      uint32_t context, struct timed_sample sample, uint64_t count,
                                      uint64_t hook_weight, struct profio_error *error)
{
    struct timed_reading timed = {.reading = reading_of(PROFIO_READING_DELTA, sample.weight),
                                  .time_ns = sample.time_ns,
                                  .capture = sample.capture,
                                  .event = event,
                                  .context = context};
    timed.reading.passes = count;
    timed.reading.hook_value = hook_weight;
    return sum_reading(profile, &timed,
                       !profile_event(profile, event)->event.sampled ? SERIES_DELTAS
                       : sample.kernel                               ? SERIES_KERNEL_SAMPLES
                                                                     : SERIES_USER_SAMPLES,
                       error);
}

enum profio_status profile_add_reading(struct profio_profile *profile,
                                       const struct timed_reading *timed,
                                       struct profio_error *error)
{
    uint64_t count = 1 + (uint64_t)timed->repeats;
    ((struct profile_event *)profile->events.items[timed->event])->totals.readings += count;
    if ((!(profile->flags & PROFIO_MERGE_TASKS) &&
         !readings_count(&profile->readings, (struct reading_origin){timed->event, timed->context},
                         count)) ||
        (profile->flags & PROFIO_KEEP_READINGS && !vector_push(&profile->readings.timed, *timed)))
        return fail_memory(error);
    if (!(profile->flags & PROFIO_SUM_READINGS) || timed->adds_nothing)
        return PROFIO_OK;
    return sum_reading(profile, timed,
                       timed->reading.kind == PROFIO_READING_LEVEL ? SERIES_LEVELS : SERIES_DELTAS,
                       error);
}

bool profile_add_window(struct profio_profile *profile, const struct profio_filter *filter,
                        const struct time_window *outer)
{
    size_t id = profile->windows.count;
    return vector_push(&profile->windows, (struct time_window){0}) &&
           time_filter_narrow(filter_times(filter), profile->shared.captures.items[id], outer,
                              &profile->windows.items[id], &profile->warnings);
}

bool profile_add_filtered_load(struct profio_profile *profile, struct load_key key,
                               struct load load)
{
    if (!(profile->flags & PROFIO_KEEP_CAPTURES) ||
        (profile_run(profile, key.run)->event.scope == PROFIO_SCOPE_COMMAND &&
         !profile_window(profile, key.run.capture)->is_set))
        return true;
    struct load *sum = table_get(&profile->filtered_loads, &key, sizeof key, sizeof *sum, NULL);
    if (sum)
        load_add(sum, load);
    return sum != NULL;
}

bool profile_list_functions(struct profio_profile *profile)
{
    size_t count = profile->shared.functions.count;
    bool *is_used = calloc(count, sizeof *is_used), ok = is_used != NULL;
    for (uint32_t id = 0; ok && id < profile->shared.locations.count; id++)
        if (profile_uses_location(profile, id))
            for (const struct frame *frame =
                     location_frames(profile, profile_location(profile, id));
                 frame; frame = frame_outer(frame))
                is_used[frame->function] = true;
    profile->listed_functions.count = 0;
    for (uint32_t id = 0; ok && id < count; id++)
        if (is_used[id] || id == UNRESOLVED_FUNCTION)
            ok = vector_push(&profile->listed_functions, profile_function(profile, id));
    free(is_used);
    return ok;
}

bool profile_complete(struct profio_profile *profile)
{
    readings_finish(&profile->readings);
    if (profile->flags & PROFIO_INDEX_IMAGES &&
        !(profile->image_index = image_index_make(profile, &profile->arena)))
        return false;
    return profile_list_functions(profile);
}

static void free_shared(struct shared_tables *shared)
{
    if (shared->image_source)
        shared->image_source->close(shared->image_source);
    free(shared->captures.items);
    table_free(&shared->runs);
    table_free(&shared->threads);
    table_free(&shared->contexts);
    free(shared->functions.items);
    free(shared->locations.items);
    free(shared->frames.items);
    table_free(&shared->names);
    free(shared->losses.items);
}

void profile_free(struct profio_profile *profile)
{
    if (!profile)
        return;
    if (!profile->is_query)
        free_shared(&profile->shared);
    free(profile->events.items);
    free(profile->images.items);
    table_free(&profile->stacks);
    free(profile->samples.items);
    free(profile->stack_hooks.list.items);
    free(profile->sample_hooks.list.items);
    readings_free(&profile->readings);
    for (size_t i = 0; i < profile->windows.count; i++)
        free(profile->windows.items[i].ranges.items);
    free(profile->windows.items);
    table_free(&profile->sample_groups);
    table_free(&profile->filtered_loads);
    warnings_free(&profile->warnings);
    free(profile->listed_functions.items);
    arena_free(&profile->arena);
    free(profile);
}
