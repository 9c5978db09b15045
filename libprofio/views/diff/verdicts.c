#include "views/diff/verdicts.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "views/diff/distributions.h"

#define Z_POWER 1.2815515655446004 /* a change is to be found 90% of the time */
#define ASSUMED_DRIFT 0.05         /* from run to run, where there is only one a side */

enum {
    SORTING_ROUNDS = 2 /* a large change can hide a small one in the first */
};

bool is_own_move(const double own[2], const double rest[2])
{
    bool grew = own[1] > own[0];
    double low = own[!grew], high = own[grew];
    return high > low * exp(LARGEST_DRIFT) ||
           (high * rest[grew] > low * rest[!grew] &&
            rest[0] + rest[1] > LEAST_STEADY_SHARE * (low + high));
}

bool judge_init(struct judge *judge, struct experiment experiment, enum cost_kind kind,
                const struct weight_sums *total, struct arena *arena)
{
    size_t runs = experiment_size(&experiment);
    struct weight_sums *room = arena_alloc(arena, (3 * runs + 1) * sizeof *room);
    if (room)
        *judge = (struct judge){experiment, kind, total, room, room + runs, room + 2 * runs};
    return room != NULL;
}

/* Whether the costs of the runs show a change by themselves, with no help from other functions. */
static bool shows_drift(const struct judge *judge)
{
    return judge->kind == COST_IS_FIXED || experiment_has_spread(&judge->experiment);
}

static double mean_of_both(const struct judge *judge, const struct weight_sums *series)
{
    return (series_mean(&judge->experiment, series, 0) +
            series_mean(&judge->experiment, series, 1)) /
           2;
}

/* The part together with the functions that it is measured against. `unsteady` may be NULL. */
static const struct weight_sums *reference_for(const struct judge *judge,
                                               const struct weight_sums *part,
                                               const struct weight_sums *unsteady)
{
    for (size_t run = 0; run < experiment_size(&judge->experiment); run++) {
        judge->reference[run] = judge->steady[run];
        if (unsteady)
            weight_sums_add(&judge->reference[run], unsteady[run]);
    }
    double own = mean_of_both(judge, part);
    return mean_of_both(judge, judge->reference) - own >
                   LEAST_STEADY_SHARE * (mean_of_both(judge, judge->total) - own)
               ? judge->reference
               : judge->total;
}

static struct change conclude(struct change change)
{
    if (change.p_value <= change.chance)
        change.direction = (change.cost.delta > 0) - (change.cost.delta < 0);
    return change;
}

/* Drift hits all functions alike, so it cancels out of the part's share among the steady ones. That
 * share shows a change of the part only if its cost moved too, and further than the others'. */
static void compare_with_others(const struct judge *judge, const struct weight_sums *part,
                                const struct weight_sums *reference, struct change *change)
{
    const double *own = change->cost.values, delta = change->cost.delta;
    double rest[2];
    for (int side = 0; side < 2; side++)
        rest[side] = fmax(series_mean(&judge->experiment, reference, side) - own[side], 0);
    if (!is_own_move(own, rest))
        return;
    struct contrast share = contrast_shares(&judge->experiment, part, reference);
    if (share.delta * delta <= 0)
        return;
    double without_drift = rest[1] > 0 ? own[1] * rest[0] / rest[1] - own[0] : delta;
    change->share = share;
    change->amount =
        copysign(fmin(fabs(delta), fmax(without_drift * copysign(1, delta), 0)), delta);
    change->p_value = fmax(share.p_value, change->cost.sampling_p_value);
}

struct change judge_part(const struct judge *judge, const struct weight_sums *part,
                         const struct weight_sums *unsteady, double chance)
{
    struct change change = {.p_value = 1, .chance = chance};
    if (judge->kind == COST_IS_SHARE) {
        change.cost = change.share = contrast_shares(&judge->experiment, part, judge->total);
        change.p_value = change.share.p_value;
        change.amount = change.share.delta;
        return conclude(change);
    }
    change.cost = contrast_costs(&judge->experiment, part, judge->total);
    compare_with_others(judge, part, reference_for(judge, part, unsteady), &change);
    if (shows_drift(judge)) {
        double by_cost = change.cost.p_value * SECOND_TEST_PENALTY;
        change.p_value = fmin(change.p_value, by_cost);
        change.amount = by_cost <= chance ? change.cost.delta : change.amount;
    }
    return conclude(change);
}

struct change judge_total(const struct judge *judge, double chance)
{
    struct change change = {.cost = contrast_costs(&judge->experiment, judge->total, judge->total),
                            .chance = chance};
    change.amount = change.cost.delta;
    change.p_value = shows_drift(judge) ? change.cost.p_value : 1;
    return conclude(change);
}

static const struct weight_sums *expand(const struct judge *judge, const struct own_cost *cost)
{
    return sparse_expand(cost->series, judge->part, experiment_size(&judge->experiment));
}

/* Grows with the z-score of the change in its share. */
static double prominence_of(const struct judge *judge, const struct weight_sums *part)
{
    double shares[2];
    for (int side = 0; side < 2; side++) {
        double total = series_mean(&judge->experiment, judge->total, side);
        shares[side] = total > 0 ? series_mean(&judge->experiment, part, side) / total : 0;
    }
    double mean = (shares[0] + shares[1]) / 2, variance = mean * (1 - mean);
    return variance > 0 ? fabs(shares[1] - shares[0]) / sqrt(variance) : 0;
}

static int compare_prominence(const void *left, const void *right)
{
    const struct own_cost *a = *(void *const *)left, *b = *(void *const *)right;
    return a->prominence != b->prominence ? COMPARE(b->prominence, a->prominence)
                                          : COMPARE(a->order, b->order);
}

static void judge_own(const struct judge *judge, struct own_cost *cost, size_t count, double chance)
{
    const struct weight_sums *part = expand(judge, cost);
    double total = mean_of_both(judge, judge->total);
    cost->change =
        judge_part(judge, part, cost->is_steady ? NULL : part,
                   chance_for(chance, count, total > 0 ? mean_of_both(judge, part) / total : 0));
}

/* Takes the functions whose share changed out of the steady ones, the clearest first. Otherwise one
 * that got faster would make all others seem to grow. Returns whether there were any. */
static bool sort_out_changes(struct judge *judge, void *const *costs, size_t count, double chance)
{
    bool has_found = false;
    for (size_t i = 0; i < count; i++) {
        struct own_cost *cost = costs[i];
        judge_own(judge, cost, count, chance);
        if (!cost->is_steady || !cost->change.direction || cost->change.share.delta == 0 ||
            cost->change.share.p_value > cost->change.chance)
            continue;
        cost->is_steady = false;
        has_found = true;
        for (size_t run = 0; run < experiment_size(&judge->experiment); run++)
            weight_sums_remove(&judge->steady[run], judge->part[run]);
    }
    return has_found;
}

void judge_own_costs(struct judge *judge, void **costs, size_t count, double chance)
{
    memcpy(judge->steady, judge->total, experiment_size(&judge->experiment) * sizeof *judge->total);
    for (size_t i = 0; i < count; i++) {
        struct own_cost *cost = costs[i];
        const struct weight_sums *part = expand(judge, cost);
        cost->is_steady = true;
        cost->order = i;
        cost->prominence = prominence_of(judge, part);
        judge->experiment.dispersion += share_dispersion(&judge->experiment, part, judge->total);
    }
    /* With one degree of freedom, each function that is sorted out gives the rest a new chance. */
    if (judge->experiment.freedom == 1 && judge->experiment.dispersion > STEADY_DISPERSION)
        chance /= 2;
    if (count > 1)
        qsort(costs, count, sizeof *costs, compare_prominence);
    for (int round = 0; round < SORTING_ROUNDS; round++)
        if (!sort_out_changes(judge, costs, count, chance))
            return;
    for (size_t i = 0; i < count; i++)
        judge_own(judge, costs[i], count, chance);
}

/* `error` is that of `delta` in the present runs. */
static size_t runs_to_show(const struct judge *judge, double delta, double error, double chance,
                           double extra_freedom)
{
    const size_t *present = judge->experiment.runs;
    double run_error = error / sqrt(1 / (double)present[0] + 1 / (double)present[1]);
    for (size_t runs = MAX_OF(present[0], present[1]) + 1; runs <= MOST_RUNS_ADVISED; runs++) {
        double t = fabs(delta) / (run_error * sqrt(2 / (double)runs)) - Z_POWER;
        if (t > 0 && student_tails(t, 2 * (double)runs - 2 + extra_freedom) <= chance)
            return runs;
    }
    return SIZE_MAX;
}

struct needs change_needs(const struct judge *judge, const struct change *change)
{
    const struct contrast *cost = &change->cost, *share = &change->share;
    double error = shows_drift(judge)
                       ? cost->error
                       : hypot(cost->error, sqrt(2) * ASSUMED_DRIFT * cost->values[0]);
    struct needs needs = {runs_to_show(judge, cost->delta, error, change->chance, 0), 0};
    bool is_sampling_noise = share->delta != 0 && share->sampling_p_value > change->chance &&
                             share->error <= sqrt(STEADY_DISPERSION) * share->sampling_error;
    if (share->delta != 0) {
        size_t by_share = runs_to_show(judge, share->delta, share->error, change->chance,
                                       is_sampling_noise ? STEADY_FREEDOM : 0);
        if (is_sampling_noise && by_share != SIZE_MAX)
            needs.factor = 2 * (double)by_share / (double)experiment_size(&judge->experiment);
        needs.runs = MIN_OF(needs.runs, by_share);
    }
    needs.runs = needs.runs == SIZE_MAX ? 0 : needs.runs;
    return needs;
}
