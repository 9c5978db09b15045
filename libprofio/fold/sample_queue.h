/* Resolves the addresses of samples, and passes them to the stack counter. They wait in a short
 * queue, so that the cache misses of several overlap. */
#ifndef FOLD_SAMPLE_QUEUE_H
#define FOLD_SAMPLE_QUEUE_H

#include <profio/record.h>

#include "base/bounds.h"
#include "formats/order/repeats.h"

enum {
    MOST_QUEUED = 16
};

struct queued_sample {
    struct profio_sample sample;
    struct repeats amount;
    int64_t time_ns;
    const struct process *process;
    uint32_t event, context;
    uint8_t ending, marks; /* only of a chain that came with its names */
};

/* Zeroed, it is empty. */
struct sample_queue {
    size_t count, used_addresses;
    struct queued_sample samples[MOST_QUEUED];
    uint64_t addresses[3 * MAX_DEPTH];
};

struct builder;

/* The place for the next sample, which sample_queue_add then takes. */
static inline struct queued_sample *sample_queue_next(struct sample_queue *queue)
{
    return &queue->samples[queue->count];
}

/* These two give false when memory runs out. */

/* The sample has up to MAX_DEPTH addresses, which are copied. */
bool sample_queue_add(struct builder *builder);

/* Call before anything changes what an address means. */
bool sample_queue_flush(struct builder *builder);

#endif
