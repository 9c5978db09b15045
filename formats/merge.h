/* Puts records from interleaved per-CPU buffers back in time order; ties keep file order.
 *
 * A first pass shows every record to merge_add. Those that change state (mappings, processes,
 * events) are listed one by one. Samples are kept only as stretches of the file, and a stretch is
 * split into sorted runs when its time comes, so memory does not follow the number of samples. */
#ifndef FORMATS_MERGE_H
#define FORMATS_MERGE_H

#include <profio/common.h>

#include "base/vector.h"

struct merge_key {
    uint64_t time;
    size_t offset;
};

struct merge_stretch {
    struct merge_key first; /* the earliest time, and the offset where the stretch starts */
    uint64_t latest;
    size_t end;
    bool sorted;
};

/* Set `peek` and `context` and zero the rest to start. */
struct merge {
    /* Gives the size, never 0, and the time of a record that was added. */
    size_t (*peek)(void *context, size_t offset, uint64_t *time);
    void *context;

    VECTOR(struct merge_key) changes;
    size_t next_change;
    VECTOR(struct merge_stretch) stretches; /* a heap once merge_start has run */
    size_t stream, stream_end;              /* samples that go out as they lie */
};

/* Records are added in file order. False when memory runs out. */
bool merge_add_change(struct merge *merge, size_t offset, uint64_t time);
bool merge_add_sample(struct merge *merge, size_t offset, size_t size, uint64_t time);

void merge_start(struct merge *merge);

/* Gives the next record's offset, or PROFIO_END, or PROFIO_ERROR_MEMORY. With `relaxed`, samples
 * are ordered only against changes. */
enum profio_status merge_next(struct merge *merge, bool relaxed, size_t *offset);

void merge_free(struct merge *merge);

#endif
