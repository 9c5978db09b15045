#include "formats/order/grouping.h"

#include "base/error.h"
#include "base/task_ring.h"
#include "formats/order/batch.h"

enum {
    SMALLEST_BATCH = 1 << 20,
    USUAL_BATCH = 3 << 20,
    LARGEST_BATCH = 12 << 20,
    BYTES_FOR_A_PROCESS = 1 << 10,
    GROUPS_AHEAD = 4
};

/* A copy of a group whose epoch starts after the next batch does, so that it outlasts its own. */
struct late_group {
    struct late_group *next; /* of the same epoch; the last leads back to the first */
    uint64_t words[];        /* a struct sample_group */
};

struct grouping {
    struct epoch_index epochs;
    struct task_ring ring;
    struct batch batches[MAX_RING_CAPACITY];
    bool results[MAX_RING_CAPACITY]; /* what batch_work returned for each */
    size_t submitted_stretches, submitted_bytes;

    const struct batch *batch; /* whose groups are being given out, or NULL */
    size_t next_group;
    struct late_group **last_late; /* by epoch */
    struct late_group *given_late;
};

static void work(void *context, size_t place)
{
    struct grouping *grouping = context;
    /* The copy keeps the thread from writing next to what others read. */
    struct batch batch = grouping->batches[place];
    grouping->results[place] = batch_work(&batch);
    grouping->batches[place] = batch;
}

static size_t stretch_size(const struct merge *merge, size_t index)
{
    return merge->stretches.items[index].end - merge->stretches.items[index].first.offset;
}

/* The first batches are small, so that the reader soon has something to give. Where thousands of
 * processes run at once, only a larger batch has repeats of their samples. */
static size_t next_batch_size(const struct grouping *grouping, const struct merge *merge)
{
    size_t processes = table_count(&grouping->epochs.by_process),
           lasting = processes - MIN_OF(processes, merge->exits),
           size =
               MIN_OF(lasting, (size_t)LARGEST_BATCH / BYTES_FOR_A_PROCESS) * BYTES_FOR_A_PROCESS;
    return MIN_OF(grouping->submitted_bytes + SMALLEST_BATCH, MAX_OF(size, (size_t)USUAL_BATCH));
}

/* Fills every place of the ring, so no batch may be in use. */
static void submit_batches(struct grouping *grouping, const struct merge *merge)
{
    size_t *next = &grouping->submitted_stretches;
    while (task_ring_pending(&grouping->ring) < grouping->ring.capacity &&
           *next < merge->stretches.count) {
        struct batch *batch = &grouping->batches[task_ring_next(&grouping->ring)];
        size_t size = 0, wanted = next_batch_size(grouping, merge);
        for (batch->first_stretch = *next; size < wanted && *next < merge->stretches.count;)
            size += stretch_size(merge, (*next)++);
        batch->end_stretch = *next;
        batch->epochs = &grouping->epochs;
        grouping->submitted_bytes += size;
        task_ring_submit(&grouping->ring);
    }
}

static bool keep_late_groups(struct grouping *grouping)
{
    for (size_t i = grouping->next_group; i < grouping->batch->order.count; i++) {
        const struct sample_group *group = batch_group(grouping->batch, i);
        size_t size = sample_group_size(group->shape.record_size);
        struct late_group *copy = malloc(sizeof *copy + size),
                          **last = &grouping->last_late[group->shape.epoch];
        if (!copy)
            return false;
        memcpy(copy->words, group, size);
        copy->next = *last ? (*last)->next : copy;
        if (*last)
            (*last)->next = copy;
        *last = copy;
    }
    return true;
}

/* The result lasts until the next call. */
static const struct sample_group *take_late_group(struct grouping *grouping, size_t epoch)
{
    struct late_group *last = grouping->last_late[epoch], *first = last->next;
    last->next = first->next;
    grouping->last_late[epoch] = first == last ? NULL : last;
    free(grouping->given_late);
    grouping->given_late = first;
    return (const void *)first->words;
}

static bool take_batch(struct grouping *grouping, const struct merge *merge)
{
    const struct batch *old = grouping->batch;
    if (old && !keep_late_groups(grouping))
        return false;
    for (size_t i = old ? old->first_stretch : 0; old && i < old->end_stretch; i++)
        merge->format.mark_read(merge->context, merge->stretches.items[i].first.offset,
                                stretch_size(merge, i));
    submit_batches(grouping, merge);
    size_t place = task_ring_collect(&grouping->ring);
    grouping->batch = &grouping->batches[place];
    grouping->next_group = 0;
    return grouping->results[place];
}

/* Returns a group whose epoch has begun, or NULL. */
static const struct sample_group *take_due_group(struct grouping *grouping, size_t given_changes)
{
    if (UNLIKELY(grouping->last_late[given_changes]))
        return take_late_group(grouping, given_changes);
    const struct batch *batch = grouping->batch;
    if (!batch || grouping->next_group == batch->order.count ||
        batch->order.items[grouping->next_group].due > given_changes)
        return NULL;
    for (int line = 0; grouping->next_group + GROUPS_AHEAD < batch->order.count && line < 4; line++)
        fetch_near(batch_group(batch, grouping->next_group + GROUPS_AHEAD), line * CACHE_LINE);
    return batch_group(batch, grouping->next_group++);
}

/* One batch is being given out while each job may work on another. */
static bool start(struct merge *merge)
{
    struct grouping *grouping = merge->grouping = calloc(1, sizeof *grouping);
    size_t jobs = workers_count(merge->jobs, MAX_RING_CAPACITY - 1);
    return grouping && (grouping->last_late = calloc(merge->changes.count + 1, sizeof(void *))) &&
           epoch_index_make(&grouping->epochs, merge) &&
           task_ring_open(&grouping->ring, jobs, jobs + (jobs > 1), TASKS_AT_ONCE, work, grouping);
}

/* Stretches are sorted by their earliest time, so the next one shows whether any sample is still to
 * come before a change. */
enum profio_status grouping_next(struct merge *merge, struct merged_record *record,
                                 struct repeats *repeats, struct profio_error *error)
{
    if (!merge->grouping && !start(merge))
        return fail_memory(error);
    struct grouping *grouping = merge->grouping;
    const struct sample_group *group;
    while (!(group = take_due_group(grouping, merge->next_change))) {
        size_t next = grouping->batch ? grouping->batch->end_stretch : 0;
        if (next == merge->stretches.count ||
            !merge_before(merge->stretches.items[next].first, merge_next_change(merge))) {
            *repeats = (struct repeats){.count = 1};
            return merge_give_change(merge, record);
        }
        if (!take_batch(grouping, merge))
            return fail_memory(error);
    }
    *record = (struct merged_record){group->offset, {group->record, group->shape.record_size}};
    *repeats = group->repeats;
    return PROFIO_OK;
}

void grouping_free(struct grouping *grouping)
{
    if (!grouping)
        return;
    task_ring_close(&grouping->ring);
    for (size_t i = 0; i < MAX_RING_CAPACITY; i++)
        batch_free(&grouping->batches[i]);
    for (size_t i = 0; grouping->last_late && i <= grouping->epochs.merge.changes.count; i++)
        while (grouping->last_late[i])
            take_late_group(grouping, i);
    free(grouping->given_late);
    free(grouping->last_late);
    epoch_index_free(&grouping->epochs);
    free(grouping);
}
