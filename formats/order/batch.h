/* Groups the identical samples in some consecutive stretches of a file. */
#ifndef FORMATS_ORDER_BATCH_H
#define FORMATS_ORDER_BATCH_H

#include "base/table.h"
#include "formats/order/merge.h"

struct sample_group {
    size_t offset;
    size_t next_change; /* the index of the first change after the sample */
    const void *chain;  /* for prefetching */
    struct repeats repeats;
};

struct sample_groups {
    VECTOR(struct sample_group) list;
};

/* A merge's changes, sorted by process and then by time. */
struct change_index {
    VECTOR(struct merge_change) list;
};

/* A zeroed batch is empty. A batch can be reused. */
struct batch {
    size_t first_stretch, end_stretch; /* of the merge */
    struct table by_sample;            /* holds a struct sample_group for each distinct sample */
    struct sample_groups groups;       /* a dense copy, which another core reads faster */
    struct batch_queue *queue;
};

/* Returns false when memory runs out. */
bool change_index_make(struct change_index *index, const struct merge *merge);

/* Replaces the batch's groups with those of its stretches. It changes nothing but the batch, and
 * returns false when memory runs out. */
bool batch_work(struct batch *batch, const struct merge *merge, const struct change_index *changes);

void batch_free(struct batch *batch);

#endif
