#include "model/windows.h"

#include <string.h>

#include "base/macros.h"

static int compare_starts(const void *left, const void *right)
{
    return COMPARE(((const struct time_range *)left)->start,
                   ((const struct time_range *)right)->start);
}

void window_normalize(struct time_window *window)
{
    vector_sort(&window->ranges, compare_starts);
    struct time_range *ranges = window->ranges.items;
    size_t kept = 0;
    for (size_t i = 0; i < window->ranges.count; i++) {
        if (kept > 0 && ranges[i].start <= ranges[kept - 1].end)
            ranges[kept - 1].end = MAX_OF(ranges[kept - 1].end, ranges[i].end);
        else
            ranges[kept++] = ranges[i];
    }
    window->ranges.count = kept;
}

bool windows_are_equal(const struct time_window *a, const struct time_window *b)
{
    return a->is_set == b->is_set && a->ranges.count == b->ranges.count &&
           (a->ranges.count == 0 || memcmp(a->ranges.items, b->ranges.items,
                                           a->ranges.count * sizeof *a->ranges.items) == 0);
}

/* The first range that the window keeps from that time on. It is empty if there is none. */
static struct time_range range_from(const struct time_window *window, int64_t time_ns)
{
    for (size_t i = 0; i < window->ranges.count; i++) {
        struct time_range range = window->ranges.items[i];
        if (time_ns < range.end)
            return (struct time_range){MAX_OF(range.start, time_ns), range.end};
    }
    return (struct time_range){window->is_set ? INT64_MAX : MAX_OF(time_ns, 0), INT64_MAX};
}

bool window_holds(const struct time_window *window, int64_t time_ns)
{
    return !window->is_set || (time_ns < INT64_MAX && range_from(window, time_ns).start == time_ns);
}

static int64_t overlap(struct time_range a, struct time_range b)
{
    int64_t start = MAX_OF(a.start, b.start), end = MIN_OF(a.end, b.end);
    return end > start ? end - start : 0;
}

int64_t window_overlap(const struct time_window *window, struct time_range range)
{
    int64_t sum = window->is_set ? 0 : overlap(range, range);
    for (size_t i = 0; i < window->ranges.count; i++)
        sum += overlap(window->ranges.items[i], range);
    return sum;
}

bool wait_take_piece(struct wait *wait, const struct time_window *window, struct time_range *piece)
{
    *piece = range_from(window, wait->start);
    uint64_t ns = MIN_OF(wait->ns, (uint64_t)(piece->end - piece->start));
    wait->start = piece->end = piece->start + (int64_t)ns;
    wait->ns -= ns;
    return ns > 0;
}

bool wait_narrow(struct wait *wait, const struct time_window *outer,
                 const struct time_window *inner)
{
    if (wait->ns == 0 || wait->start < 0)
        return window_holds(inner, wait->start);
    struct wait kept = {range_from(inner, wait->start).start, 0};
    for (struct time_range piece; wait_take_piece(wait, outer, &piece);)
        kept.ns += (uint64_t)window_overlap(inner, piece);
    *wait = kept;
    return kept.ns > 0;
}
