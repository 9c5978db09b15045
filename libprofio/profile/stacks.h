/* Counts samples under their stacks. They wait in a short queue, since the waits for memory
 * then overlap. */
#ifndef PROFILE_STACKS_H
#define PROFILE_STACKS_H

#include "base/bounds.h"
#include "formats/order/repeats.h"
#include "profile/tasks.h"

enum {
    MOST_QUEUED = 32
};

/* The key of a struct stack. */
struct stack_key {
    uint32_t event, context;
    uint32_t frames[]; /* location numbers, innermost first */
};

struct stack {
    uint64_t samples, weight;
    double squared_weights;   /* for the interval, when weights differ */
    const struct stack *next; /* of the same event; the newest come first */
};

struct queued_sample {
    struct profio_sample sample;
    struct repeats amount;
    int64_t time_ns;
    const struct process *process;
    uint32_t event, context;
};

/* Zeroed, it is empty. */
struct stack_queue {
    size_t count, used_addresses;
    struct queued_sample samples[MOST_QUEUED];
    uint64_t addresses[3 * MAX_DEPTH];
    uint32_t keys[2 * MAX_DEPTH];
};

struct profio_profile;

/* The place for the next sample, which stacks_add then takes. */
static inline struct queued_sample *stacks_room(struct stack_queue *queue)
{
    return &queue->samples[queue->count];
}

/* These two give false when memory runs out. */

/* The sample has up to MAX_DEPTH addresses, which are copied. */
bool stacks_add(struct profio_profile *profile);

/* Call before anything changes what an address means. */
bool stacks_flush(struct profio_profile *profile);

#endif
