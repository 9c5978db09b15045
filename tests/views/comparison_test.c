/* Seeded simulations of the diff's statistics. docs/gate.md has their figures. */
#include <stdio.h>

#include "tests/support/simulation.h"
#include "views/diff/distributions.h"
#include "views/diff/verdicts.h"

enum {
    MOST_FUNCTIONS = 1000,
    MOST_RUNS = 20
};

/* Zero means 50 functions, 10,000 samples a run, and a first function of 10%. */
struct scenario {
    const char *name;
    size_t runs[2];
    double drift;     /* of all functions alike, from run to run */
    double growth;    /* of the first function after, relative to itself */
    double slowdown;  /* the same of all functions */
    double jitter;    /* of single functions, from run to run */
    size_t jittery;   /* how many of the functions have that */
    size_t functions; /* those after the first fall off as 1/rank */
    double first;
    double samples[2];
    bool weights_vary; /* as when a sampler holds a frequency */
};

struct rates {
    double fails;         /* a gate with a limit of 0 */
    double flags;         /* any function is said to have changed */
    double total, first;  /* are said to have grown */
    double others;        /* a function other than the first is said to have grown */
    double share_covered; /* the interval of the first's share holds the truth */
};

static struct own_cost costs[MOST_FUNCTIONS];

static struct weight_sums simulate_run(const struct scenario *scenario, size_t run, uint64_t *seed,
                                       struct arena *arena)
{
    int side = run >= scenario->runs[0];
    double harmonic = 0, samples = scenario->samples[side];
    double level = exp(scenario->drift * draw_normal(seed)) * (1 + side * scenario->slowdown);
    for (size_t i = 1; i < scenario->functions; i++)
        harmonic += 1 / (double)i;
    struct weight_sums total = {0};
    for (size_t i = 0; i < scenario->functions; i++) {
        double mean = samples * level *
                      (i ? (1 - scenario->first) / harmonic / (double)i
                         : scenario->first * (1 + side * scenario->growth));
        mean *= i < scenario->jittery ? exp(scenario->jitter * draw_normal(seed)) : 1;
        double light = draw_poisson(seed, mean * (scenario->weights_vary ? 0.9 : 1)),
               heavy = scenario->weights_vary ? draw_poisson(seed, mean * 0.1) : 0;
        struct weight_sums part = weight_sums_scale(
            (struct weight_sums){light + heavy * 20, light + heavy * 400}, 1 / samples);
        weight_sums_add(&total, part);
        if (part.weights > 0 && !sparse_add(&costs[i].series, arena, run, part))
            abort();
    }
    return total;
}

static void simulate_diff(const struct scenario *scenario, uint64_t *seed, struct rates *counts)
{
    static void *seen[MOST_FUNCTIONS];
    struct arena arena = {0};
    struct weight_sums total[MOST_RUNS], part[MOST_RUNS];
    size_t runs = scenario->runs[0] + scenario->runs[1], count = 0;
    memset(costs, 0, scenario->functions * sizeof *costs);
    for (size_t run = 0; run < runs; run++)
        total[run] = simulate_run(scenario, run, seed, &arena);
    for (size_t i = 0; i < scenario->functions; i++)
        if (costs[i].series.latest)
            seen[count++] = &costs[i];
    struct judge judge;
    if (!judge_init(&judge, experiment_start(scenario->runs, (bool[]){true, true}), COST_DRIFTS,
                    total, &arena))
        abort();
    judge_own_costs(&judge, seen, count, FUNCTIONS_CHANCE);
    bool has_flag = false, other_grew = false,
         total_grew = judge_total(&judge, TOTAL_CHANCE).direction > 0;
    for (size_t i = 0; i < scenario->functions; i++) {
        has_flag |= costs[i].change.direction != 0;
        other_grew |= i > 0 && costs[i].change.direction > 0;
    }
    struct contrast share =
        contrast_shares(&judge.experiment, sparse_expand(costs[0].series, part, runs), total);
    double first = scenario->first,
           truth = first * (1 + scenario->growth) / (1 + first * scenario->growth) - first;
    counts->fails += total_grew || other_grew || costs[0].change.direction > 0;
    counts->flags += has_flag;
    counts->total += total_grew;
    counts->first += costs[0].change.direction > 0;
    counts->others += other_grew;
    counts->share_covered += share.interval[0] <= truth && truth <= share.interval[1];
    arena_free(&arena);
}

static struct rates simulate(struct scenario scenario)
{
    skip_if_sanitized();
    scenario.functions = scenario.functions ? scenario.functions : 50;
    scenario.first = scenario.first > 0 ? scenario.first : 0.1;
    for (int side = 0; side < 2; side++)
        scenario.samples[side] = scenario.samples[side] > 0 ? scenario.samples[side] : 10000;
    bool shows = getenv("PROFIO_SHOW_RATES") != NULL;
    double trials = (shows ? 10000 : 500) / (scenario.functions > 100 ? 5.0 : 1.0);
    uint64_t seed = 1;
    struct rates sums = {0};
    for (int trial = 0; trial < trials; trial++)
        simulate_diff(&scenario, &seed, &sums);
    struct rates rates = {sums.fails / trials, sums.flags / trials,  sums.total / trials,
                          sums.first / trials, sums.others / trials, sums.share_covered / trials};
    if (shows)
        printf(
            "%2zu against %2zu, drift %.0f%%, %-32s fails %5.1f%%, flags %5.1f%%, total %5.1f%%, "
            "first %5.1f%%, others %4.1f%%\n",
            scenario.runs[0], scenario.runs[1], scenario.drift * 100, scenario.name,
            rates.fails * 100, rates.flags * 100, rates.total * 100, rates.first * 100,
            rates.others * 100);
    return rates;
}

static void expect_few_false_alarms(struct scenario scenario)
{
    struct rates rates = simulate(scenario);
    const char *name = text("%s, %zu against %zu, drift %g", scenario.name, scenario.runs[0],
                            scenario.runs[1], scenario.drift);
    cr_expect_leq(rates.fails, 0.05, "%s: %.3f", name, rates.fails);
    cr_expect_leq(rates.flags, 0.05, "%s: %.3f", name, rates.flags);
    if (scenario.jitter == 0 || scenario.runs[0] + scenario.runs[1] > 4)
        cr_expect_geq(rates.share_covered, 0.9, "%s: %.3f", name, rates.share_covered);
}

Test(comparison, drift_gives_at_most_5_percent_false_alarms_with_any_number_of_runs)
{
    static const size_t runs[][2] = {{1, 1}, {2, 1}, {1, 2}, {2, 2}, {3, 1},  {3, 2},
                                     {3, 3}, {5, 1}, {4, 4}, {5, 5}, {10, 10}};
    for (size_t i = 0; i < COUNT_OF(runs); i++)
        for (int percent = 2; percent <= 5; percent += 3)
            expect_few_false_alarms(
                (struct scenario){"equal", {runs[i][0], runs[i][1]}, .drift = percent / 100.0});
}

Test(comparison, nor_do_uneven_samples_or_functions_that_vary_on_their_own)
{
    static const struct scenario scenarios[] = {
        {"2 functions", {1, 1}, 0.05, .functions = 2},
        {"1000 functions", {1, 1}, 0.05, .functions = 1000},
        {"100 against 100,000 samples", {1, 1}, 0.05, .functions = 300, .samples = {100, 100000}},
        {"a million samples", {3, 3}, 0.05, .samples = {1e6, 1e6}},
        {"weights of 1 and 20", {1, 1}, 0.05, .samples = {10000, 3000}, .weights_vary = true},
        {"one varies by 30%", {2, 1}, 0.03, .jitter = 0.3, .jittery = 1},
        {"one varies by 15%", {2, 1}, 0.03, .jitter = 0.15, .jittery = 1},
        {"each varies by 5%", {2, 1}, 0.03, .jitter = 0.05, .jittery = 50},
        {"each varies by 20%", {2, 1}, 0.03, .jitter = 0.2, .jittery = 50},
        {"one varies by 15%", {2, 2}, 0.03, .jitter = 0.15, .jittery = 1},
        {"one varies by 30%", {2, 2}, 0.03, .jitter = 0.3, .jittery = 1},
        {"each varies by 5%", {2, 2}, 0.03, .jitter = 0.05, .jittery = 50},
        {"each of 5 varies by 10%", {2, 2}, 0.03, .jitter = 0.1, .jittery = 5, .functions = 5},
        {"one varies by 15%", {3, 1}, 0.03, .jitter = 0.15, .jittery = 1},
        {"one varies by 10%", {3, 3}, 0.03, .jitter = 0.1, .jittery = 1},
        {"each varies by 20%", {3, 3}, 0.03, .jitter = 0.2, .jittery = 50},
        {"each varies by 20%", {5, 5}, 0.03, .jitter = 0.2, .jittery = 50}};
    for (size_t i = 0; i < COUNT_OF(scenarios); i++)
        expect_few_false_alarms(scenarios[i]);
}

Test(comparison, a_function_that_gets_faster_makes_no_other_grow)
{
    static const size_t runs[] = {1, 2, 5}, functions[] = {2, 13};
    for (size_t i = 0; i < COUNT_OF(runs) * COUNT_OF(functions); i++) {
        struct rates rates =
            simulate((struct scenario){i % 2 ? "60% shrinks by 30%" : "the same, 2 functions",
                                       {runs[i / 2], runs[i / 2]},
                                       0.05,
                                       .growth = -0.3,
                                       .functions = functions[i % 2],
                                       .first = 0.6});
        cr_expect_leq(rates.fails, 0.05, "%zu: %.3f", i, rates.fails);
    }
}

Test(comparison, five_runs_find_a_total_that_grew_by_10_percent)
{
    cr_expect_geq(
        simulate((struct scenario){"all grow by 10%", {5, 5}, 0.03, .slowdown = 0.1}).total, 0.9);
    cr_expect_geq(
        simulate(
            (struct scenario){
                "the same, 2000 samples", {5, 5}, 0.03, .slowdown = 0.1, .samples = {2000, 2000}})
            .total,
        0.9);
}

Test(comparison, drift_does_not_hide_a_function_that_grew_from_10_to_13_percent)
{
    static const struct scenario scenarios[] = {
        {"10% grows by 30%", {1, 1}, 0.03, .growth = 0.3},
        {"10% grows by 30%", {3, 3}, 0.05, .growth = 0.3},
        {"10% grows by 30%", {5, 5}, 0.05, .growth = 0.3},
        {"the same, 2000 samples", {5, 5}, 0.05, .growth = 0.3, .samples = {2000, 2000}},
        {"the same, each varies by 5%", {5, 5}, 0.05, 0.3, .jitter = 0.05, .jittery = 50}};
    for (size_t i = 0; i < COUNT_OF(scenarios); i++) {
        struct rates rates = simulate(scenarios[i]);
        cr_expect_geq(rates.first, 0.9, "%zu: %.3f", i, rates.first);
        cr_expect_leq(rates.others, 0.05, "%zu: %.3f", i, rates.others);
        cr_expect_geq(rates.share_covered, 0.93, "%zu: %.3f", i, rates.share_covered);
    }
}

/* These bound what docs/gate.md admits. */
Test(comparison, few_runs_find_less)
{
    cr_expect_geq(
        simulate((struct scenario){"10% grows by 30%", {2, 1}, 0.03, .growth = 0.3}).first, 0.25);
    cr_expect_geq(
        simulate((struct scenario){"10% grows by 30%", {2, 2}, 0.05, .growth = 0.3}).first, 0.85);
    cr_expect_geq(simulate((struct scenario){"10% doubles", {2, 1}, 0.03, .growth = 1}).first, 0.7);
    cr_expect_geq(
        simulate((struct scenario){"all grow by 10%", {3, 3}, 0.03, .slowdown = 0.1}).total, 0.65);
    cr_expect_geq(
        simulate((struct scenario){"all grow by 5%", {10, 10}, 0.03, .slowdown = 0.05}).total,
        0.85);
}

/* The t values are those of the usual tables; the binomial tails were summed exactly. */
Test(comparison, the_distributions_have_their_known_values)
{
    const double quantiles[][2] = {
        {1, 12.7062}, {2, 4.3027}, {4, 2.7764}, {30, 2.0423}, {INFINITY, 1.9600}};
    for (size_t i = 0; i < COUNT_OF(quantiles); i++)
        cr_expect_float_eq(student_95(quantiles[i][0]), quantiles[i][1], 0.00005);
    cr_expect_float_eq(binomial_tail(8, 2, 0.5), 56.0 / 1024, 1e-9);
    cr_expect_float_eq(binomial_tail(1, 9, 0.1), 1 - pow(0.9, 10), 1e-9);
    cr_expect_float_eq(binomial_tail(500001, 500000, 0.5), 0.5, 1e-6);
    cr_expect_eq(binomial_tail(0, 5, 0.5), 1);
}

/* The ends are the difference less and plus the root of the squared reaches of the two Wilson
 * intervals. */
Test(comparison, one_run_a_side_gives_newcombes_interval)
{
    const double cases[][6] = {{48, 80, 56, 70, 0.0524, 0.3339}, {0, 29, 5, 56, -0.0381, 0.1926}};
    struct experiment experiment = experiment_start((size_t[]){1, 1}, (bool[]){true, true});
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const double *counts = cases[i];
        struct contrast contrast = contrast_shares(
            &experiment, (struct weight_sums[]){{counts[0], counts[0]}, {counts[2], counts[2]}},
            (struct weight_sums[]){{counts[1], counts[1]}, {counts[3], counts[3]}});
        cr_expect_float_eq(contrast.interval[0], cases[i][4], 0.00005);
        cr_expect_float_eq(contrast.interval[1], cases[i][5], 0.00005);
    }
}
