#include "views/calls/stack_order.h"

#include "base/sort.h"
#include "base/text.h"
#include "views/core/cost.h"

struct ordered_stack {
    uint64_t start; /* the places of its two innermost locations, which decide most comparisons */
    const struct stack *stack;
    const struct stack_order *order;
};

static int compare_tasks(const struct profio_profile *profile, const struct context *a,
                         const struct context *b)
{
    const struct profio_thread *first = context_thread(profile, a),
                               *second = context_thread(profile, b);
    int order = COMPARE(first->pid, second->pid);
    order = order ? order : COMPARE(first->tid, second->tid);
    order = order ? order : COMPARE(a->cpu, b->cpu);
    order = order ? order : text_compare(first->comm, second->comm);
    order = order ? order : text_compare(first->name, second->name);
    return order ? order : text_compare(a->tags, b->tags);
}

static int compare_stacks(const void *left, const void *right)
{
    const struct ordered_stack *a = left, *b = right;
    if (a->start != b->start)
        return COMPARE(a->start, b->start);
    const uint32_t *first = stack_key(a->stack)->locations,
                   *second = stack_key(b->stack)->locations, *places = a->order->locations->places;
    size_t depths[] = {stack_depth(a->stack), stack_depth(b->stack)};
    for (size_t i = 0; i < MIN_OF(depths[0], depths[1]); i++)
        if (first[i] != second[i])
            return COMPARE(places[first[i]], places[second[i]]);
    const struct profio_profile *profile = a->order->profile;
    return depths[0] != depths[1] ? COMPARE(depths[0], depths[1])
                                  : compare_tasks(profile, stack_context(profile, a->stack),
                                                  stack_context(profile, b->stack));
}

bool stack_order_init(struct stack_order *order, const struct profio_profile *profile,
                      const struct profile_event *event, const struct location_order *locations)
{
    *order = (struct stack_order){.profile = profile, .locations = locations};
    for (const struct stack *stack = event->stacks; stack; stack = stack_next(stack)) {
        uint64_t start = 0;
        for (size_t i = 0; i < 2; i++)
            start = start << 32 |
                    (i < stack_depth(stack) ? locations->places[stack_key(stack)->locations[i]] + 1
                                            : 0);
        if (!vector_push(&order->stacks, (struct ordered_stack){start, stack, order}))
            return false;
    }
    vector_sort_by(&order->stacks, struct ordered_stack, start, compare_stacks);
    return true;
}

const struct stack *stack_order_at(const struct stack_order *order, size_t index)
{
    return order->stacks.items[index].stack;
}

const struct stack *stack_order_next(struct stack_order *order, struct profio_amount *amount)
{
    if (order->next == order->stacks.count)
        return NULL;
    const struct ordered_stack *first = &order->stacks.items[order->next];
    *amount = (struct profio_amount){0};
    do
        amount_add(amount, stack_amount(order->stacks.items[order->next++].stack));
    while (order->next < order->stacks.count &&
           compare_stacks(first, &order->stacks.items[order->next]) == 0);
    return first->stack;
}

void stack_order_free(struct stack_order *order)
{
    free(order->stacks.items);
}
