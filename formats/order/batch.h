/* Finds the samples in some stretches of a file that one of them can speak for. */
#ifndef FORMATS_ORDER_BATCH_H
#define FORMATS_ORDER_BATCH_H

#include "base/table.h"
#include "formats/order/merge.h"

struct spokesman {
    size_t offset;
    size_t next_change; /* the number of the first that comes after it */
    const void *chain;  /* where it lies, to fetch it early */
    struct repeats repeats;
};

struct spokesmen {
    VECTOR(struct spokesman) list;
};

/* A merge's changes by process, and then in order. */
struct change_index {
    VECTOR(struct merge_change) list;
};

/* Zeroed, it is empty. It can be used again. */
struct batch {
    size_t first_stretch, end_stretch; /* of the merge */
    struct table by_likeness;          /* to a struct spokesman */
    struct spokesmen spokesmen;        /* a dense copy, which another core reads faster */
    struct batch_queue *queue;
};

/* False when memory runs out. */
bool change_index_make(struct change_index *index, const struct merge *merge);

/* Replaces the spokesmen. It changes nothing but the batch, and returns false when memory runs out.
 */
bool batch_work(struct batch *batch, const struct merge *merge, const struct change_index *changes);

void batch_free(struct batch *batch);

#endif
