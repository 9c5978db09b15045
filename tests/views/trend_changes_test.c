/* Seeded simulations of the search for changes in a trend. docs/trend.md has their figures. */
#include <stdio.h>

#include "tests/support/simulation.h"
#include "views/trend/changes.h"

enum {
    FUNCTIONS = 30, /* the first has 10% unless `first` is set, and the others fall off as 1/rank */
    MOST_BUILDS = 60,
    MOST_RUNS = 60
};

/* Zero means 12 builds of one run, each of 10,000 samples. */
struct scenario {
    const char *name;
    double growth, slowdown; /* of the first function, and of all */
    size_t from, to;         /* the builds that have those; 0 for no end */
    size_t every;            /* if set, they come and go after so many builds */
    size_t builds, runs;
    double samples, first;
    double drift, build_drift; /* of all functions, for each run and for each build */
    double jitter;             /* of each function, for each build */
};

struct rates {
    double any;    /* anything is said to have changed */
    double found;  /* the planted change, with its build within the range that is given */
    double exact;  /* and as the likeliest */
    double others; /* a function that was not changed is said to have */
};

static struct tracked_cost costs[FUNCTIONS];

static void simulate_build(const struct scenario *scenario, size_t build, uint64_t *seed,
                           struct weight_sums *total, struct arena *arena)
{
    bool is_changed = scenario->every
                          ? build / scenario->every % 2
                          : build >= scenario->from && (!scenario->to || build < scenario->to);
    double harmonic = 0, means[FUNCTIONS],
           level = exp(scenario->build_drift * draw_normal(seed)) *
                   (1 + is_changed * scenario->slowdown);
    for (size_t i = 1; i < FUNCTIONS; i++)
        harmonic += 1 / (double)i;
    for (size_t i = 0; i < FUNCTIONS; i++) {
        costs[i].share = i ? (1 - scenario->first) / harmonic / (double)i : scenario->first;
        means[i] = scenario->samples * level * costs[i].share *
                   (i ? 1 : 1 + is_changed * scenario->growth) *
                   exp(scenario->jitter * draw_normal(seed));
    }
    for (size_t run = build * scenario->runs; run < (build + 1) * scenario->runs; run++) {
        double drift = exp(scenario->drift * draw_normal(seed));
        for (size_t i = 0; i < FUNCTIONS; i++) {
            double count = draw_poisson(seed, means[i] * drift);
            weight_sums_add(&total[run], (struct weight_sums){count, count});
            if (!sparse_add(&costs[i].series, arena, run, (struct weight_sums){count, count}))
                abort();
        }
    }
}

static void simulate_trend(const struct scenario *scenario, uint64_t *seed, struct rates *counts)
{
    struct arena arena = {0};
    struct weight_sums total[MOST_RUNS] = {0};
    size_t first_runs[MOST_BUILDS + 1] = {0};
    memset(costs, 0, sizeof costs);
    for (size_t build = 0; build < scenario->builds; build++) {
        simulate_build(scenario, build, seed, total, &arena);
        first_runs[build + 1] = (build + 1) * scenario->runs;
    }
    const struct profio_trend_change *of_total;
    if (!find_changes(&(struct history){scenario->builds, first_runs, total, COST_DRIFTS, true,
                                        false, TREND_CHANCE, &arena},
                      costs, FUNCTIONS, &of_total))
        abort();
    bool has_other = false;
    for (size_t i = 1; i < FUNCTIONS; i++)
        has_other |= costs[i].changes != NULL;
    const struct profio_trend_change *planted = scenario->growth != 0 ? costs[0].changes : of_total;
    counts->any += has_other || costs[0].changes || of_total;
    counts->found +=
        planted && planted->earliest <= scenario->from && scenario->from <= planted->latest;
    counts->exact += planted && planted->build == scenario->from;
    counts->others += has_other;
    arena_free(&arena);
}

static struct rates simulate(struct scenario scenario)
{
    skip_if_sanitized();
    scenario.builds = scenario.builds ? scenario.builds : 12;
    scenario.runs = scenario.runs ? scenario.runs : 1;
    scenario.samples = scenario.samples > 0 ? scenario.samples : 10000;
    scenario.first = scenario.first > 0 ? scenario.first : 0.1;
    bool shows = getenv("PROFIO_SHOW_RATES") != NULL;
    double trials = shows ? 2000 : 200;
    uint64_t seed = 1;
    struct rates sums = {0};
    for (int trial = 0; trial < trials; trial++)
        simulate_trend(&scenario, &seed, &sums);
    struct rates rates = {sums.any / trials, sums.found / trials, sums.exact / trials,
                          sums.others / trials};
    if (shows)
        printf(
            "%2zu builds of %zu, %-42s any %5.1f%%, found %5.1f%%, exact %5.1f%%, others %4.1f%%\n",
            scenario.builds, scenario.runs, scenario.name, rates.any * 100, rates.found * 100,
            rates.exact * 100, rates.others * 100);
    return rates;
}

Test(trend_changes, at_most_5_percent_of_steady_series_show_one)
{
    static const struct scenario scenarios[] = {
        {"drift 2%", .drift = 0.02},
        {"drift 5%", .drift = 0.05},
        {"drift 3%, 300 samples", .drift = 0.03, .samples = 300},
        {"drift 3%", .runs = 3, .drift = 0.03},
        {"drift 1%, and 5% between builds", .runs = 3, .drift = 0.01, .build_drift = 0.05},
        {"drift 3%, each varies by 5%", .drift = 0.03, .jitter = 0.05},
        {"drift 3%, each varies by 20%", .runs = 3, .drift = 0.03, .jitter = 0.2},
        {"drift 5%", .builds = 2, .drift = 0.05},
        {"drift 5%", .builds = 3, .drift = 0.05},
        {"drift 5%", .builds = 5, .drift = 0.05},
        {"drift 5%", .builds = 3, .runs = 3, .drift = 0.05},
        {"drift 3%", .builds = 60, .drift = 0.03}};
    for (size_t i = 0; i < COUNT_OF(scenarios); i++) {
        double rate = simulate(scenarios[i]).any;
        cr_expect_leq(rate, 0.05, "%zu: %.3f", i, rate);
    }
}

Test(trend_changes, a_change_in_one_of_twelve_builds_is_found_at_that_build)
{
    static const struct scenario scenarios[] = {
        {"10% grows by 30% from the 7th", .growth = 0.3, .from = 6, .drift = 0.03},
        {"10% grows by 30% in the last", .growth = 0.3, .from = 11, .drift = 0.03},
        {"10% grows by 30% in the 7th alone", .growth = 0.3, .from = 6, .to = 7, .drift = 0.03},
        {"10% grows by 50%, 1000 samples", 0.5, .from = 6, .drift = 0.03, .samples = 1000},
        {"60% shrinks by 30% from the 4th", -0.3, .from = 3, .drift = 0.05, .first = 0.6},
        {"all grow by 10% from the 7th", .slowdown = 0.1, .from = 6, .runs = 3, .drift = 0.03},
        {"all grow by 20% from the 7th", .slowdown = 0.2, .from = 6, .drift = 0.03},
        {"all grow by 30% in the 7th alone", .slowdown = 0.3, .from = 6, .to = 7, .drift = 0.03}};
    for (size_t i = 0; i < COUNT_OF(scenarios); i++) {
        struct rates rates = simulate(scenarios[i]);
        cr_expect_geq(rates.found, 0.9, "%zu: %.3f", i, rates.found);
        cr_expect_geq(rates.exact, 0.8, "%zu: %.3f", i, rates.exact);
        if (scenarios[i].growth != 0)
            cr_expect_leq(rates.others, 0.05, "%zu: %.3f", i, rates.others);
    }
}

Test(trend_changes, many_large_changes_do_not_pass_for_noise)
{
    static const struct scenario scenarios[] = {
        {"all double and halve every 3", .slowdown = 1, .from = 3, .every = 3, .drift = 0.03},
        {"all double and halve every 4", .slowdown = 1, .from = 4, .every = 4, .builds = 24,
         .samples = 300, .drift = 0.03},
        {"10% doubles and halves every 5", .growth = 1, .from = 5, .every = 5, .builds = 40,
         .drift = 0.03}};
    for (size_t i = 0; i < COUNT_OF(scenarios); i++) {
        double rate = simulate(scenarios[i]).found;
        cr_expect_geq(rate, 0.9, "%zu: %.3f", i, rate);
    }
}

/* These bound what docs/trend.md admits. */
Test(trend_changes, one_run_a_build_finds_less_of_the_total)
{
    cr_expect_geq(simulate((struct scenario){"all grow by 10% from the 7th", .slowdown = 0.1,
                                             .from = 6, .drift = 0.03})
                      .found,
                  0.6);
}
