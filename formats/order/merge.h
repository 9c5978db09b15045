/* Puts records from interleaved per-CPU buffers back in time order; ties keep file order.
 *
 * A first pass shows every record to merge_add. Those that change state (mappings, processes,
 * events) are listed one by one. Samples are kept only as stretches of the file, and a stretch is
 * split into sorted runs when its time comes, so memory does not follow the number of samples. */
#ifndef FORMATS_ORDER_MERGE_H
#define FORMATS_ORDER_MERGE_H

#include <profio/common.h>

#include "base/cursor.h"
#include "base/macros.h"
#include "base/vector.h"
#include "formats/order/repeats.h"

/* These stand in for a process id in a change that affects all processes, or none. */
#define EVERY_PROCESS UINT64_MAX
#define NO_PROCESS (UINT64_MAX - 1)

#define MERGE_LAST_KEY ((struct merge_key){UINT64_MAX, SIZE_MAX})

enum {
    LONGEST_STRETCH = 1 << 16
};

enum merge_order {
    MERGE_EXACT,
    MERGE_RELAXED, /* samples are ordered only against changes */
    MERGE_GROUPED  /* also, identical samples are merged: see grouping.h */
};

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

struct merge_change {
    struct merge_key key;
    uint64_t process; /* the process whose later samples may mean something else */
};

struct merged_record {
    size_t offset;
    struct bytes copy; /* if it is not empty, it is read in place of the file's record */
};

struct batch;

/* How a merge reads the records of a format. Each function is given the merge's `context`. */
struct merge_callbacks {
    /* Returns the size, never 0, and sets the time of a record that was added. */
    size_t (*peek)(void *context, size_t offset, uint64_t *time);
    /* Is told which bytes have been given out. */
    void (*mark_read)(void *context, size_t offset, size_t size);
    /* Calls batch_add_stretch with the format's summarizer, in several threads at once. It may be
     * NULL, and then nothing is grouped. */
    bool (*group_stretch)(const void *context, const struct merge_stretch *stretch,
                          struct batch *batch);
    /* Releases the pages of bytes that have been grouped, in the same threads. */
    void (*release)(const void *context, size_t start, size_t end);
};

struct merge {
    struct merge_callbacks format;
    void *context;
    size_t jobs;

    VECTOR(struct merge_change) changes;
    size_t next_change;
    size_t exits; /* how many of the changes end a task; the format counts them */
    VECTOR(struct merge_stretch) stretches; /* sorted by merge_start, and then a heap */
    uint64_t latest;           /* the time of the last sample, once merge_start has run */
    size_t stream, stream_end; /* the range of samples that are being given out in file order */
    struct grouping *grouping;
};

/* Returns an empty merge that may use up to `jobs` threads. */
static inline struct merge merge_of(struct merge_callbacks format, void *context, size_t jobs)
{
    return (struct merge){.format = format, .context = context, .jobs = jobs};
}

static inline bool merge_before(struct merge_key a, struct merge_key b)
{
    return a.time != b.time ? a.time < b.time : a.offset < b.offset;
}

/* Compares two structs that each start with a struct merge_key. */
int merge_compare_keys(const void *left, const void *right);

/* Records are added in file order. Returns false when memory runs out. */
bool merge_add_change(struct merge *merge, size_t offset, uint64_t time, uint64_t process);

static inline struct merge_stretch merge_stretch_of(size_t offset, size_t size, uint64_t time)
{
    return (struct merge_stretch){{time, offset}, time, offset + size, true};
}

static inline struct merge_stretch merge_empty_stretch(size_t offset)
{
    return (struct merge_stretch){{UINT64_MAX, offset}, 0, offset, true};
}

/* Appends `more`, which must start where `stretch` ends. */
static inline void merge_extend(struct merge_stretch *stretch, struct merge_stretch more)
{
    stretch->end = more.end;
    stretch->sorted &= more.sorted & (more.first.time >= stretch->latest);
    stretch->latest = MAX_OF(stretch->latest, more.latest);
    stretch->first.time = MIN_OF(stretch->first.time, more.first.time);
}

/* Adds samples that lie end to end. */
static inline bool merge_add_run(struct merge *merge, struct merge_stretch run)
{
    size_t count = merge->stretches.count;
    struct merge_stretch *list = merge->stretches.items;
    if (count == 0 || list[count - 1].end != run.first.offset ||
        run.end - list[count - 1].first.offset > LONGEST_STRETCH)
        return vector_push(&merge->stretches, run);
    merge_extend(&list[count - 1], run);
    return true;
}

static inline bool merge_add_sample(struct merge *merge, size_t offset, size_t size, uint64_t time)
{
    return merge_add_run(merge, merge_stretch_of(offset, size, time));
}

void merge_start(struct merge *merge);

/* Gives the next record and the totals of the samples that it stands for, or returns
 * PROFIO_END. If one call uses MERGE_GROUPED, all must. */
enum profio_status merge_next(struct merge *merge, enum merge_order order,
                              struct merged_record *record, struct repeats *repeats,
                              struct profio_error *error);

/* Call after each record, with its size. */
static inline void merge_step_over(struct merge *merge, size_t size)
{
    if (merge->stream < merge->stream_end)
        merge->stream += size;
}

/* These two are shared with grouping.c. */

static inline struct merge_key merge_next_change(const struct merge *merge)
{
    return merge->next_change < merge->changes.count ? merge->changes.items[merge->next_change].key
                                                     : MERGE_LAST_KEY;
}

static inline enum profio_status merge_give_change(struct merge *merge,
                                                   struct merged_record *record)
{
    if (merge->next_change == merge->changes.count)
        return PROFIO_END;
    *record =
        (struct merged_record){.offset = merge->changes.items[merge->next_change++].key.offset};
    return PROFIO_OK;
}

/* Call it before freeing what `group_stretch` reads, since threads may still be at work. */
void merge_free(struct merge *merge);

#endif
