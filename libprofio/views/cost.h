/* What stacks charge to a row, a line or a call. */
#ifndef VIEWS_COST_H
#define VIEWS_COST_H

#include "profile/profile.h"

/* `total` adds the samples in what was called from there, once in a chain. */
struct cost {
    uint64_t self_samples, self, total_samples, total;
    double squared_weights; /* of `self` */
    const struct stack *last_stack;
};

static inline void cost_charge(struct cost *cost, const struct stack *stack, bool innermost)
{
    if (innermost) {
        cost->self_samples += stack->samples;
        cost->self += stack->weight;
        cost->squared_weights += stack->squared_weights;
    }
    if (cost->last_stack != stack) {
        cost->total_samples += stack->samples;
        cost->total += stack->weight;
        cost->last_stack = stack;
    }
}

/* For sorting: the larger self first, and then the larger total. */
static inline int cost_compare(const struct cost *a, const struct cost *b)
{
    return a->self != b->self ? COMPARE(b->self, a->self) : COMPARE(b->total, a->total);
}

static inline double share_of(uint64_t part, uint64_t whole)
{
    return whole ? (double)part / (double)whole : 0;
}

#endif
