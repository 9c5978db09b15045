#include "formats/order/merge.h"

#include "base/error.h"
#include "base/macros.h"
#include "base/sort.h"
#include "formats/order/grouping.h"

int merge_compare_keys(const void *left, const void *right)
{
    const struct merge_key *a = left, *b = right;
    return merge_before(*b, *a) - merge_before(*a, *b);
}

bool merge_add_change(struct merge *merge, size_t offset, uint64_t time, uint64_t process)
{
    return vector_push(&merge->changes, (struct merge_change){{time, offset}, process});
}

void merge_start(struct merge *merge)
{
    for (size_t i = 0; i < merge->stretches.count; i++)
        merge->latest = MAX_OF(merge->latest, merge->stretches.items[i].latest);
    vector_sort_by(&merge->changes, struct merge_change, key.time, merge_compare_keys);
    vector_sort_by(&merge->stretches, struct merge_stretch, first.time, merge_compare_keys);
}

static void heap_replace_top(struct merge *merge, struct merge_stretch stretch)
{
    struct merge_stretch *heap = merge->stretches.items;
    size_t place = 0;
    for (size_t child = 1; child < merge->stretches.count; child = place * 2 + 1) {
        if (child + 1 < merge->stretches.count &&
            merge_before(heap[child + 1].first, heap[child].first))
            child++;
        if (!merge_before(heap[child].first, stretch.first))
            break;
        heap[place] = heap[child];
        place = child;
    }
    heap[place] = stretch;
}

static void heap_pop(struct merge *merge)
{
    heap_replace_top(merge, merge->stretches.items[--merge->stretches.count]);
}

static bool heap_push(struct merge *merge, struct merge_stretch stretch)
{
    if (!vector_push(&merge->stretches, stretch))
        return false;
    struct merge_stretch *heap = merge->stretches.items;
    size_t place = merge->stretches.count - 1;
    for (; place > 0 && merge_before(stretch.first, heap[(place - 1) / 2].first);
         place = (place - 1) / 2)
        heap[place] = heap[(place - 1) / 2];
    heap[place] = stretch;
    return true;
}

/* Replaces the top of the heap with its sorted runs. */
static bool split_top(struct merge *merge)
{
    struct merge_stretch whole = merge->stretches.items[0];
    heap_pop(merge);
    uint64_t time;
    size_t size = merge->format.peek(merge->context, whole.first.offset, &time);
    struct merge_stretch run = merge_stretch_of(whole.first.offset, size, time);
    while (run.end < whole.end) {
        size = merge->format.peek(merge->context, run.end, &time);
        if (time >= run.latest) {
            run.latest = time;
            run.end += size;
        } else if (heap_push(merge, run)) {
            run = merge_stretch_of(run.end, size, time);
        } else {
            return false;
        }
    }
    return heap_push(merge, run);
}

static void start_stream(struct merge *merge, size_t start, size_t end)
{
    merge->stream = start;
    merge->stream_end = end;
    merge->format.mark_read(merge->context, start, end - start);
}

/* Starts to give out the sorted run on top of the heap: its first record, or with `relaxed` all
 * that come before `limit`. */
static void stream_from_top(struct merge *merge, bool relaxed, struct merge_key limit)
{
    struct merge_stretch run = merge->stretches.items[0];
    size_t start = run.first.offset;
    size_t size = merge->format.peek(merge->context, run.first.offset, &run.first.time);
    do {
        run.first.offset += size;
        if (run.first.offset < run.end)
            size = merge->format.peek(merge->context, run.first.offset, &run.first.time);
    } while (relaxed && run.first.offset < run.end && merge_before(run.first, limit));
    start_stream(merge, start, run.first.offset);
    if (run.first.offset < run.end)
        heap_replace_top(merge, run);
    else
        heap_pop(merge);
}

enum profio_status merge_next(struct merge *merge, enum merge_order order,
                              struct merged_record *record, struct repeats *repeats,
                              struct profio_error *error)
{
    if (order == MERGE_GROUPED && merge->format.group_stretch)
        return grouping_next(merge, record, repeats, error);
    bool relaxed = order != MERGE_EXACT;
    *repeats = (struct repeats){.count = 1};
    while (merge->stream >= merge->stream_end) {
        struct merge_key limit = merge_next_change(merge);
        const struct merge_stretch *top = merge->stretches.items;
        if (merge->stretches.count == 0 || !merge_before(top->first, limit))
            return merge_give_change(merge, record);
        if (relaxed && merge_before((struct merge_key){top->latest, top->first.offset}, limit)) {
            start_stream(merge, top->first.offset, top->end);
            heap_pop(merge);
        } else if (top->sorted) {
            stream_from_top(merge, relaxed, limit);
        } else if (!split_top(merge)) {
            return fail_memory(error);
        }
    }
    *record = (struct merged_record){.offset = merge->stream};
    return PROFIO_OK;
}

void merge_free(struct merge *merge)
{
    grouping_free(merge->grouping);
    free(merge->changes.items);
    free(merge->stretches.items);
}
