/* The state of judging one event of a diff. */
#ifndef VIEWS_DIFF_TRIAL_H
#define VIEWS_DIFF_TRIAL_H

#include "views/diff/costs.h"
#include "views/diff/diff.h"

/* Without a gate, changes are named as if it had this limit. */
#define USUAL_LIMIT 0.02

/* Some costs, and those of them that are the own costs of functions that changed. */
struct split_series {
    struct sparse_series all, unsteady;
};

/* The same with an item for each run. */
struct split_runs {
    struct weight_sums *all, *unsteady;
};

struct function_diff {
    struct function_costs costs;
    struct profio_cost sums[SIDES];
    struct split_series total; /* with its callees */
    struct change total_change;
    bool has_unsure_total; /* chains that lack callers could have made that change */
    bool explains_total, explains_regression;
    bool calls_one_sided;    /* it calls a function whose significant cost is on one side alone */
    bool has_unknown_caller; /* it is such a function, and a chain does not show its caller */
    const struct function_diff *donor; /* whose cost it seems to have taken over; or NULL */
    bool regression;

    /* For callers.c. */
    size_t last_visit;
    bool has_caller;
    struct probe *probe;
};

struct trial {
    struct profio_diff *diff;
    struct event_diff *event;
    struct event_costs costs; /* its functions are struct function_diff */
    struct judge judge;
    struct change total;
    double baseline;        /* the total cost before */
    struct split_runs room; /* for the series that is being judged */
};

static inline struct function_diff *trial_function(const struct trial *trial, size_t index)
{
    return trial->costs.functions.items[index];
}

/* Whether drift aside, it is a change in that direction by more than `limit` of the baseline. */
static inline bool change_exceeds(const struct trial *trial, const struct change *change,
                                  int direction, double limit)
{
    return change->amount * direction > (limit + SHARE_ROUNDING) * trial->baseline;
}

/* Leaves the series in the trial's room. */
static inline void trial_expand(const struct trial *trial, struct split_series series)
{
    sparse_expand(series.all, trial->room.all, trial->costs.runs.count);
    sparse_expand(series.unsteady, trial->room.unsteady, trial->costs.runs.count);
}

static inline struct change trial_judge(const struct trial *trial, struct split_series series,
                                        double chance)
{
    trial_expand(trial, series);
    return judge_part(&trial->judge, trial->room.all, trial->room.unsteady, chance);
}

/* Fills in an event that has its `sides`. It is one of `events` that share the false alarms. */
enum profio_status trial_run(struct profio_diff *diff, struct event_diff *event, size_t events,
                             struct profio_error *error);

/* The steps after the own costs are judged, in their order. Those that return a bool give false
 * when memory runs out. */

/* callers.c: fills in `sums`, and adds the functions that only call others. If the event has
 * callers, it judges their totals, which share `chance`, and finds those that explain a change. */
bool judge_totals(struct trial *trial, double chance);

/* moves.c: sets `donor`. The gate calls it. */
bool find_moves(struct trial *trial);

/* gate.c: marks the regressions, and warns of them and of what is inconclusive. */
bool gate_judge(struct trial *trial);

/* sight.c: call the first for each event of a gate, and the second after the last. That fails if
 * the gate could not have seen a regression. */
bool sight_add_event(struct trial *trial);
enum profio_status sight_check(const struct profio_diff *diff, struct profio_error *error);

static inline bool has_repeated_runs(const struct trial *trial)
{
    return event_costs_runs(&trial->costs, BEFORE) > 1 &&
           event_costs_runs(&trial->costs, AFTER) > 1;
}

#endif
