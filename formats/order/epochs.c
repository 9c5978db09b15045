#include "formats/order/epochs.h"

#include "base/binary_search.h"

struct process_changes {
    uint32_t first, count;
};

bool epoch_index_make(struct epoch_index *index, const struct merge *merge)
{
    size_t count = merge->changes.count;
    *index = (struct epoch_index){.merge = *merge};
    uint32_t *owners = count < UINT32_MAX ? calloc(count + 1, sizeof *owners) : NULL;
    bool ok = owners && (index->changes = calloc(count + 1, sizeof *index->changes));
    for (size_t i = 0; ok && i < count; i++) {
        const uint64_t *process = &merge->changes.items[i].process;
        struct process_changes *own =
            table_get(&index->by_process, process, sizeof *process, sizeof *own, NULL);
        if ((ok = own != NULL)) {
            own->count++;
            owners[i] = table_index(own);
        }
    }
    for (uint32_t i = 0, first = 0; ok && i < table_count(&index->by_process); i++) {
        struct process_changes *own = table_at(&index->by_process, i);
        own->first = first;
        first += own->count;
        own->count = 0;
    }
    for (uint32_t i = 0; ok && i < count; i++) {
        struct process_changes *own = table_at(&index->by_process, owners[i]);
        index->changes[own->first + own->count++] = i;
    }
    free(owners);
    return ok;
}

void epoch_index_free(struct epoch_index *index)
{
    table_free(&index->by_process);
    free(index->changes);
}

struct change_search {
    const struct merge_change *changes;
    const uint32_t *chosen; /* or NULL for all */
    struct merge_key key;
};

static bool is_before(const void *context, size_t index)
{
    const struct change_search *search = context;
    return merge_before(search->changes[search->chosen ? search->chosen[index] : index].key,
                        search->key);
}

/* Moves the bounds to the process's changes on either side of `key`, where those are closer. The
 * first bound counts the changes up to the start, and the second is the index of the end. */
static void narrow(const struct epoch_index *index, uint64_t process, struct merge_key key,
                   uint32_t bounds[2])
{
    const struct process_changes *own = table_find(&index->by_process, &process, sizeof process);
    if (!own)
        return;
    const uint32_t *chosen = index->changes + own->first;
    size_t before = binary_search(own->count, is_before,
                                  &(struct change_search){index->merge.changes.items, chosen, key});
    if (before > 0)
        bounds[0] = MAX_OF(bounds[0], chosen[before - 1] + 1);
    if (before < own->count)
        bounds[1] = MIN_OF(bounds[1], chosen[before]);
}

void epoch_update(const struct epoch_index *index, struct epoch *epoch, uint64_t process,
                  struct merge_key key)
{
    if (epoch->process == process && merge_before(epoch->start, key) &&
        merge_before(key, epoch->end))
        return;
    const struct merge *merge = &index->merge;
    uint32_t bounds[2] = {0, (uint32_t)merge->changes.count};
    narrow(index, process, key, bounds);
    narrow(index, EVERY_PROCESS, key, bounds);
    *epoch = (struct epoch){
        process, bounds[0] > 0 ? merge->changes.items[bounds[0] - 1].key : (struct merge_key){0},
        bounds[1] < merge->changes.count ? merge->changes.items[bounds[1]].key : MERGE_LAST_KEY,
        bounds[0]};
}

uint32_t epoch_among_all(const struct epoch_index *index, struct merge_key key)
{
    return (uint32_t)binary_search(index->merge.changes.count, is_before,
                                   &(struct change_search){index->merge.changes.items, NULL, key});
}
