/* How stacks are charged to a row, a line or a call. */
#ifndef VIEWS_CORE_COST_H
#define VIEWS_CORE_COST_H

#include "model/profile.h"

/* From this share on, a row or a line is marked as hot. */
#define HOT_SHARE 0.10

static inline void amount_add(struct profio_amount *sum, struct profio_amount part)
{
    sum->samples += part.samples;
    sum->weight += part.weight;
}

/* Adds a stack once, however many of its frames ask for that. `last` remembers the latest. */
static inline void amount_charge(struct profio_amount *amount, const struct stack **last,
                                 const struct stack *stack)
{
    if (*last != stack)
        amount_add(amount, stack_amount(stack));
    *last = stack;
}

/* The same for the total of a cost. */
static inline void cost_charge(struct profio_cost *cost, const struct stack **last,
                               const struct stack *stack, bool innermost)
{
    if (innermost) {
        cost->self_samples += stack->samples;
        cost->self += stack->weight;
    }
    if (*last != stack) {
        cost->total_samples += stack->samples;
        cost->total += stack->weight;
        *last = stack;
    }
}

/* For sorting: the larger self first, and then the larger total. */
static inline int cost_compare(const struct profio_cost *a, const struct profio_cost *b)
{
    return a->self != b->self ? COMPARE(b->self, a->self) : COMPARE(b->total, a->total);
}

static inline double share_of(uint64_t part, uint64_t whole)
{
    return whole ? (double)part / (double)whole : 0;
}

/* How many decimals show a cost well. */
static inline int decimals_for(double cost)
{
    return cost >= 1000 || cost == 0 ? 0 : cost >= 10 ? 1 : cost >= 0.1 ? 3 : 6;
}

#endif
