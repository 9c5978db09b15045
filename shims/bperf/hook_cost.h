/* Measures what the hooks themselves add to the time and the counters. */
#ifndef BSHIM_HOOK_COST_H
#define BSHIM_HOOK_COST_H

#include "hooks.h"

enum {
    HOOKS_IN_A_ROUND = 256,
    ENTRIES_IN_A_ROUND = HOOKS_IN_A_ROUND + 2
};

/* The total cost of HOOKS_IN_A_ROUND hooks. */
struct hook_cost {
    uint32_t ticks;
    struct snapshot counts;
};

/* Uses the table, which has at least ENTRIES_IN_A_ROUND entries, and leaves it zeroed. */
struct hook_cost bshim_measure_hooks(struct entry *table, size_t capacity);

#endif
