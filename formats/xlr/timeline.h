/* Walks each core's samples and gives them times. A timestamp is a software clock that grows by
 * the interval once a round, however long the round took, so real time comes from the durations. */
#ifndef FORMATS_XLR_TIMELINE_H
#define FORMATS_XLR_TIMELINE_H

#include "formats/xlr/rings.h"

struct xlr_walk {
    const struct xlr_core *core;
    struct xlr_place place; /* behind its piece */
    size_t offset, end;     /* of what is left of that */
    bool has_sample;        /* false before the first and after the last */
    struct xlr_sample sample, previous;
    size_t sample_offset;
    const char *status;
    int64_t stamp; /* unwrapped, and 0 at the start of the capture's first round */
    uint32_t clock;
    bool has_clock;
    uint64_t count, invalid, first_invalid, restarts;
};

/* Walks all cores at once in the order of the file, which is faster than that of time. */
struct xlr_sweep {
    struct xlr_walk walks[XLR_CORES];
    struct xlr_walk *walk; /* of the present piece */
};

struct xlr_series {
    uint32_t tag;
    int64_t covered; /* the stamp up to which its readings have accounted for the time */
    size_t last_offset;
};

enum {
    XLR_CACHED_SERIES = 1 << 9
};

struct xlr_timeline {
    struct source *source;
    const struct xlr_rings *rings;
    uint64_t clock_hz;
    uint32_t interval;
    bool interval_varies;
    /* If it is set, only the timestamps of the kernel's categories are trusted. */
    bool has_kernel_samples;
    double ticks_per_stamp;
    int64_t first[XLR_CORES], last[XLR_CORES]; /* stamps */
    bool pairs_group_24;                       /* some round has two credit samples with that tag */
    struct table series; /* a core and a counter's tag, to struct xlr_series */
    struct xlr_series *cached_series[XLR_CORES][XLR_CACHED_SERIES]; /* by event and thread */
};

/* Surveys the rings and warns of damage. Returns false when memory runs out. */
bool xlr_timeline_build(struct xlr_timeline *timeline, struct source *source,
                        const struct xlr_rings *rings);

/* Returns a walk that stands at the core's first sample. */
struct xlr_walk xlr_walk_start(const struct xlr_timeline *timeline, unsigned core);
void xlr_walk_next(const struct xlr_timeline *timeline, struct xlr_walk *walk);

void xlr_sweep_start(const struct xlr_timeline *timeline, struct xlr_sweep *sweep);

/* Moves one of the walks to its next sample and returns it, or NULL at the end. */
const struct xlr_walk *xlr_sweep_next(const struct xlr_timeline *timeline, struct xlr_sweep *sweep);

int64_t xlr_stamp_to_ns(const struct xlr_timeline *timeline, int64_t stamp);

/* Sets the duration of a counter's reading, and the span that it stands for: the rounds since the
 * previous one, and for the last one also those that remain. Returns false when memory runs out. */
bool xlr_time_reading(struct xlr_timeline *timeline, const struct xlr_walk *walk,
                      struct profio_reading *reading);

#endif
