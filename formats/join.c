#include "formats/join.h"

#include "base/sort.h"
#include "base/workers.h"
#include "formats/batch.h"

enum {
    BATCH_SIZE = 8 << 20,
    MOST_BATCHES = 8, /* at once, which bounds the memory */
    SPOKESMEN_AHEAD = 8
};

struct join {
    const struct merge *merge;
    struct change_index changes;
    struct workers workers; /* go on with the batches while earlier spokesmen are read */
    struct batch batches[MOST_BATCHES];
    size_t batch_count;
    size_t next_stretch;              /* the first whose spokesmen are not waiting yet */
    size_t passed_stretches;          /* those that the format has been told of */
    VECTOR(struct spokesman) waiting; /* in order */
    size_t next_waiting;
};

static void work(void *context, size_t item)
{
    struct join *join = context;
    batch_work(&join->batches[item], join->merge, &join->changes);
}

static size_t stretch_size(const struct merge *merge, size_t index)
{
    return merge->stretches.items[index].end - merge->stretches.items[index].first.offset;
}

static void start_batches(struct join *join)
{
    const struct merge *merge = join->merge;
    size_t next = join->next_stretch;
    for (join->batch_count = 0; join->batch_count < workers_count(merge->jobs, MOST_BATCHES) &&
                                next < merge->stretches.count;) {
        struct batch *batch = &join->batches[join->batch_count++];
        batch->first_stretch = next;
        for (size_t size = 0; size < BATCH_SIZE && next < merge->stretches.count;)
            size += stretch_size(merge, next++);
        batch->end_stretch = next;
    }
    workers_start(&join->workers, merge->jobs, join->batch_count, work, join);
}

static bool take_spokesmen(struct join *join, const struct batch *batch)
{
    bool ok = !batch->failed;
    for (size_t i = 0; ok && i < batch->spokesmen.count; i++)
        ok = vector_push(&join->waiting, batch->spokesmen.items[i]);
    return ok;
}

static bool work_ahead(struct join *join)
{
    const struct merge *merge = join->merge;
    for (size_t i; (i = join->passed_stretches) < join->next_stretch; join->passed_stretches++)
        merge->pass(merge->context, merge->stretches.items[i].first.offset, stretch_size(merge, i));
    join->waiting.count -= join->next_waiting;
    for (size_t i = 0; i < join->waiting.count; i++)
        join->waiting.items[i] = join->waiting.items[join->next_waiting + i];
    join->next_waiting = 0;

    workers_finish(&join->workers);
    for (size_t i = 0; i < join->batch_count; i++)
        if (!take_spokesmen(join, &join->batches[i]))
            return false;
    join->next_stretch = join->batches[join->batch_count - 1].end_stretch;
    start_batches(join);
    vector_sort_by(&join->waiting, struct spokesman, key.time, merge_compare_keys);
    return true;
}

static void give_spokesman(struct join *join, size_t *offset, struct repeats *repeats)
{
    const struct spokesman *spokesman = &join->waiting.items[join->next_waiting++];
    for (int line = -1; line <= 2 && join->next_waiting + SPOKESMEN_AHEAD < join->waiting.count;
         line++)
        fetch_near(spokesman[SPOKESMEN_AHEAD].chain, line * CACHE_LINE);
    *offset = spokesman->key.offset;
    *repeats = spokesman->repeats;
}

static bool start(struct merge *merge)
{
    struct join *join = merge->join = calloc(1, sizeof *join);
    if (!join || !change_index_make(&join->changes, merge))
        return false;
    join->merge = merge;
    start_batches(join);
    return true;
}

/* Stretches are sorted by their earliest time, so nothing in a later batch comes before the next
 * one's. */
enum profio_status join_next(struct merge *merge, size_t *offset, struct repeats *repeats)
{
    if (!merge->join && !start(merge))
        return PROFIO_ERROR_MEMORY;
    for (struct join *join = merge->join;;) {
        struct merge_key change = merge_next_change(merge);
        bool is_sample = join->next_waiting < join->waiting.count &&
                         merge_before(join->waiting.items[join->next_waiting].key, change);
        struct merge_key first = is_sample ? join->waiting.items[join->next_waiting].key : change;
        if (join->next_stretch < merge->stretches.count &&
            merge_before(merge->stretches.items[join->next_stretch].first, first)) {
            if (!work_ahead(join))
                return PROFIO_ERROR_MEMORY;
        } else if (is_sample) {
            give_spokesman(join, offset, repeats);
            return PROFIO_OK;
        } else {
            *repeats = (struct repeats){.count = 1};
            return merge_give_change(merge, offset);
        }
    }
}

void join_free(struct join *join)
{
    if (!join)
        return;
    workers_finish(&join->workers);
    for (size_t i = 0; i < MOST_BATCHES; i++)
        batch_free(&join->batches[i]);
    free(join->changes.list.items);
    free(join->waiting.items);
    free(join);
}
