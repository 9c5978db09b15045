/* The totals, rates, estimates, time series and ratios of readings. */
#ifndef PROFIO_COUNTERS_H
#define PROFIO_COUNTERS_H

#include <profio/profile.h>

struct profio_counters;

/* Regions may overlap, so each grouping keeps them apart. */
enum profio_counters_by {
    PROFIO_COUNTERS_BY_PLACE, /* CPU, hardware thread and process, as far as they are known */
    PROFIO_COUNTERS_BY_EVENT,
    PROFIO_COUNTERS_BY_CPU,
    PROFIO_COUNTERS_BY_THREAD,
    PROFIO_COUNTERS_BY_PROCESS,
    PROFIO_COUNTERS_BY_REGION /* leaves out what is in no region */
};

/* What the grouping leaves out, or is not known, is NULL or PROFIO_UNKNOWN. */
struct profio_place {
    int64_t cpu, hw_thread, pid, tid;
    const char *comm, *thread_name, *region;
};

/* One event in one place, over the whole profile or over one interval. */
struct profio_counter {
    const struct profio_event *event;
    const struct profio_place *place;
    int64_t time_ns; /* where the interval starts; PROFIO_UNKNOWN for the whole profile */
    uint64_t count;  /* of readings, or of passes through a region */
    bool is_level;   /* a momentary value, whose `total` and `estimate` mean nothing */
    bool approximate, has_rate, has_average;
    uint64_t total;
    double estimate;      /* `total`, scaled up for the time that a multiplexed counter missed */
    double rate;          /* in events a second */
    double counted_ns;    /* for how long the counter ran; 0 if unknown */
    double elapsed_ns;    /* the time that `estimate` covers; 0 if it is not scaled */
    double average;       /* of a level, or of one pass through a region */
    int64_t min, max;     /* of the same; or PROFIO_UNKNOWN */
    uint64_t hook_weight; /* the measured cost of a trace's hooks, which `total` leaves out */
};

/* A figure that is derived from several events. */
struct profio_ratio {
    const char *name, *title; /* such as "ipc" and "IPC" */
    const struct profio_place *place;
    double value;
    bool is_share; /* it lies between 0 and 1, and reads best as a percentage */
};

/* `profile` must be finished, have PROFIO_SUM_READINGS, and outlive the result. */
PROFIO_API enum profio_status profio_counters_create(const struct profio_profile *profile,
                                                     enum profio_counters_by by,
                                                     struct profio_counters **counters,
                                                     struct profio_error *error);

/* These three return NULL past the last. A row or a point is valid until the next of its kind. */

/* By place, and within a place by event. */
PROFIO_API const struct profio_counter *profio_counters_row(struct profio_counters *counters,
                                                            size_t index);

/* The intervals in which a row has readings, in time order, if the profile has an interval. */
PROFIO_API const struct profio_counter *profio_counters_point(struct profio_counters *counters,
                                                              size_t row, size_t index);

PROFIO_API const struct profio_ratio *profio_counters_ratio(const struct profio_counters *counters,
                                                            size_t index);

PROFIO_API void profio_counters_free(struct profio_counters *counters);

#endif
