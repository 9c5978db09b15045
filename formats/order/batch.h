/* Groups the identical samples in some consecutive stretches of a file. */
#ifndef FORMATS_ORDER_BATCH_H
#define FORMATS_ORDER_BATCH_H

#include "base/hash.h"
#include "formats/order/epochs.h"

enum {
    SUMMARY_FIELDS = 3,
    BATCH_QUEUE_SIZE = 32
};

/* What identifies a sample. Two samples are identical if their fields and their chains are equal,
 * so those must tell processes apart. */
struct sample_summary {
    size_t size;   /* of the record; never 0, and less than 64 KiB */
    uint64_t time; /* as it was added */
    const uint8_t *record;
    uint64_t process;
    uint64_t weight; /* 0 if it follows from the rest */
    bool has_fields;
    uint64_t fields[SUMMARY_FIELDS];
    size_t chain_start, chain_size; /* in the record */
};

/* Fills in the summary of a sample. For a record that cannot be grouped, it need only set the size
 * and the time, and returns false. Several threads call it at once. */
typedef bool sample_summarizer(const void *context, size_t offset, struct sample_summary *summary);

struct group_shape {
    uint32_t epoch;
    uint16_t record_size, chain_start;
};

/* It has a copy of its first sample, so that whoever reads the groups need not go back to the file.
 * A record that cannot be grouped has a group of its own, without a copy. */
struct sample_group {
    struct repeats repeats;
    size_t offset; /* of the first sample */
    uint64_t fields[SUMMARY_FIELDS];
    struct group_shape shape;
    uint8_t record[];
};

static inline size_t sample_group_size(size_t record_size)
{
    return (sizeof(struct sample_group) + record_size + 7) & ~(size_t)7;
}

struct queued_summary {
    const uint8_t *record;
    size_t offset;
    struct group_shape shape;
    uint32_t hash, chain_size;
    uint64_t weight, fields[SUMMARY_FIELDS];
};

struct group_slot {
    uint32_t hash;
    uint32_t word; /* where the group starts, plus 1; 0 in a free slot */
};

/* A hash table of the groups. Samples wait in the queue, so that their cache misses overlap. */
struct batch_lookup {
    struct group_slot *slots;
    size_t slot_count;
    uint64_t seed;
    struct queued_summary queue[BATCH_QUEUE_SIZE];
    struct epoch_cache epochs;
};

struct listed_group {
    uint64_t due; /* its epoch, or the batch's first if that is later */
    size_t word;  /* at which it starts */
};

/* Zeroed but for `epochs`, it is empty. A batch can be reused. */
struct batch {
    const struct epoch_index *epochs;
    size_t first_stretch, end_stretch; /* of the merge */
    uint32_t first_epoch;
    VECTOR(uint64_t) words;            /* the groups, end to end */
    VECTOR(struct listed_group) order; /* sorted */
    struct batch_lookup *lookup;
};

static inline const struct sample_group *batch_group(const struct batch *batch, size_t index)
{
    return (const void *)(batch->words.items + batch->order.items[index].word);
}

/* Those that return a bool give false when memory runs out. */

/* Replaces the batch's groups with those of its stretches. It changes nothing but the batch. */
bool batch_work(struct batch *batch);

void batch_free(struct batch *batch);

/* These two are part of batch_add_stretch. */
bool batch_count_queued(struct batch *batch, size_t count);
bool batch_add_single(struct batch *batch, struct merge_key key);

static ALWAYS_INLINE void batch_enqueue(struct batch_lookup *lookup, size_t place, size_t offset,
                                        const struct sample_summary *summary, uint32_t epoch)
{
    struct queued_summary *queued = &lookup->queue[place];
    uint64_t seed = lookup->seed + epoch;
    if (summary->has_fields) {
        for (size_t i = 0; i < SUMMARY_FIELDS; i++)
            queued->fields[i] = summary->fields[i];
        seed ^= hash_mix(summary->fields[0] ^ seed, summary->fields[1] ^ ~seed) +
                summary->fields[2] * HASH_FACTOR;
    }
    queued->record = summary->record;
    queued->offset = offset;
    queued->shape =
        (struct group_shape){epoch, (uint16_t)summary->size, (uint16_t)summary->chain_start};
    queued->hash =
        (uint32_t)hash_bytes(seed, summary->record + summary->chain_start, summary->chain_size);
    queued->chain_size = (uint32_t)summary->chain_size;
    queued->weight = summary->weight;
    __builtin_prefetch(&lookup->slots[queued->hash & (lookup->slot_count - 1)]);
}

/* A format's `group_stretch` calls this. It runs for every sample, so it is compiled together with
 * the format's summarizer. The latest sample stays apart, so that the capture keeps its duration.
 */
static ALWAYS_INLINE bool batch_add_stretch(struct batch *batch,
                                            const struct merge_stretch *stretch,
                                            sample_summarizer *summarize, const void *context)
{
    struct batch_lookup *lookup = batch->lookup;
    const uint64_t last_grouped = batch->epochs->merge.latest - 1;
    size_t count = 0;
    for (size_t offset = stretch->first.offset, end = stretch->end; offset < end;) {
        struct sample_summary summary = {0};
        bool can_group = summarize(context, offset, &summary);
        struct merge_key key = {summary.time, offset};
        offset += summary.size;
        if (UNLIKELY(!can_group || key.time > last_grouped)) {
            if (!batch_count_queued(batch, count) || !batch_add_single(batch, key))
                return false;
            count = 0;
            continue;
        }
        fetch_near(summary.record, 2 * FETCH_AHEAD);
        fetch_near(summary.record, 2 * FETCH_AHEAD + CACHE_LINE);
        batch_enqueue(lookup, count, key.offset, &summary,
                      epoch_at(batch->epochs, &lookup->epochs, summary.process, key));
        count = (count + 1) % BATCH_QUEUE_SIZE;
        if (count == 0 && !batch_count_queued(batch, BATCH_QUEUE_SIZE))
            return false;
    }
    return batch_count_queued(batch, count);
}

#endif
