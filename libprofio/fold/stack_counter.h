/* Counts resolved samples under their stacks. They are collected in blocks, which another thread
 * counts in order while the builder resolves the next ones. Until stack_counter_drain returns, that
 * thread owns the profile's stacks and samples, and the events' lists of stacks. */
#ifndef FOLD_STACK_COUNTER_H
#define FOLD_STACK_COUNTER_H

#include "base/bounds.h"
#include "base/task_ring.h"
#include "formats/order/repeats.h"
#include "model/profile.h"

enum {
    COUNTER_BLOCKS = 8
};

/* In a block, it is followed by its stack's key. */
struct resolved_sample {
    struct repeats amount;
    uint64_t hook_weight;
    int64_t time_ns;
    uint32_t depth;
    bool kernel;
};

struct counter_block {
    uint64_t *words;
    size_t used;
    bool has_failed;
};

struct stack_counter {
    struct profio_profile *profile;
    struct counter_block *filling;
    struct counter_block blocks[COUNTER_BLOCKS];
    struct task_ring ring;
};

/* Those that return a bool give false when memory runs out. */

/* Call it before the samples of each reader. */
bool stack_counter_open(struct stack_counter *counter, struct profio_profile *profile, size_t jobs);

/* The place for the next sample. Its key has room for MAX_DEPTH + 2 locations. */
static inline struct resolved_sample *stack_counter_next(const struct stack_counter *counter)
{
    return (void *)(counter->filling->words + counter->filling->used);
}

static inline struct stack_key *resolved_sample_key(struct resolved_sample *sample)
{
    return (void *)(sample + 1);
}

/* Takes the sample that has been filled in. */
bool stack_counter_add(struct stack_counter *counter);

/* Returns when all samples are counted. */
bool stack_counter_drain(struct stack_counter *counter);

/* Stops the thread. Samples that were not drained may be lost. */
void stack_counter_close(struct stack_counter *counter);

#endif
