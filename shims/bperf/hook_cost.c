#include "hook_cost.h"

#include <stdlib.h>
#include <string.h>

enum {
    ROUNDS = 127
};

/* A counter has at least 31 bits, and runs up or down. */
static uint32_t distance(uint32_t from, uint32_t to)
{
    uint32_t up = (to - from) & INT32_MAX, down = (from - to) & INT32_MAX;
    return up < down ? up : down;
}

static int compare_costs(const void *left, const void *right)
{
    uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    return (a > b) - (a < b);
}

/* The median leaves out the rounds that an interrupt disturbed. */
static uint32_t median(uint32_t costs[ROUNDS])
{
    qsort(costs, ROUNDS, sizeof *costs, compare_costs);
    return costs[ROUNDS / 2];
}

/* The rounds move on through the table, so that they miss the cache as the real hooks do. */
struct hook_cost bshim_measure_hooks(struct entry *table, size_t capacity)
{
    struct hook_cost cost = {0};
    uint32_t ticks[ROUNDS], counts[PFC_COUNT_OF(cost.counts.counters)][ROUNDS];
    size_t places = capacity / ENTRIES_IN_A_ROUND < ROUNDS ? capacity / ENTRIES_IN_A_ROUND : ROUNDS;
    for (size_t round = 0; round < ROUNDS; round++) {
        struct entry *first = table + round % places * ENTRIES_IN_A_ROUND,
                     *last = first + HOOKS_IN_A_ROUND;
        bshim_hooks_calibrate(first, ENTRIES_IN_A_ROUND);
        ticks[round] = (uint32_t)(last->time - first->time);
        for (size_t i = 0; i < PFC_COUNT_OF(counts); i++)
            counts[i][round] = distance(first->snapshot.counters[i], last->snapshot.counters[i]);
    }
    memset(table, 0, places * ENTRIES_IN_A_ROUND * sizeof *table);
    cost.ticks = median(ticks);
    for (size_t i = 0; i < PFC_COUNT_OF(counts); i++)
        cost.counts.counters[i] = median(counts[i]);
    return cost;
}
