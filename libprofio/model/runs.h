/* What each capture watched, and for how long. Comparisons need that to turn weights into costs. */
#ifndef MODEL_RUNS_H
#define MODEL_RUNS_H

#include <profio/record.h>

#include "base/table.h"
#include "model/windows.h"

/* Every struct profio_capture of a profile is the start of one of these. */
struct profile_capture {
    struct profio_capture capture;
    struct capture_checksum checksum; /* only with PROFIO_KEEP_CHECKSUMS */
    bool is_repaired;
    unsigned saved_filtered_by; /* what a saved profile lacks of it */
    const char *const
        *saved_filters; /* the filters that it was saved with, as "KEY=VALUE"; or NULL */
};

/* What one capture recorded of one event. Its counts ignore the filter. */
struct event_run {
    uint64_t read; /* in samples */
    double lost;   /* the same, with its part of what the capture lost of no one event */
    bool is_quiet; /* it has no samples, lost none, and other events of the capture have some */
    int64_t first_sample_ns;   /* INT64_MAX if it has none */
    struct profio_event event; /* as the capture defines it, with the period of its samples */
    int64_t own_lost;          /* as in struct profio_ledger */
    bool has_chains;
};

/* The key of a struct event_run. */
struct run_key {
    uint32_t capture, event;
};

/* Where samples of a run were taken. This is the key of a struct load. */
struct load_key {
    struct run_key run;
    int64_t cpu, tid;
};

/* Whether it is the task that the kernel runs when there is nothing to do. `comm` may be NULL. */
bool task_is_idle(const struct profio_capture *capture, int64_t pid, const char *comm);

#endif
