/* An epoch is the time between two changes that affect a process. Within one, equal samples of the
 * process mean the same. An epoch's number is that of the merge's changes up to its start. */
#ifndef FORMATS_ORDER_EPOCHS_H
#define FORMATS_ORDER_EPOCHS_H

#include "base/table.h"
#include "formats/order/merge.h"

/* The changes of each process. Zeroed, it is empty. Once made, several threads may use it. */
struct epoch_index {
    struct merge merge; /* a copy, as threads are slow to read memory next to what another writes */
    struct table by_process; /* a process's id, to its part of `changes` */
    uint32_t *changes;       /* indexes into the merge's */
};

struct epoch {
    uint64_t process;
    struct merge_key start, end;
    uint32_t number;
};

enum {
    CACHED_EPOCHS = 1 << 14
};

/* One thread's latest epoch of each process, by the low bits of its id. Zeroed, it is empty. */
struct epoch_cache {
    struct epoch list[CACHED_EPOCHS];
};

/* Returns false when memory runs out. Free the index either way. */
bool epoch_index_make(struct epoch_index *index, const struct merge *merge);

void epoch_index_free(struct epoch_index *index);

/* Part of epoch_at. */
void epoch_update(const struct epoch_index *index, struct epoch *epoch, uint64_t process,
                  struct merge_key key);

static inline uint32_t epoch_at(const struct epoch_index *index, struct epoch_cache *cache,
                                uint64_t process, struct merge_key key)
{
    struct epoch *epoch = &cache->list[process % CACHED_EPOCHS];
    if (UNLIKELY(epoch->process != process || key.time <= epoch->start.time ||
                 key.time >= epoch->end.time))
        epoch_update(index, epoch, process, key);
    return epoch->number;
}

/* The number of the epoch at `key` for a record that every change affects. */
uint32_t epoch_among_all(const struct epoch_index *index, struct merge_key key);

#endif
