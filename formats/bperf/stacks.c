#include "formats/bperf/stacks.h"

bool bperf_stacks_add(struct bperf_stacks *stacks, uint64_t word)
{
    bool added;
    return table_get(&stacks->words, &word, sizeof word, 0, &added) &&
           (!added || vector_push(&stacks->ranges, (struct bperf_stack){word, word, 0}));
}

static int compare_ranges(const void *left, const void *right)
{
    const struct bperf_stack *a = left, *b = right;
    return COMPARE(a->lowest, b->lowest);
}

void bperf_stacks_split(struct bperf_stacks *stacks, uint64_t gap)
{
    table_free(&stacks->words);
    vector_sort(&stacks->ranges, compare_ranges);
    struct bperf_stack *ranges = stacks->ranges.items;
    size_t kept = 0;
    for (size_t i = 0; i < stacks->ranges.count; i++) {
        if (kept > 0 && ranges[i].lowest - ranges[kept - 1].highest <= gap)
            ranges[kept - 1].highest = ranges[i].highest;
        else
            ranges[kept++] = ranges[i];
    }
    stacks->ranges.count = kept;
}

uint32_t bperf_stacks_thread(struct bperf_stacks *stacks, uint64_t word)
{
    size_t count = SORTED_UP_TO(&stacks->ranges, lowest, word);
    if (count == 0 || word > stacks->ranges.items[count - 1].highest)
        return 0;
    struct bperf_stack *range = &stacks->ranges.items[count - 1];
    if (range->thread == 0)
        range->thread = ++stacks->threads;
    return range->thread - 1;
}

void bperf_stacks_free(struct bperf_stacks *stacks)
{
    table_free(&stacks->words);
    free(stacks->ranges.items);
}
