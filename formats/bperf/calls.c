#include "formats/bperf/calls.h"

enum {
    FIRST_CAPACITY = 8,
    ARRAYS = 4
};

bool bperf_calls_make_room(struct bperf_calls *calls)
{
    if (calls->depth < calls->capacity)
        return true;
    size_t old = calls->capacity, capacity = MAX_OF(2 * old, (size_t)FIRST_CAPACITY);
    uint64_t *all = calloc(capacity, ARRAYS * sizeof *all);
    if (!all)
        return false;
    for (size_t i = 0; old > 0 && i < ARRAYS; i++)
        memcpy(all + (i + 1) * capacity - old, calls->functions + i * old, old * sizeof *all);
    free(calls->functions);
    *calls = (struct bperf_calls){
        all, all + capacity, all + 2 * capacity, all + 3 * capacity, calls->depth, capacity};
    return true;
}

static uint64_t place_of(const struct bperf_entry *entry)
{
    return (uint64_t)entry->hook << 32 | (uint32_t)entry->stack;
}

void bperf_calls_push(struct bperf_calls *calls, const struct bperf_entry *entry)
{
    calls->depth++;
    size_t top = bperf_calls_top(calls);
    calls->functions[top] = entry->function;
    calls->call_sites[top] = entry->call_site;
    calls->places[top] = place_of(entry);
    /* Recursion repeats a site too, but with the same hook and another frame. */
    bool is_inlined = calls->depth > 1 && calls->call_sites[top + 1] == entry->call_site &&
                      (calls->places[top + 1] >> 32 != entry->hook ||
                       (uint32_t)calls->places[top + 1] == (uint32_t)entry->stack);
    calls->own_sites[top] = is_inlined ? 0 : entry->call_site;
}

static size_t search_end(const struct bperf_calls *calls)
{
    return bperf_calls_top(calls) + MIN_OF(calls->depth, (size_t)BPERF_LONGEST_CHAIN);
}

size_t bperf_calls_open_at_exit(const struct bperf_calls *calls, const struct bperf_entry *entry)
{
    for (size_t i = bperf_calls_top(calls); i < search_end(calls); i++)
        if (calls->functions[i] == entry->function)
            return calls->capacity - i;
    return 0;
}

/* A call that lies no higher on the stack than the new one has ended, unless the new one is inlined
 * in it: then they share a call site, and call their hooks from different places. Where every open
 * call lies lower, the thread has moved to another stack, as for a signal. */
size_t bperf_calls_open_at_enter(const struct bperf_calls *calls, const struct bperf_entry *entry)
{
    size_t depth = calls->depth;
    bool is_same_stack = false;
    for (size_t i = bperf_calls_top(calls); i < search_end(calls); i++) {
        uint32_t height = (uint32_t)calls->places[i] - (uint32_t)entry->stack;
        is_same_stack |= height <= INT32_MAX;
        if (height > 0 && height <= INT32_MAX)
            break;
        if (calls->call_sites[i] != entry->call_site || calls->places[i] == place_of(entry))
            depth = calls->capacity - i - 1;
    }
    return is_same_stack ? depth : calls->depth;
}

void bperf_calls_free(struct bperf_calls *calls)
{
    free(calls->functions);
}
