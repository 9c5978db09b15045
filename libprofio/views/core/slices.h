/* Cuts the time of a profile into intervals, which count from the start of each capture. */
#ifndef VIEWS_CORE_SLICES_H
#define VIEWS_CORE_SLICES_H

#include "model/profile.h"

/* From the first time that the filters keep to just past the last. It may be empty. */
struct time_range profile_span(const struct profio_profile *profile);

/* How many intervals the span touches. */
uint64_t span_intervals(struct time_range span, uint64_t interval_ns);

/* Fails unless the profile has single samples with times, or if the interval is too short. One of 0
 * becomes a round one that makes at most `most` intervals. `purpose` is as for capture_check_timed.
 */
enum profio_status slices_choose_interval(const struct profio_profile *profile,
                                          uint64_t *interval_ns, size_t most, const char *purpose,
                                          struct profio_error *error);

/* A sample, or the part of a wait that lies in one interval. */
struct slice {
    uint32_t stack;
    struct stack figures;
    uint64_t hook_weight;
    int64_t time_ns; /* the start of its interval, or PROFIO_UNKNOWN */
    bool continues;  /* it is a further part of the wait before */
};

struct slicer {
    const struct profio_profile *profile;
    uint32_t event;
    bool is_only_event; /* that has samples, so that no stack need be read */
    int64_t interval_ns;
    size_t next, end;       /* ids of samples */
    struct time_range wait; /* what is left of the sample before `next` */
};

/* `capture` is NO_ID for all. */
struct slicer slicer_start(const struct profio_profile *profile, uint32_t event, uint32_t capture,
                           uint64_t interval_ns);

/* False past the last. */
bool slicer_next(struct slicer *slicer, struct slice *slice);

#endif
