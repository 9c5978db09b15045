/* Totals, rates, estimates and ratios of readings, for each core, thread, process or region. */
#ifndef VIEWS_COUNTERS_COUNTERS_H
#define VIEWS_COUNTERS_COUNTERS_H

#include <profio/counters.h>

#include "model/profile.h"
#include "views/core/ratios.h"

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
    struct profio_place place;
    VECTOR(void *) rows;  /* of struct counter_row, in the order of the events */
    double largest_share; /* of any event */
    bool has_ratio[RATIO_COUNT];
    struct fraction ratios[RATIO_COUNT];
};

struct profio_counters {
    const struct profio_profile *profile;
    enum profio_counters_by by;
    bool of_samples;
    VECTOR(void *) groups;                 /* of struct counter_group */
    VECTOR(void *) rows;                   /* of struct counter_row, group by group */
    VECTOR(struct profio_ratio) ratios;    /* group by group */
    const struct counter_row **first_rows; /* by event */
    uint32_t intervals;                    /* up to the last point */
    struct table group_table, row_table, point_table;
    struct profio_counter row, point; /* the latest that the caller was given */
};

/* Like profio_counters_create, but sums the sampled events, if the profile has an interval. */
enum profio_status counters_create_of_samples(const struct profio_profile *profile,
                                              struct profio_counters **counters,
                                              struct profio_error *error);

/* The figures of a row, or of one of its points if that is not NULL. */
struct profio_counter counter_of(const struct profio_counters *counters,
                                 const struct counter_row *row, const struct counter_point *point);

/* False if the events do not allow the ratio. */
bool counter_ratio(const struct counter_group *group, size_t ratio, double *value);

static inline bool counter_is_level(const struct counter_row *row)
{
    return row->kind == SERIES_LEVELS;
}

#endif
