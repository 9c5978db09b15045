/* Tells the samples of a CPU that had nothing to do, which are no cost. */
#ifndef VIEWS_DIFF_IDLE_H
#define VIEWS_DIFF_IDLE_H

#include "views/diff/matching.h"

struct idle_finder {
    const struct matching *matching;
    uint8_t *roles; /* by rank: what the function's name says, once that has been needed */
};

/* False when memory runs out. Free it either way. */
bool idle_finder_init(struct idle_finder *finder, const struct matching *matching);

/* Work that an interrupt does while the idle task runs, such as forwarding packets, is not idle. */
bool stack_is_idle(const struct idle_finder *finder, size_t build, const struct stack *stack);

void idle_finder_free(struct idle_finder *finder);

#endif
