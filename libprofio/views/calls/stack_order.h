/* Gives the stacks of an event in an order that follows from what they are, and adds up those that
 * have the same locations and task. */
#ifndef VIEWS_CALLS_STACK_ORDER_H
#define VIEWS_CALLS_STACK_ORDER_H

#include "views/core/location_order.h"

struct stack_order {
    const struct profio_profile *profile;
    const struct location_order *locations;
    VECTOR(struct ordered_stack) stacks;
    size_t next;
};

/* It must not move afterwards. False when memory runs out. Free it either way. */
bool stack_order_init(struct stack_order *order, const struct profio_profile *profile,
                      const struct profile_event *event, const struct location_order *locations);

/* Each stack by itself, for an index below `stacks.count`. */
const struct stack *stack_order_at(const struct stack_order *order, size_t index);

/* NULL past the last. */
const struct stack *stack_order_next(struct stack_order *order, struct profio_amount *amount);

void stack_order_free(struct stack_order *order);

#endif
