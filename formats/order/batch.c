#include "formats/order/batch.h"

#include "base/binary_search.h"
#include "base/sort.h"

enum {
    MAX_QUEUED = 32,
    MAX_EPOCHS = 1 << 14,
    LONGEST_RECORD = 1 << 16
};

/* An epoch is the time between two changes to a process. */
struct epoch {
    uint64_t process, number;
    struct merge_key start, end;
};

struct queued {
    struct merge_key key;
    uint64_t weight;
    const void *chain;
};

/* Samples wait here, since looking up many at once is much faster. */
struct batch_queue {
    const struct merge *merge;
    struct table_request requests[MAX_QUEUED];
    struct queued samples[MAX_QUEUED];
    size_t count, used;
    uint8_t keys[2 * LONGEST_RECORD];
    size_t epoch_count;    /* a power of two */
    struct epoch epochs[]; /* caches the latest epoch of each process, by the low bits of its id */
};

static int compare_changes(const void *left, const void *right)
{
    const struct merge_change *a = left, *b = right;
    return a->process != b->process ? COMPARE(a->process, b->process) : merge_compare_keys(a, b);
}

bool change_index_make(struct change_index *index, const struct merge *merge)
{
    for (size_t i = 0; i < merge->changes.count; i++)
        if (merge->changes.items[i].process != NO_PROCESS &&
            !vector_push(&index->list, merge->changes.items[i]))
            return false;
    vector_sort_by(&index->list, struct merge_change, process, compare_changes);
    return true;
}

struct change_search {
    const struct merge_change *list;
    struct merge_change moment;
};

static bool is_before_by_process(const void *context, size_t index)
{
    const struct change_search *search = context;
    return compare_changes(&search->list[index], &search->moment) < 0;
}

static bool is_before_in_time(const void *context, size_t index)
{
    const struct change_search *search = context;
    return merge_before(search->list[index].key, search->moment.key);
}

/* Narrows the epoch to the changes to `process` on either side of `key`. */
static void narrow_epoch(struct epoch *epoch, const struct change_index *changes, uint64_t process,
                         struct merge_key key)
{
    const struct merge_change *list = changes->list.items;
    size_t low = binary_search(changes->list.count, is_before_by_process,
                               &(struct change_search){list, {key, process}});
    epoch->number += low;
    if (low > 0 && list[low - 1].process == process &&
        merge_before(epoch->start, list[low - 1].key))
        epoch->start = list[low - 1].key;
    if (low < changes->list.count && list[low].process == process &&
        merge_before(list[low].key, epoch->end))
        epoch->end = list[low].key;
}

/* Returns the number of the process's epoch at `key`. It grows with each change to the process. */
static uint64_t epoch_at(struct batch_queue *queue, const struct change_index *changes,
                         uint64_t process, struct merge_key key)
{
    struct epoch *epoch = &queue->epochs[process & (queue->epoch_count - 1)];
    if (epoch->process != process || !merge_before(epoch->start, key) ||
        !merge_before(key, epoch->end)) {
        *epoch = (struct epoch){.process = process, .end = MERGE_LAST_KEY};
        narrow_epoch(epoch, changes, process, key);
        narrow_epoch(epoch, changes, EVERY_PROCESS, key);
    }
    return epoch->number;
}

static size_t count_changes_before(const struct merge *merge, struct merge_key key)
{
    return binary_search(merge->changes.count, is_before_in_time,
                         &(struct change_search){merge->changes.items, {.key = key}});
}

static bool flush(struct batch *batch)
{
    struct batch_queue *queue = batch->queue;
    bool ok = table_get_many(&batch->by_sample, queue->requests, queue->count,
                             sizeof(struct sample_group));
    for (size_t i = 0; ok && i < queue->count; i++) {
        struct sample_group *group = queue->requests[i].value;
        const struct queued *sample = &queue->samples[i];
        if (queue->requests[i].added) {
            group->offset = sample->key.offset;
            group->next_change = count_changes_before(queue->merge, sample->key);
            group->chain = sample->chain;
        }
        struct repeats *repeats = &group->repeats;
        repeats->count++;
        if (sample->weight > 0) {
            repeats->weight += MIN_OF(sample->weight, ~repeats->weight);
            repeats->squared_weights += (double)sample->weight * (double)sample->weight;
        }
    }
    queue->count = queue->used = 0;
    return ok;
}

/* A sample's key in the table is its epoch, its fields and its chain. */
static bool enqueue(struct batch *batch, size_t offset, const struct sample_summary *summary,
                    uint64_t epoch)
{
    struct batch_queue *queue = batch->queue;
    uint8_t *key = queue->keys + queue->used;
    size_t head = sizeof epoch + summary->field_count * sizeof summary->fields[0];
    memcpy(key, &epoch, sizeof epoch);
    for (size_t i = 0; i < summary->field_count; i++)
        memcpy(key + sizeof epoch * (i + 1), &summary->fields[i], sizeof epoch);
    if (summary->chain.size > 0)
        memcpy(key + head, summary->chain.data, summary->chain.size);
    queue->used += head + summary->chain.size;
    queue->requests[queue->count].key = key;
    queue->requests[queue->count].key_size = head + summary->chain.size;
    queue->samples[queue->count++] =
        (struct queued){{summary->time, offset}, summary->weight, summary->chain.data};
    return (queue->count < MAX_QUEUED && queue->used < LONGEST_RECORD / 2) || flush(batch);
}

/* A record that cannot be grouped gets an epoch number that no other has. So does the latest
 * sample, so that the capture keeps its duration. */
static bool add_stretch(struct batch *batch, const struct merge *merge,
                        const struct change_index *changes, const struct merge_stretch *stretch)
{
    struct sample_summary summary = {0};
    for (size_t offset = stretch->first.offset; offset < stretch->end; offset += summary.size) {
        bool can_group = merge->format.summarize(merge->context, offset, &summary);
        if (!can_group)
            summary = (struct sample_summary){.size = summary.size, .time = summary.time};
        uint64_t epoch = can_group && (summary.time < merge->latest || merge->latest == 0)
                             ? epoch_at(batch->queue, changes, summary.process,
                                        (struct merge_key){summary.time, offset})
                             : ~(uint64_t)offset;
        fetch_near(summary.chain.data, FETCH_AHEAD);
        if (!enqueue(batch, offset, &summary, epoch))
            return false;
    }
    return true;
}

static struct batch_queue *make_queue(const struct merge *merge, const struct change_index *changes)
{
    size_t count = 64;
    while (count < MIN_OF(changes->list.count, (size_t)MAX_EPOCHS))
        count *= 2;
    struct batch_queue *queue = malloc(sizeof *queue + count * sizeof queue->epochs[0]);
    if (!queue)
        return NULL;
    queue->count = queue->used = 0;
    queue->merge = merge;
    queue->epoch_count = count;
    memset(queue->epochs, 0, count * sizeof queue->epochs[0]);
    return queue;
}

bool batch_work(struct batch *batch, const struct merge *merge, const struct change_index *changes)
{
    table_clear(&batch->by_sample);
    batch->groups.list.count = 0;
    batch->queue = batch->queue ? batch->queue : make_queue(merge, changes);
    bool ok = batch->queue != NULL;
    for (size_t i = batch->first_stretch; ok && i < batch->end_stretch; i++)
        ok = add_stretch(batch, merge, changes, &merge->stretches.items[i]);
    ok = ok && flush(batch);
    for (size_t i = 0; ok && i < table_count(&batch->by_sample); i++)
        ok = vector_push(&batch->groups.list,
                         *(const struct sample_group *)table_at(&batch->by_sample, i));
    return ok;
}

void batch_free(struct batch *batch)
{
    table_free(&batch->by_sample);
    free(batch->groups.list.items);
    free(batch->queue);
}
