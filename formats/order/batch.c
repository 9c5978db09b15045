#include "formats/order/batch.h"

#include "base/binary_search.h"
#include "base/sort.h"

enum {
    MOST_QUEUED = 32,
    MOST_AGES = 1 << 14,
    LONGEST_RECORD = 1 << 16
};

/* The time between two changes to a process. */
struct age {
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
    struct table_request requests[MOST_QUEUED];
    struct queued samples[MOST_QUEUED];
    size_t count, used;
    uint8_t keys[2 * LONGEST_RECORD];
    size_t age_count;  /* a power of two */
    struct age ages[]; /* the latest of each process, by the end of its id */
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

/* Cuts the age at the changes to `process` on either side of `key`. */
static void narrow_age(struct age *age, const struct change_index *changes, uint64_t process,
                       struct merge_key key)
{
    const struct merge_change *list = changes->list.items;
    size_t low = binary_search(changes->list.count, is_before_by_process,
                               &(struct change_search){list, {key, process}});
    age->number += low;
    if (low > 0 && list[low - 1].process == process && merge_before(age->start, list[low - 1].key))
        age->start = list[low - 1].key;
    if (low < changes->list.count && list[low].process == process &&
        merge_before(list[low].key, age->end))
        age->end = list[low].key;
}

/* A number that grows with each change to the process. */
static uint64_t age_at(struct batch_queue *queue, const struct change_index *changes,
                       uint64_t process, struct merge_key key)
{
    struct age *age = &queue->ages[process & (queue->age_count - 1)];
    if (age->process != process || !merge_before(age->start, key) || !merge_before(key, age->end)) {
        *age = (struct age){.process = process, .end = MERGE_LAST_KEY};
        narrow_age(age, changes, process, key);
        narrow_age(age, changes, EVERY_PROCESS, key);
    }
    return age->number;
}

static size_t count_changes_before(const struct merge *merge, struct merge_key key)
{
    return binary_search(merge->changes.count, is_before_in_time,
                         &(struct change_search){merge->changes.items, {.key = key}});
}

static bool flush(struct batch *batch)
{
    struct batch_queue *queue = batch->queue;
    bool ok = table_get_many(&batch->by_likeness, queue->requests, queue->count,
                             sizeof(struct spokesman));
    for (size_t i = 0; ok && i < queue->count; i++) {
        struct spokesman *spokesman = queue->requests[i].value;
        const struct queued *sample = &queue->samples[i];
        if (queue->requests[i].added) {
            spokesman->offset = sample->key.offset;
            spokesman->next_change = count_changes_before(queue->merge, sample->key);
            spokesman->chain = sample->chain;
        }
        struct repeats *repeats = &spokesman->repeats;
        repeats->count++;
        if (sample->weight > 0) {
            repeats->weight += MIN_OF(sample->weight, ~repeats->weight);
            repeats->squared_weights += (double)sample->weight * (double)sample->weight;
        }
    }
    queue->count = queue->used = 0;
    return ok;
}

/* Its key in the table is `age`, its facts and its chain. */
static bool enqueue(struct batch *batch, size_t offset, const struct outline *outline, uint64_t age)
{
    struct batch_queue *queue = batch->queue;
    uint8_t *key = queue->keys + queue->used;
    size_t head = sizeof age + outline->fact_count * sizeof outline->facts[0];
    memcpy(key, &age, sizeof age);
    for (size_t i = 0; i < outline->fact_count; i++)
        memcpy(key + sizeof age * (i + 1), &outline->facts[i], sizeof age);
    if (outline->chain.size > 0)
        memcpy(key + head, outline->chain.data, outline->chain.size);
    queue->used += head + outline->chain.size;
    queue->requests[queue->count].key = key;
    queue->requests[queue->count].key_size = head + outline->chain.size;
    queue->samples[queue->count++] =
        (struct queued){{outline->time, offset}, outline->weight, outline->chain.data};
    return (queue->count < MOST_QUEUED && queue->used < LONGEST_RECORD / 2) || flush(batch);
}

/* What speaks only for itself gets an age that nothing else has. So does the latest sample, so that
 * the capture keeps its length. */
static bool add_stretch(struct batch *batch, const struct merge *merge,
                        const struct change_index *changes, const struct merge_stretch *stretch)
{
    struct outline outline = {0};
    for (size_t offset = stretch->first.offset; offset < stretch->end; offset += outline.size) {
        bool can_join = merge->format.outline(merge->context, offset, &outline);
        if (!can_join)
            outline = (struct outline){.size = outline.size, .time = outline.time};
        uint64_t age = can_join && (outline.time < merge->latest || merge->latest == 0)
                           ? age_at(batch->queue, changes, outline.process,
                                    (struct merge_key){outline.time, offset})
                           : ~(uint64_t)offset;
        fetch_near(outline.chain.data, FETCH_AHEAD);
        if (!enqueue(batch, offset, &outline, age))
            return false;
    }
    return true;
}

static struct batch_queue *make_queue(const struct merge *merge, const struct change_index *changes)
{
    size_t count = 64;
    while (count < MIN_OF(changes->list.count, (size_t)MOST_AGES))
        count *= 2;
    struct batch_queue *queue = malloc(sizeof *queue + count * sizeof queue->ages[0]);
    if (!queue)
        return NULL;
    queue->count = queue->used = 0;
    queue->merge = merge;
    queue->age_count = count;
    memset(queue->ages, 0, count * sizeof queue->ages[0]);
    return queue;
}

bool batch_work(struct batch *batch, const struct merge *merge, const struct change_index *changes)
{
    table_clear(&batch->by_likeness);
    batch->spokesmen.list.count = 0;
    batch->queue = batch->queue ? batch->queue : make_queue(merge, changes);
    bool ok = batch->queue != NULL;
    for (size_t i = batch->first_stretch; ok && i < batch->end_stretch; i++)
        ok = add_stretch(batch, merge, changes, &merge->stretches.items[i]);
    ok = ok && flush(batch);
    for (size_t i = 0; ok && i < table_count(&batch->by_likeness); i++)
        ok = vector_push(&batch->spokesmen.list,
                         *(const struct spokesman *)table_at(&batch->by_likeness, i));
    return ok;
}

void batch_free(struct batch *batch)
{
    table_free(&batch->by_likeness);
    free(batch->spokesmen.list.items);
    free(batch->queue);
}
