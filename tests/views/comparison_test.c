/* Seeded simulations of the diff's statistics. docs/commands.md has their figures. */
#include <math.h>
#include <stdio.h>

#include "tests/support/support.h"
#include "views/diff/comparison.h"
#include "views/diff/distributions.h"

enum {
    MOST_FUNCTIONS = 1000
};

struct scenario {
    const char *name;
    size_t functions; /* the first has 10%, and the others fall off as 1/rank */
    unsigned runs[2], samples[2];
    double after;      /* the first's share after */
    double jitter;     /* from run to run, relative to a share */
    size_t jittery;    /* how many of the functions have it */
    bool weights_vary; /* as when a sampler holds a frequency */
};

struct rates {
    double any, first, covered; /* flagged; the first flagged; its interval holds the truth */
};

static double uniform(uint64_t *seed)
{
    return (draw(seed, 1u << 30) + 0.5) / (1u << 30);
}

static double normal(uint64_t *seed)
{
    double radius = sqrt(-2 * log(uniform(seed)));
    return radius * cos(6.283185307179586 * uniform(seed));
}

/* Exact where the count is small, and from the normal curve where that fits. */
static unsigned binomial(uint64_t *seed, unsigned trials, double chance)
{
    double mean = trials * chance, spread = sqrt(mean * (1 - chance));
    if (chance >= 1)
        return trials;
    if (spread > 5)
        return (unsigned)fmin(fmax(round(mean + spread * normal(seed)), 0), trials);
    unsigned count = 0;
    double used = 0;
    while ((used += ceil(log(uniform(seed)) / log1p(-chance))) <= trials)
        count++;
    return count;
}

static void simulate_run(const struct scenario *scenario, int side, uint64_t *seed,
                         struct runs *runs, struct contrast *contrasts)
{
    static double shares[MOST_FUNCTIONS];
    static struct weight_sums parts[MOST_FUNCTIONS];
    double first = side ? scenario->after : 0.1, harmonic = 0, left = 0;
    for (size_t i = 1; i < scenario->functions; i++)
        harmonic += 1 / (double)i;
    for (size_t i = 0; i < scenario->functions; i++) {
        shares[i] = i ? (1 - first) / harmonic / (double)i : first;
        left += shares[i] *= i < scenario->jittery ? exp(scenario->jitter * normal(seed)) : 1;
    }
    struct weight_sums run = {0};
    unsigned samples = scenario->samples[side];
    for (size_t i = 0; i < scenario->functions; i++) {
        unsigned count = binomial(seed, samples, shares[i] / left);
        double heavy = scenario->weights_vary ? binomial(seed, count, 0.1) : 0;
        samples -= count;
        left -= shares[i];
        parts[i] = (struct weight_sums){count + heavy * 19, count + heavy * 399};
        weight_sums_add(&run, parts[i]);
    }
    runs_add(runs, run);
    for (size_t i = 0; i < scenario->functions; i++)
        run_shares_add(&contrasts[i].sides[side], runs, parts[i], run);
}

static struct rates simulate(const struct scenario *scenario, int trials)
{
    static struct contrast contrasts[MOST_FUNCTIONS];
    static void *seen[MOST_FUNCTIONS];
    uint64_t seed = 1;
    struct rates rates = {0};
    for (int trial = 0; trial < trials; trial++) {
        struct runs sides[2] = {{.sampled = true}, {.sampled = true}};
        memset(contrasts, 0, scenario->functions * sizeof *contrasts);
        for (int side = 0; side < 2; side++)
            for (unsigned run = 0; run < scenario->runs[side]; run++)
                simulate_run(scenario, side, &seed, &sides[side], contrasts);
        size_t count = 0;
        for (size_t i = 0; i < scenario->functions; i++)
            if (contrasts[i].sides[0].sums.weights + contrasts[i].sides[1].sums.weights > 0)
                seen[count++] = &contrasts[i];
        contrasts_judge(sides, seen, count, FALSE_ALARM_CHANCE);
        bool any = false;
        for (size_t i = 0; i < scenario->functions; i++)
            any |= contrasts[i].significant;
        double truth = scenario->after - 0.1;
        rates.any += any / (double)trials;
        rates.first += contrasts[0].significant / (double)trials;
        rates.covered += (contrasts[0].interval[0] <= truth && truth <= contrasts[0].interval[1]) /
                         (double)trials;
    }
    if (getenv("PROFIO_SHOW_RATES"))
        printf("%-44s any %5.1f%%, first %5.1f%%, covered %5.1f%%\n", scenario->name,
               rates.any * 100, rates.first * 100, rates.covered * 100);
    return rates;
}

Test(comparison, at_most_5_percent_of_equal_profiles_flag_anything)
{
    static const struct scenario scenarios[] = {
        {"2 functions", 2, {1, 1}, {10000, 10000}, 0.1, 0, 0, false},
        {"50 functions", 50, {1, 1}, {10000, 10000}, 0.1, 0, 0, false},
        {"1000 functions", 1000, {1, 1}, {10000, 10000}, 0.1, 0, 0, false},
        {"100 against 100,000 samples", 300, {1, 1}, {100, 100000}, 0.1, 0, 0, false},
        {"weights of 1 and 20", 50, {1, 1}, {10000, 3000}, 0.1, 0, 0, true},
        {"3 steady runs", 50, {3, 3}, {10000, 10000}, 0.1, 0, 0, false},
        {"2 runs, all 5% apart", 50, {2, 2}, {10000, 10000}, 0.1, 0.05, 50, false},
        {"3 runs, all 20% apart", 50, {3, 3}, {10000, 10000}, 0.1, 0.2, 50, false},
        {"5 runs, all 20% apart", 50, {5, 5}, {10000, 2000}, 0.1, 0.2, 50, false},
        {"3 runs against 1, all 20% apart", 50, {3, 1}, {10000, 10000}, 0.1, 0.2, 50, false},
        {"2 runs, one function 15% apart", 50, {2, 2}, {10000, 10000}, 0.1, 0.15, 1, false},
        {"2 runs, one function 30% apart", 50, {2, 2}, {10000, 10000}, 0.1, 0.3, 1, false},
        {"3 runs, one function 10% apart", 50, {3, 3}, {10000, 10000}, 0.1, 0.1, 1, false},
        {"2 runs, all 10% apart", 5, {2, 2}, {10000, 10000}, 0.1, 0.1, 5, false},
        {"2 steady runs against 1", 50, {2, 1}, {10000, 10000}, 0.1, 0, 0, false},
    };
    for (size_t i = 0; i < COUNT_OF(scenarios); i++) {
        struct rates rates = simulate(&scenarios[i], 1000);
        cr_expect_leq(rates.any, 0.05, "%s: %.3f", scenarios[i].name, rates.any);
        cr_expect_geq(rates.covered, 0.9, "%s: %.3f", scenarios[i].name, rates.covered);
    }
}

Test(comparison, a_change_from_10_to_13_percent_is_found_90_percent_of_the_time)
{
    static const struct scenario scenarios[] = {
        {"10% to 13%, 50 functions", 50, {1, 1}, {10000, 10000}, 0.13, 0, 0, false},
        {"10% to 13%, 1000 functions", 1000, {1, 1}, {10000, 10000}, 0.13, 0, 0, false},

        {"10% to 13%, 2 steady runs against 1", 50, {2, 1}, {10000, 10000}, 0.13, 0, 0, false},
        {"10% to 13%, 2 steady runs", 50, {2, 2}, {10000, 10000}, 0.13, 0, 0, false},
        {"10% to 13%, 2 runs of 5000 samples", 50, {2, 2}, {5000, 5000}, 0.13, 0, 0, false},
        {"10% to 13%, 3 runs of 3333 samples", 50, {3, 3}, {3333, 3333}, 0.13, 0, 0, false},
        {"10% to 13%, 3 steady runs", 50, {3, 3}, {10000, 10000}, 0.13, 0, 0, false},
        {"10% to 13%, 5 runs of 2000 samples", 50, {5, 5}, {2000, 2000}, 0.13, 0, 0, false},
        {"10% to 13%, 5 runs 5% apart", 50, {5, 5}, {10000, 10000}, 0.13, 0.05, 50, false},
    };
    for (size_t i = 0; i < COUNT_OF(scenarios); i++) {
        struct rates rates = simulate(&scenarios[i], 1000);
        cr_expect_geq(rates.first, 0.9, "%s: %.3f", scenarios[i].name, rates.first);
        cr_expect_geq(rates.covered, 0.93, "%s: %.3f", scenarios[i].name, rates.covered);
    }
}

/* These bound what docs/commands.md admits. */
Test(comparison, few_runs_that_differ_have_their_stated_limits)
{
    static const struct scenario scenarios[] = {
        {"2 against 1, one function 30% apart", 50, {2, 1}, {10000, 10000}, 0.1, 0.3, 1, false},
        {"10% to 13%, 3 runs 5% apart", 50, {3, 3}, {10000, 10000}, 0.13, 0.05, 50, false}};
    cr_expect_leq(simulate(&scenarios[0], 1000).any, 0.15);
    cr_expect_geq(simulate(&scenarios[1], 1000).first, 0.5);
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
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct runs sides[2] = {{.sampled = true}, {.sampled = true}};
        struct contrast contrast = {.delta = 0};
        for (size_t side = 0; side < 2; side++) {
            double part = cases[i][2 * side], whole = cases[i][2 * side + 1];
            struct weight_sums run = {whole, whole};
            runs_add(&sides[side], run);
            run_shares_add(&contrast.sides[side], &sides[side], (struct weight_sums){part, part},
                           run);
        }
        contrasts_judge(sides, (void *[]){&contrast}, 1, FALSE_ALARM_CHANCE);
        cr_expect_float_eq(contrast.interval[0], cases[i][4], 0.00005);
        cr_expect_float_eq(contrast.interval[1], cases[i][5], 0.00005);
    }
}
