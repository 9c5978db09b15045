#include "formats/merge.h"

#include "base/macros.h"

enum {
    LONGEST_STRETCH = 1 << 16
};

static bool before(struct merge_key a, struct merge_key b)
{
    return a.time != b.time ? a.time < b.time : a.offset < b.offset;
}

/* Also serves for stretches, which start with their key. */
static int compare_keys(const void *left, const void *right)
{
    const struct merge_key *a = left, *b = right;
    return before(*b, *a) - before(*a, *b);
}

bool merge_add_change(struct merge *merge, size_t offset, uint64_t time)
{
    return vector_push(&merge->changes, (struct merge_key){time, offset});
}

static struct merge_stretch stretch_of_one(size_t offset, size_t size, uint64_t time)
{
    return (struct merge_stretch){{time, offset}, time, offset + size, true};
}

static bool can_extend(const struct merge_stretch *stretch, size_t offset)
{
    return stretch->end == offset && offset - stretch->first.offset < LONGEST_STRETCH;
}

bool merge_add_sample(struct merge *merge, size_t offset, size_t size, uint64_t time)
{
    size_t count = merge->stretches.count;
    if (count == 0 || !can_extend(&merge->stretches.items[count - 1], offset))
        return vector_push(&merge->stretches, stretch_of_one(offset, size, time));
    struct merge_stretch *last = &merge->stretches.items[count - 1];
    last->end += size;
    last->sorted &= time >= last->latest;
    last->latest = MAX_OF(last->latest, time);
    last->first.time = MIN_OF(last->first.time, time);
    return true;
}

void merge_start(struct merge *merge)
{
    vector_sort(&merge->changes, compare_keys);
    vector_sort(&merge->stretches, compare_keys); /* a sorted array is a heap */
}

static void heap_replace_top(struct merge *merge, struct merge_stretch stretch)
{
    struct merge_stretch *heap = merge->stretches.items;
    size_t place = 0;
    for (size_t child = 1; child < merge->stretches.count; child = place * 2 + 1) {
        if (child + 1 < merge->stretches.count && before(heap[child + 1].first, heap[child].first))
            child++;
        if (!before(heap[child].first, stretch.first))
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
    for (; place > 0 && before(stretch.first, heap[(place - 1) / 2].first); place = (place - 1) / 2)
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
    size_t size = merge->peek(merge->context, whole.first.offset, &time);
    struct merge_stretch run = stretch_of_one(whole.first.offset, size, time);
    while (run.end < whole.end) {
        size = merge->peek(merge->context, run.end, &time);
        if (time >= run.latest) {
            run.latest = time;
            run.end += size;
        } else if (heap_push(merge, run)) {
            run = stretch_of_one(run.end, size, time);
        } else {
            return false;
        }
    }
    return heap_push(merge, run);
}

/* Moves the head of the sorted run on top of the heap to the stream: one record, or with `relaxed`
 * all that come before `limit`. */
static void stream_from_top(struct merge *merge, bool relaxed, struct merge_key limit)
{
    struct merge_stretch run = merge->stretches.items[0];
    merge->stream = run.first.offset;
    size_t size = merge->peek(merge->context, run.first.offset, &run.first.time);
    do {
        run.first.offset += size;
        if (run.first.offset < run.end)
            size = merge->peek(merge->context, run.first.offset, &run.first.time);
    } while (relaxed && run.first.offset < run.end && before(run.first, limit));
    merge->stream_end = run.first.offset;
    if (run.first.offset < run.end)
        heap_replace_top(merge, run);
    else
        heap_pop(merge);
}

enum profio_status merge_next(struct merge *merge, bool relaxed, size_t *offset)
{
    while (merge->stream >= merge->stream_end) {
        bool has_change = merge->next_change < merge->changes.count;
        struct merge_key limit = has_change ? merge->changes.items[merge->next_change]
                                            : (struct merge_key){UINT64_MAX, SIZE_MAX};
        const struct merge_stretch *top = merge->stretches.items;
        if (merge->stretches.count == 0 || !before(top->first, limit)) {
            merge->next_change += has_change;
            *offset = limit.offset;
            return has_change ? PROFIO_OK : PROFIO_END;
        }
        if (relaxed && before((struct merge_key){top->latest, top->first.offset}, limit)) {
            merge->stream = top->first.offset;
            merge->stream_end = top->end;
            heap_pop(merge);
        } else if (top->sorted) {
            stream_from_top(merge, relaxed, limit);
        } else if (!split_top(merge)) {
            return PROFIO_ERROR_MEMORY;
        }
    }
    uint64_t time;
    *offset = merge->stream;
    merge->stream += merge->peek(merge->context, merge->stream, &time);
    return PROFIO_OK;
}

void merge_free(struct merge *merge)
{
    free(merge->changes.items);
    free(merge->stretches.items);
}
