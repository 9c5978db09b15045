/* The distinct stacks of a profile, and its single samples. */
#ifndef MODEL_STACKS_H
#define MODEL_STACKS_H

#include <profio/rows.h>

#include "base/cursor.h"
#include "base/table.h"
#include "named/kinds.h"

/* Who ran, and where. Many stacks share one. */
struct context {
    int64_t cpu;
    uint32_t thread;
    uint32_t capture;    /* 0 unless captures are kept apart */
    const char *tags;    /* interned, as in struct named_task; or NULL */
    const char *padding; /* on 32-bit hosts */
};

/* The key of a struct stack in the profile's table. Repairs can make two keys equal. */
struct stack_key {
    uint16_t event;
    uint8_t ending, marks; /* the first is an enum chain_ending */
    uint32_t context;
    uint32_t locations[]; /* innermost first */
};

struct stack {
    uint64_t samples, weight;
    double squared_weights;   /* for confidence intervals, when weights differ */
    const struct stack *next; /* of the same event; the newest come first */
};

/* The first four counts of struct profio_chains, in their order. */
enum chain_state {
    STATE_WHOLE,
    STATE_CUT,
    STATE_BROKEN,
    STATE_UNCHECKED
};

enum {
    /* Totals are lower bounds if more than one in so many chains lacks callers. */
    MANY_CHAINS_ONE_IN = 20
};

static inline enum chain_state chain_state_of(unsigned ending)
{
    return ending == CHAIN_WHOLE                                      ? STATE_WHOLE
           : ending == CHAIN_UNCHECKED || ending >= CHAIN_NEEDS_IMAGE ? STATE_UNCHECKED
           : ending <= CHAIN_CUT_AT_BRANCHES                          ? STATE_CUT
                                                                      : STATE_BROKEN;
}

struct timed_sample {
    uint32_t stack;
    unsigned capture : 31, kernel : 1;
    int64_t time_ns;
    uint64_t weight;
};

/* The measured cost of a trace's hooks, by the id of a stack or a sample. It ends after the last
 * that has any, so it is empty for most profiles. */
struct hook_weights {
    VECTOR(uint64_t) list;
};

/* False when memory runs out. */
bool hook_weights_add(struct hook_weights *weights, size_t id, uint64_t weight);

static inline uint64_t hook_weight_at(const struct hook_weights *weights, size_t id)
{
    return id < weights->list.count ? weights->list.items[id] : 0;
}

static inline const struct stack_key *stack_key(const struct stack *stack)
{
    return table_key(stack);
}

static inline size_t stack_depth(const struct stack *stack)
{
    return (table_key_size(stack) - sizeof(struct stack_key)) / sizeof(uint32_t);
}

static inline bool stack_lacks_callers(const struct stack *stack)
{
    const struct stack_key *key = stack_key(stack);
    return key->ending > CHAIN_WHOLE || key->marks & (CHAIN_SKIPS_IN_WALK | CHAIN_SKIPS_IN_COPY);
}

/* For a walk through the table by rising index. It prefetches the stacks that follow. */
static inline struct stack *stack_in_turn(const struct table *stacks, size_t index)
{
    struct stack *stack = table_at(stacks, index);
    fetch_near(stack, FETCH_AHEAD);
    fetch_near(stack, FETCH_AHEAD + CACHE_LINE);
    return stack;
}

/* Gives `stack->next`, and prefetches the stacks that follow, which mostly lie just below. */
static inline const struct stack *stack_next(const struct stack *stack)
{
    fetch_near(stack, -FETCH_AHEAD);
    fetch_near(stack, -FETCH_AHEAD - CACHE_LINE);
    return stack->next;
}

static inline struct profio_amount stack_amount(const struct stack *stack)
{
    return (struct profio_amount){stack->samples, stack->weight};
}

#endif
