#include "formats/order/grouping.h"

#include "base/error.h"
#include "base/workers.h"
#include "formats/order/batch.h"

enum {
    BATCH_SIZE = 8 << 20,
    MAX_BATCHES = 8, /* at once, which bounds the memory */
    GROUPS_AHEAD = 8
};

struct grouping {
    const struct merge *merge;
    struct change_index changes;

    /* The workers go on with further batches while the groups that are ready are given out. */
    struct workers workers;
    struct batch batches[MAX_BATCHES];
    bool results[MAX_BATCHES]; /* what batch_work returned for each */
    struct sample_groups ready[MAX_BATCHES];
    size_t batch_count, ready_count, next_ready;
    size_t ends[MAX_BATCHES]; /* where the stretches of each ready batch end */

    size_t next_stretch;           /* the first whose groups are not in `waiting` yet */
    size_t read_stretches;         /* how many the format has been told are read */
    struct sample_groups *waiting; /* for each change, the groups that come just before it */
    size_t next_waiting;           /* an index among the groups before the next change */
};

static void work(void *context, size_t item)
{
    struct grouping *grouping = context;
    grouping->results[item] =
        batch_work(&grouping->batches[item], grouping->merge, &grouping->changes);
}

static size_t stretch_size(const struct merge *merge, size_t index)
{
    return merge->stretches.items[index].end - merge->stretches.items[index].first.offset;
}

static void start_batches(struct grouping *grouping, size_t next)
{
    const struct merge *merge = grouping->merge;
    size_t most = workers_count(merge->jobs, MAX_BATCHES);
    for (grouping->batch_count = 0;
         grouping->batch_count < most && next < merge->stretches.count;) {
        struct batch *batch = &grouping->batches[grouping->batch_count++];
        batch->first_stretch = next;
        for (size_t size = 0; size < BATCH_SIZE && next < merge->stretches.count;)
            size += stretch_size(merge, next++);
        batch->end_stretch = next;
    }
    workers_start(&grouping->workers, merge->jobs, grouping->batch_count, work, grouping);
}

/* Takes the workers' results, and gives them the next batches. */
static bool collect_batches(struct grouping *grouping)
{
    workers_finish(&grouping->workers);
    for (size_t i = 0; i < grouping->batch_count; i++) {
        if (!grouping->results[i])
            return false;
        struct sample_groups used = grouping->ready[i];
        grouping->ready[i] = grouping->batches[i].groups;
        grouping->batches[i].groups = used;
        grouping->ends[i] = grouping->batches[i].end_stretch;
    }
    grouping->ready_count = grouping->batch_count;
    grouping->next_ready = 0;
    start_batches(grouping, grouping->ends[grouping->ready_count - 1]);
    return true;
}

/* Moves the groups of one batch to `waiting`. It takes only one, however many are ready, so that
 * the order does not depend on the number of threads. */
static bool take_batch(struct grouping *grouping)
{
    const struct merge *merge = grouping->merge;
    for (size_t i; (i = grouping->read_stretches) < grouping->next_stretch;
         grouping->read_stretches++)
        merge->format.mark_read(merge->context, merge->stretches.items[i].first.offset,
                                stretch_size(merge, i));
    if (grouping->next_ready == grouping->ready_count && !collect_batches(grouping))
        return false;
    const struct sample_groups *ready = &grouping->ready[grouping->next_ready];
    grouping->next_stretch = grouping->ends[grouping->next_ready++];
    for (size_t i = 0; i < ready->list.count; i++) {
        /* A group's change has already been given out only if the file has changed since the scan.
         */
        size_t change = MAX_OF(ready->list.items[i].next_change, merge->next_change);
        if (!vector_push(&grouping->waiting[change].list, ready->list.items[i]))
            return false;
    }
    return true;
}

static void give_group(struct grouping *grouping, const struct sample_groups *due, size_t *offset,
                       struct repeats *repeats)
{
    const struct sample_group *group = &due->list.items[grouping->next_waiting++];
    for (int line = -1; line <= 2 && grouping->next_waiting + GROUPS_AHEAD < due->list.count;
         line++)
        fetch_near(group[GROUPS_AHEAD].chain, line * CACHE_LINE);
    *offset = group->offset;
    *repeats = group->repeats;
}

static bool start(struct merge *merge)
{
    struct grouping *grouping = merge->grouping = calloc(1, sizeof *grouping);
    if (!grouping)
        return false;
    grouping->merge = merge;
    grouping->waiting = calloc(merge->changes.count + 1, sizeof *grouping->waiting);
    if (!grouping->waiting || !change_index_make(&grouping->changes, merge))
        return false;
    start_batches(grouping, 0);
    return true;
}

/* Stretches are sorted by their earliest time, so the next one shows whether any sample is still to
 * come before a change. */
enum profio_status grouping_next(struct merge *merge, size_t *offset, struct repeats *repeats,
                                 struct profio_error *error)
{
    if (!merge->grouping && !start(merge))
        return fail_memory(error);
    struct grouping *grouping = merge->grouping;
    struct sample_groups *due = &grouping->waiting[merge->next_change];
    while (grouping->next_waiting == due->list.count) {
        grouping->next_waiting = due->list.count = 0;
        if (grouping->next_stretch == merge->stretches.count ||
            !merge_before(merge->stretches.items[grouping->next_stretch].first,
                          merge_next_change(merge))) {
            free(due->list.items);
            *due = (struct sample_groups){0};
            *repeats = (struct repeats){.count = 1};
            return merge_give_change(merge, offset);
        }
        if (!take_batch(grouping))
            return fail_memory(error);
    }
    give_group(grouping, due, offset, repeats);
    return PROFIO_OK;
}

void grouping_free(struct grouping *grouping)
{
    if (!grouping)
        return;
    workers_finish(&grouping->workers);
    for (size_t i = 0; i < MAX_BATCHES; i++) {
        batch_free(&grouping->batches[i]);
        free(grouping->ready[i].list.items);
    }
    for (size_t i = 0; grouping->waiting && i <= grouping->merge->changes.count; i++)
        free(grouping->waiting[i].list.items);
    free(grouping->waiting);
    free(grouping->changes.list.items);
    free(grouping);
}
