/* Groups the identical samples in some consecutive stretches of a file. */
#ifndef FORMATS_ORDER_BATCH_H
#define FORMATS_ORDER_BATCH_H

#include "formats/order/epochs.h"

/* It has a copy of its first sample, so that whoever reads the groups need not go back to the file.
 * A record that cannot be grouped has a group of its own, without a copy. */
struct sample_group {
    struct repeats repeats;
    uint64_t fields[SUMMARY_FIELDS];
    size_t offset; /* of the first sample */
    uint32_t epoch;
    uint16_t record_size, chain_start;
    uint8_t record[];
};

static inline size_t sample_group_size(size_t record_size)
{
    return (sizeof(struct sample_group) + record_size + 7) & ~(size_t)7;
}

/* A zeroed batch is empty. A batch can be reused. */
struct batch {
    size_t first_stretch, end_stretch; /* of the merge */
    VECTOR(uint64_t) words;            /* the groups, end to end */
    /* For each group, its epoch in the high half and the index of its first word in the low one. It
     * is sorted. */
    VECTOR(uint64_t) order;
    struct batch_lookup *lookup;
};

static inline const struct sample_group *batch_group(const struct batch *batch, size_t index)
{
    return (const void *)(batch->words.items + (uint32_t)batch->order.items[index]);
}

/* Replaces the batch's groups with those of its stretches. It changes nothing but the batch, and
 * returns false when memory runs out. */
bool batch_work(struct batch *batch, const struct epoch_index *epochs);

void batch_free(struct batch *batch);

#endif
