#include "views/diff/trial.h"

#include <math.h>

#include "base/error.h"

/* With callers, the totals of the functions get this part of the functions' false alarms. */
#define TOTALS_PART 0.4

static void describe_noise(struct profio_diff_event *event, bool is_sampled)
{
    size_t before = event->runs[BEFORE], after = event->runs[AFTER];
    bool has_runs = before > 0 && after > 0 && before + after > 2;
    event->noise = has_runs ? "runs" : is_sampled ? "sampling" : "none";
    if (!has_runs && is_sampled)
        event->note =
            "With one run a side, only sampling noise is covered, and not how runs differ.";
    else if (!has_runs)
        event->note = "With one exact run a side, there is no sampling noise, and how runs differ "
                      "is unknown.";
    else if (before + after <= 3)
        event->note = "Three runs in all show little of how runs differ, so only large changes "
                      "are found.";
    else if (before > 1 && after > 1)
        event->note = "The spread between runs is covered.";
    else
        event->note = "The spread between one side's runs is taken to hold for both.";
}

static void describe_side(struct trial *trial, enum side side)
{
    struct profio_diff_event *event = &trial->event->event;
    const struct event_costs *costs = &trial->costs;
    size_t runs = event->runs[side] = event_costs_runs(costs, side);
    double weight = 0, idle = 0, cost = 0;
    for (size_t i = costs->first_runs[side]; i < costs->first_runs[side + 1]; i++) {
        weight += costs->runs.items[i].weight;
        idle += costs->runs.items[i].idle_weight;
        cost += costs->total[i].weights;
    }
    event->totals[side] = &trial->event->sides[side]->totals;
    event->weights[side] = share_of(event->totals[side]->weight, runs);
    event->idle_shares[side] = weight > 0 ? idle / weight : 0;
    event->weight_to_cost[side] = weight > idle ? cost / (double)runs / (weight - idle) : 0;
}

static bool start(struct trial *trial)
{
    struct profio_diff_event *event = &trial->event->event;
    const struct profile_event *const *sides = trial->event->sides;
    bool sampled[SIDES];
    event->has_callers = trial->event->is_judged;
    for (enum side side = BEFORE; side < SIDES; side++) {
        describe_side(trial, side);
        /* Without numbers of samples, only the spread between runs shows the noise. So it is with
         * waits, which are all measured. */
        const struct profio_event *own = &sides[side]->event;
        sampled[side] = own->sampled && !((own->lacks_sample_counts || own->measures_waits) &&
                                          has_repeated_runs(trial));
        event->has_callers &= event_has_callers(trial->diff->sides[side].profile, sides[side]);
    }
    describe_noise(event, sampled[BEFORE] || sampled[AFTER]);
    event->measure = trial->costs.measure;
    event->has_one_unit = strcmp(sides[BEFORE]->event.unit, sides[AFTER]->event.unit) == 0;
    struct experiment experiment = experiment_start(event->runs, sampled);
    trial->baseline = series_mean(&experiment, trial->costs.total, BEFORE);
    size_t runs = trial->costs.runs.count;
    struct weight_sums *room = arena_alloc(&trial->costs.arena, (2 * runs + 1) * sizeof *room);
    if (!room)
        return false;
    trial->room = (struct split_runs){room, room + runs};
    return judge_init(&trial->judge, experiment, trial->costs.kind, trial->costs.total,
                      &trial->costs.arena);
}

/* The total has also changed if the functions that did add up to more than the limit. Those are
 * judged against each other, so drift does not hide that. */
static void judge_event_total(struct trial *trial, double chance)
{
    struct change *total = &trial->total;
    *total = judge_total(&trial->judge, chance);
    if (total->direction)
        return;
    struct change sum = {.amount = 0};
    for (size_t i = 0; i < trial->costs.functions.count; i++) {
        const struct change *own = &trial_function(trial, i)->costs.own.change;
        sum.amount += own->direction ? own->amount : 0;
    }
    double limit = trial->diff->gate.is_set ? trial->diff->gate.limit : USUAL_LIMIT;
    int direction = total->amount > 0 ? 1 : -1;
    if (change_exceeds(trial, &sum, direction, limit) &&
        change_exceeds(trial, total, direction, limit))
        total->direction = direction;
}

static struct profio_change describe_change(const struct trial *trial, const struct change *change)
{
    const struct contrast *cost = &change->cost;
    const struct gate *gate = &trial->diff->gate;
    double whole = trial->baseline > 0 ? trial->baseline : NAN;
    /* It is more than sampling noise, and nothing shows that it is drift. */
    bool is_unexplained = cost->sampling_p_value <= change->chance &&
                          (!experiment_has_spread(&trial->judge.experiment) ||
                           cost->delta * trial->total.direction > 0);
    bool is_open =
        is_unexplained || (gate->is_set && change_exceeds(trial, change, 1, gate->limit));
    return (struct profio_change){.costs = {cost->values[BEFORE], cost->values[AFTER]},
                                  .change = cost->delta / whole,
                                  .ci95 = {cost->interval[0] / whole, cost->interval[1] / whole},
                                  .p_value = change->chance > 0 ? fmin(change->p_value, 1) : 1,
                                  .verdict = change->direction > 0   ? "grew"
                                             : change->direction < 0 ? "shrank"
                                             : cost->delta == 0      ? "same"
                                             : is_open               ? "inconclusive"
                                                                     : "noise",
                                  .direction = change->direction};
}

/* Shares are of all weight, also the idle, and do not depend on what costs are measured by. The
 * result lies in the trial's room. */
static const struct weight_sums *expand_weights(const struct trial *trial,
                                                const struct function_diff *function)
{
    struct weight_sums *runs = trial->room.all;
    sparse_expand(function->costs.own.series, runs, trial->costs.runs.count);
    sparse_spread(function->costs.idle, runs);
    for (size_t i = 0; i < trial->costs.runs.count; i++)
        runs[i] = weight_sums_scale(runs[i], 1 / trial->costs.runs.items[i].scale);
    return runs;
}

/* By run. NULL when memory runs out. */
static const struct weight_sums *sum_weights(struct trial *trial)
{
    size_t runs = trial->costs.runs.count;
    struct weight_sums *whole = arena_alloc(&trial->costs.arena, (runs + 1) * sizeof *whole);
    for (size_t i = 0; whole && i < trial->costs.functions.count; i++) {
        const struct weight_sums *part = expand_weights(trial, trial_function(trial, i));
        for (size_t run = 0; run < runs; run++)
            weight_sums_add(&whole[run], part[run]);
    }
    return whole;
}

static void describe_shares(const struct trial *trial, const struct weight_sums *whole,
                            const struct function_diff *function, struct profio_diff_row *row)
{
    const struct profio_diff_event *event = &trial->event->event;
    struct contrast share =
        contrast_shares(&trial->judge.experiment, expand_weights(trial, function), whole);
    row->delta_share = share.delta;
    row->share_p_value = share.p_value;
    for (enum side side = BEFORE; side < SIDES; side++) {
        row->costs[side] = function->sums[side];
        row->shares[side] = share_of(function->sums[side].self, event->totals[side]->weight);
        row->delta_ci95[side] = share.interval[side];
        row->weights[side] = share_of(function->sums[side].self, event->runs[side]);
        if (trial->event->is_judged && function->sums[side].total_samples == 0)
            row->presence = side == BEFORE ? "new" : "gone";
    }
}

static struct profio_diff_row row_of(const struct trial *trial, const struct weight_sums *whole,
                                     const struct function_diff *function)
{
    const struct function_costs *costs = &function->costs;
    struct profio_diff_row row = {.function = &costs->match->entry.function,
                                  .before_image = costs->match->first_image,
                                  .self = describe_change(trial, &costs->own.change),
                                  .total = describe_change(trial, &function->total_change),
                                  .explains_total = function->explains_total,
                                  .regression = function->regression};
    describe_shares(trial, whole, function, &row);
    if (function->has_unsure_total)
        row.total.verdict = "inconclusive";
    row.p_value = row_change(&row)->p_value;
    row.significant = row_change(&row)->direction != 0;
    row.verdict = row_is_explained(&row) ? "explained"
                  : costs->idle.latest && !costs->own.series.latest && !row.significant
                      ? "idle"
                      : row_change(&row)->verdict;
    return row;
}

static double size_of_change(const struct profio_diff_row *row)
{
    return fabs(row_change(row)->costs[AFTER] - row_change(row)->costs[BEFORE]);
}

static int compare_rows(const void *left, const void *right)
{
    const struct profio_diff_row *a = left, *b = right;
    int order = COMPARE(b->significant, a->significant);
    order = order ? order : COMPARE(row_is_explained(a), row_is_explained(b));
    order = order ? order : COMPARE(size_of_change(b), size_of_change(a));
    order = order ? order : COMPARE(b->shares[AFTER], a->shares[AFTER]);
    return order ? order : COMPARE(a->function->id, b->function->id);
}

static bool add_rows(struct trial *trial)
{
    const struct weight_sums *whole = sum_weights(trial);
    bool ok = whole != NULL;
    for (size_t i = 0; ok && i < trial->costs.functions.count; i++) {
        const struct function_diff *function = trial_function(trial, i);
        if (function->sums[BEFORE].self_samples + function->sums[AFTER].self_samples > 0 ||
            function->total_change.direction)
            ok = vector_push(&trial->event->rows, row_of(trial, whole, function));
    }
    vector_sort(&trial->event->rows, compare_rows);
    return ok;
}

static bool judge_event(struct trial *trial, size_t events)
{
    if (!start(trial))
        return false;
    struct profio_diff_event *event = &trial->event->event;
    double chance = FUNCTIONS_CHANCE / (double)events,
           totals_chance = event->has_callers ? TOTALS_PART * chance : 0;
    judge_own_costs(&trial->judge, trial->costs.functions.items, trial->costs.functions.count,
                    chance - totals_chance);
    judge_event_total(trial, TOTAL_CHANCE / (double)events);
    event->total = describe_change(trial, &trial->total);
    return judge_totals(trial, totals_chance) &&
           (!trial->diff->gate.is_set || !trial->event->is_judged ||
            (gate_judge(trial) && sight_add_event(trial))) &&
           add_rows(trial);
}

enum profio_status trial_run(struct profio_diff *diff, struct event_diff *event, size_t events,
                             struct profio_error *error)
{
    struct trial trial = {.diff = diff, .event = event};
    enum profio_status status =
        event_costs_init(&trial.costs, &diff->builds, event->sides[AFTER]->event.name,
                         sizeof(struct function_diff), error);
    if (status == PROFIO_OK)
        status = fail_memory_unless(judge_event(&trial, events), error);
    event_costs_free(&trial.costs);
    return status;
}
