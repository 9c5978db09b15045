/* Tells the samples of a CPU that had nothing to do, which are no cost. */
#ifndef VIEWS_CORE_IDLE_H
#define VIEWS_CORE_IDLE_H

#include "views/core/ranking.h"

struct idle_finder {
    uint8_t *roles; /* by rank: what the function's name says, once that has been needed */
};

/* False when memory runs out. Free it either way. */
bool idle_finder_init(struct idle_finder *finder, size_t rank_count);

/* Work that an interrupt does while the idle task runs, such as forwarding packets, is not idle.
 * The rankings of all profiles that share a finder must agree on their ranks. */
bool stack_is_idle(const struct idle_finder *finder, const struct profio_profile *profile,
                   const struct ranking *ranking, const struct stack *stack);

void idle_finder_free(struct idle_finder *finder);

/* No kernel frame lies outside such a function, so a sample in one is never idle. */
static inline bool function_is_of_program(const struct profio_function *function)
{
    return function->image && !function->kernel;
}

#endif
