#include "formats/order/join.h"

#include "base/error.h"
#include "base/workers.h"
#include "formats/order/batch.h"

enum {
    BATCH_SIZE = 8 << 20,
    MOST_BATCHES = 8, /* at once, which bounds the memory */
    SPOKESMEN_AHEAD = 8
};

struct join {
    const struct merge *merge;
    struct change_index changes;

    /* The workers go on with further batches while the spokesmen that are ready go out. */
    struct workers workers;
    struct batch batches[MOST_BATCHES];
    bool results[MOST_BATCHES]; /* what batch_work returned for each */
    struct spokesmen ready[MOST_BATCHES];
    size_t batch_count, ready_count, next_ready;
    size_t ends[MOST_BATCHES]; /* of the stretches of each that is ready */

    size_t next_stretch;       /* the first whose spokesmen are not waiting yet */
    size_t passed_stretches;   /* those that the format has been told of */
    struct spokesmen *waiting; /* by the change that they come before */
    size_t next_waiting;       /* among those before the next change */
};

static void work(void *context, size_t item)
{
    struct join *join = context;
    join->results[item] = batch_work(&join->batches[item], join->merge, &join->changes);
}

static size_t stretch_size(const struct merge *merge, size_t index)
{
    return merge->stretches.items[index].end - merge->stretches.items[index].first.offset;
}

static void start_batches(struct join *join, size_t next)
{
    const struct merge *merge = join->merge;
    size_t most = workers_count(merge->jobs, MOST_BATCHES);
    for (join->batch_count = 0; join->batch_count < most && next < merge->stretches.count;) {
        struct batch *batch = &join->batches[join->batch_count++];
        batch->first_stretch = next;
        for (size_t size = 0; size < BATCH_SIZE && next < merge->stretches.count;)
            size += stretch_size(merge, next++);
        batch->end_stretch = next;
    }
    workers_start(&join->workers, merge->jobs, join->batch_count, work, join);
}

/* Takes the workers' results, and gives them the next batches. */
static bool collect_batches(struct join *join)
{
    workers_finish(&join->workers);
    for (size_t i = 0; i < join->batch_count; i++) {
        if (!join->results[i])
            return false;
        struct spokesmen used = join->ready[i];
        join->ready[i] = join->batches[i].spokesmen;
        join->batches[i].spokesmen = used;
        join->ends[i] = join->batches[i].end_stretch;
    }
    join->ready_count = join->batch_count;
    join->next_ready = 0;
    start_batches(join, join->ends[join->ready_count - 1]);
    return true;
}

/* One at a time, however many were made at once. */
static bool take_batch(struct join *join)
{
    const struct merge *merge = join->merge;
    for (size_t i; (i = join->passed_stretches) < join->next_stretch; join->passed_stretches++)
        merge->format.pass(merge->context, merge->stretches.items[i].first.offset,
                           stretch_size(merge, i));
    if (join->next_ready == join->ready_count && !collect_batches(join))
        return false;
    const struct spokesmen *ready = &join->ready[join->next_ready];
    join->next_stretch = join->ends[join->next_ready++];
    for (size_t i = 0; i < ready->list.count; i++) {
        /* It is overdue only if the file has changed since the scan. */
        size_t change = MAX_OF(ready->list.items[i].next_change, merge->next_change);
        if (!vector_push(&join->waiting[change].list, ready->list.items[i]))
            return false;
    }
    return true;
}

static void give_spokesman(struct join *join, const struct spokesmen *due, size_t *offset,
                           struct repeats *repeats)
{
    const struct spokesman *spokesman = &due->list.items[join->next_waiting++];
    for (int line = -1; line <= 2 && join->next_waiting + SPOKESMEN_AHEAD < due->list.count; line++)
        fetch_near(spokesman[SPOKESMEN_AHEAD].chain, line * CACHE_LINE);
    *offset = spokesman->offset;
    *repeats = spokesman->repeats;
}

static bool start(struct merge *merge)
{
    struct join *join = merge->join = calloc(1, sizeof *join);
    if (!join)
        return false;
    join->merge = merge;
    join->waiting = calloc(merge->changes.count + 1, sizeof *join->waiting);
    if (!join->waiting || !change_index_make(&join->changes, merge))
        return false;
    start_batches(join, 0);
    return true;
}

/* Stretches are sorted by their earliest time, so the next one shows whether any sample is still to
 * come before a change. */
enum profio_status join_next(struct merge *merge, size_t *offset, struct repeats *repeats,
                             struct profio_error *error)
{
    if (!merge->join && !start(merge))
        return fail_memory(error);
    struct join *join = merge->join;
    struct spokesmen *due = &join->waiting[merge->next_change];
    while (join->next_waiting == due->list.count) {
        join->next_waiting = due->list.count = 0;
        if (join->next_stretch == merge->stretches.count ||
            !merge_before(merge->stretches.items[join->next_stretch].first,
                          merge_next_change(merge))) {
            free(due->list.items);
            *due = (struct spokesmen){0};
            *repeats = (struct repeats){.count = 1};
            return merge_give_change(merge, offset);
        }
        if (!take_batch(join))
            return fail_memory(error);
    }
    give_spokesman(join, due, offset, repeats);
    return PROFIO_OK;
}

void join_free(struct join *join)
{
    if (!join)
        return;
    workers_finish(&join->workers);
    for (size_t i = 0; i < MOST_BATCHES; i++) {
        batch_free(&join->batches[i]);
        free(join->ready[i].list.items);
    }
    for (size_t i = 0; join->waiting && i <= join->merge->changes.count; i++)
        free(join->waiting[i].list.items);
    free(join->waiting);
    free(join->changes.list.items);
    free(join);
}
