/* Finds the builds at which an event's total and its functions' own costs changed. */
#ifndef VIEWS_TREND_CHANGES_H
#define VIEWS_TREND_CHANGES_H

#include <profio/trend.h>

#include "views/diff/verdicts.h"

/* Builds that are all equal show a change with at most this chance. Two thirds of it are the
 * total's. */
#define TREND_CHANCE 0.039

/* The runs of one event. */
struct history {
    size_t builds;
    const size_t *first_runs;        /* by build, and one more for the end */
    const struct weight_sums *total; /* by run */
    enum cost_kind kind;
    bool is_sampled, has_waits; /* waits are all measured, and so not sampled */
    double chance;
    struct arena *arena; /* for the results */
};

/* One cost over those runs. */
struct tracked_cost {
    struct sparse_series series;
    const bool *is_unknown; /* by build; or NULL */
    double share;           /* of all cost */
    bool has_bursts;        /* that are not the build's doing */
    bool is_steady;
    const struct profio_trend_change *changes;
};

/* `costs` make up the total, and come by falling share. Gives each its changes, and sets those of
 * the total. False when memory runs out. */
bool find_changes(const struct history *history, struct tracked_cost *costs, size_t count,
                  const struct profio_trend_change **of_total);

#endif
