/* Totals, rates, estimates and ratios of readings, for each core, thread, process or region. */
#ifndef VIEWS_COUNTERS_H
#define VIEWS_COUNTERS_H

#include <profio/writer.h>

#include "profile/profile.h"
#include "views/ratios.h"

/* What does not key the row, or is not known, is NULL or PROFIO_UNKNOWN. */
struct counter_place {
    int64_t cpu, hw_thread, pid, tid;
    const char *comm, *thread_name, *region;
};

/* The sum of some series. Within a capture their rates add up; captures count by their length. */
struct counter_figures {
    struct tally tally;
    uint32_t capture;
    double capture_rate, capture_ns, events, ns;
};

struct counter_point {
    uint32_t interval;
    struct counter_figures figures;
};

struct counter_row {
    const struct counter_group *group;
    const struct counter_row *next; /* of its event, in the order of the groups */
    const struct profio_event_totals *totals;
    enum series_kind kind;
    struct counter_figures figures;
    VECTOR(void *) points; /* of struct counter_point, in time order; empty intervals are absent */
};

struct counter_group {
    struct counter_place place;
    VECTOR(void *) rows; /* of struct counter_row, in the order of the events */
    double prominence;   /* its largest share of any event */
    bool has_ratio[RATIO_COUNT];
    struct fraction ratios[RATIO_COUNT];
};

struct counters {
    const struct profio_profile *profile;
    enum profio_counters_by by;
    bool of_samples;       /* sums the sampled events instead, if the profile has an interval */
    VECTOR(void *) groups; /* of struct counter_group */
    const struct counter_row **first_rows; /* by event */
    uint32_t intervals;                    /* up to the last point */
    struct table group_table, row_table, point_table;
};

/* Set the first three fields and zero the rest. Free the result either way. */
enum profio_status counters_compute(struct counters *counters, struct profio_error *error);

/* In events a second. False if no time is known. */
bool counter_rate(const struct counter_figures *figures, double *rate);

/* False if the events do not allow the ratio. */
bool counter_ratio(const struct counter_group *group, size_t ratio, double *value);

static inline bool counter_is_level(const struct counter_row *row)
{
    return row->kind == SERIES_LEVELS;
}

/* Whether the average and the extremes of its readings mean anything. */
static inline bool counter_has_spread(const struct counter_row *row)
{
    return counter_is_level(row) || row->group->place.region;
}

/* Where the point's interval starts. */
static inline uint64_t counter_time(const struct counters *counters,
                                    const struct counter_point *point)
{
    return point->interval * counters->profile->readings.interval_ns;
}

void counters_free(struct counters *counters);

#endif
