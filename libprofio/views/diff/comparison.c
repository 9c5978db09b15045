#include "views/diff/comparison.h"

#include <math.h>

#include "views/diff/distributions.h"

/* A part in the runs of one side. A run's size is what it is worth in equal samples. */
struct side_sums {
    size_t count;
    bool sampled;
    struct weight_sums part, whole;
    double squared_totals; /* of each run's weight */
    double sizes, squared_sizes;
    double first, second; /* the sums of size * share and of size * share^2 */
    double share;
};

/* Between runs, summed over both sides. */
struct spread {
    double observed, expected; /* by sampling alone */
    double scale;              /* turns either into the variance of a run's share */
};

struct experiment experiment_start(const size_t runs[2], const bool sampled[2])
{
    double freedom = runs[0] + runs[1] > 2 ? (double)(runs[0] + runs[1] - 2) : INFINITY;
    return (struct experiment){.runs = {runs[0], runs[1]},
                               .sampled = {sampled[0], sampled[1]},
                               .freedom = freedom,
                               .t_95 = student_95(freedom),
                               .steady_t_95 = student_95(freedom + STEADY_FREEDOM)};
}

static const struct weight_sums *side_of(const struct experiment *experiment,
                                         const struct weight_sums *series, int side)
{
    return side ? series + experiment->runs[0] : series;
}

static struct weight_sums side_sum(const struct experiment *experiment,
                                   const struct weight_sums *series, int side)
{
    struct weight_sums sum = {0};
    for (size_t run = 0; run < experiment->runs[side]; run++)
        weight_sums_add(&sum, side_of(experiment, series, side)[run]);
    return sum;
}

double series_mean(const struct experiment *experiment, const struct weight_sums *series, int side)
{
    return side_sum(experiment, series, side).weights / fmax((double)experiment->runs[side], 1);
}

static double size_of(bool sampled, struct weight_sums run)
{
    return sampled ? run.weights * run.weights / run.squares : 1;
}

static struct side_sums sum_side(const struct experiment *experiment,
                                 const struct weight_sums *part, const struct weight_sums *whole,
                                 int side)
{
    struct side_sums sums = {.sampled = experiment->sampled[side]};
    part = side_of(experiment, part, side);
    whole = side_of(experiment, whole, side);
    for (size_t run = 0; run < experiment->runs[side]; run++) {
        if (whole[run].weights <= 0 || whole[run].squares <= 0)
            continue;
        double size = size_of(sums.sampled, whole[run]),
               share = part[run].weights / whole[run].weights;
        sums.count++;
        weight_sums_add(&sums.part, part[run]);
        weight_sums_add(&sums.whole, whole[run]);
        sums.squared_totals += whole[run].weights * whole[run].weights;
        sums.sizes += size;
        sums.squared_sizes += size * size;
        sums.first += size * share;
        sums.second += size * share * share;
    }
    sums.share = sums.count ? fmin(sums.part.weights / sums.whole.weights, 1) : 0;
    return sums;
}

/* A part whose own samples are light gains no precision from that: it may have missed heavy ones.
 */
static double samples_behind(const struct side_sums *side)
{
    return fmin(effective_samples(side->part, side->whole), size_of(side->sampled, side->whole));
}

/* As DerSimonian and Laird estimate it. */
static struct spread spread_of(const struct side_sums sides[2])
{
    struct spread spread = {0};
    for (const struct side_sums *side = sides; side < sides + 2; side++) {
        if (side->count < 2)
            continue;
        double observed = side->second - side->first * side->first / side->sizes;
        spread.observed += observed > SHARE_ROUNDING * side->second ? observed : 0;
        spread.scale += side->sizes - side->squared_sizes / side->sizes;
        if (side->sampled)
            spread.expected += (double)(side->count - 1) * side->sizes * side->share *
                               (1 - side->share) / samples_behind(side);
    }
    return spread;
}

double share_dispersion(const struct experiment *experiment, const struct weight_sums *part,
                        const struct weight_sums *whole)
{
    struct side_sums sides[] = {sum_side(experiment, part, whole, 0),
                                sum_side(experiment, part, whole, 1)};
    struct spread spread = spread_of(sides);
    if (spread.observed == 0)
        return 0;
    return spread.expected > 0
               ? (sides[0].share + sides[1].share) / 2 * spread.observed / spread.expected
               : INFINITY;
}

/* How the part's samples split between the sides. This holds for the few samples of a cold function
 * and for sides of very different sizes, where a normal curve does not. Dividing by the rest's
 * share gives a large part the variance that it has in Fisher's test. */
static double test_share_counts(const struct side_sums sides[2])
{
    double sizes[2], counts[2];
    for (int i = 0; i < 2; i++) {
        sizes[i] = samples_behind(&sides[i]);
        counts[i] = sides[i].share * sizes[i];
    }
    double all = sizes[0] + sizes[1];
    bool of_rest = counts[0] + counts[1] > all / 2;
    for (int i = 0; of_rest && i < 2; i++)
        counts[i] = sizes[i] - counts[i];
    double rest = 1 - (counts[0] + counts[1]) / all;
    int more = (sides[1].share > sides[0].share) != of_rest;
    return fmin(2 * binomial_tail(counts[more] / rest, counts[!more] / rest, sizes[more] / all), 1);
}

/* The variance of the delta, if that of a run's share is `run_variance`. */
static double variance_from_runs(const struct side_sums sides[2], double run_variance)
{
    double sum = 0;
    for (int i = 0; i < 2; i++)
        sum += sides[i].squared_totals / (sides[i].whole.weights * sides[i].whole.weights);
    return run_variance * sum;
}

/* The variances of the delta downwards and upwards: Newcombe's, from the sides' Wilson intervals.
 */
static void find_sampling_variances(const struct side_sums sides[2], double variances[2])
{
    variances[0] = variances[1] = 0;
    for (int i = 0; i < 2; i++) {
        double share = sides[i].share, bounds[2] = {share, share};
        if (sides[i].sampled)
            wilson_interval(share, samples_behind(&sides[i]), bounds);
        for (int end = 0; end < 2; end++)
            variances[end] += pow((bounds[i ? end : !end] - share) / Z_95, 2);
    }
}

static double test_student(double delta, double error, double freedom)
{
    return error > 0 ? student_tails(delta / error, freedom) : 0;
}

struct contrast contrast_shares(const struct experiment *experiment, const struct weight_sums *part,
                                const struct weight_sums *whole)
{
    struct side_sums sides[] = {sum_side(experiment, part, whole, 0),
                                sum_side(experiment, part, whole, 1)};
    double delta = sides[1].share - sides[0].share;
    delta = fabs(delta) > SHARE_ROUNDING ? delta : 0;
    struct contrast contrast = {{sides[0].share, sides[1].share}, delta, {-1, 1}, 1, 1, 1, 1};
    if (sides[0].count == 0 || sides[1].count == 0)
        return contrast;
    struct spread spread = spread_of(sides);
    bool is_steady = experiment->dispersion <= STEADY_DISPERSION &&
                     spread.observed <= STEADY_DISPERSION * spread.expected;
    double excess =
        fmax(spread.observed, is_steady ? experiment->dispersion * spread.expected : 0) -
        spread.expected;
    double between =
        excess > 0 && spread.scale > 0 ? variance_from_runs(sides, excess / spread.scale) : 0;
    double variances[2], t_95 = is_steady ? experiment->steady_t_95 : experiment->t_95;
    find_sampling_variances(sides, variances);
    contrast.interval[0] = fmax(delta - t_95 * sqrt(variances[0] + between), -1);
    contrast.interval[1] = fmin(delta + t_95 * sqrt(variances[1] + between), 1);
    contrast.sampling_error = sqrt(variances[delta < 0]); /* towards no change */
    contrast.error = sqrt(variances[delta < 0] + between);
    if (delta == 0)
        return contrast;
    contrast.sampling_p_value = sides[0].sampled && sides[1].sampled ? test_share_counts(sides) : 0;
    contrast.p_value = fmax(
        test_student(delta, contrast.error, experiment->freedom + (is_steady ? STEADY_FREEDOM : 0)),
        contrast.sampling_p_value);
    if (experiment_size(experiment) <= FEW_RUNS && spread.scale > 0) {
        double by_spread =
            test_student(delta, sqrt(variance_from_runs(sides, spread.observed / spread.scale)),
                         experiment->freedom);
        contrast.p_value = fmax(contrast.p_value, by_spread > FEW_RUNS_CHANCE ? by_spread : 0);
    }
    return contrast;
}

/* How the samples split between the sides, if one of them adds `steps` to its side's mean. */
static double test_cost_counts(const struct contrast *contrast, const double steps[2])
{
    int more = contrast->delta > 0;
    return fmin(2 * binomial_tail(contrast->values[more] / steps[more],
                                  contrast->values[!more] / steps[!more],
                                  steps[!more] / (steps[0] + steps[1])),
                1);
}

struct contrast contrast_costs(const struct experiment *experiment, const struct weight_sums *part,
                               const struct weight_sums *whole)
{
    struct contrast contrast = {.p_value = 1, .sampling_p_value = 1};
    double steps[2], deviations = 0, sampling_variance = 0, inverse_runs = 0;
    for (int side = 0; side < 2; side++) {
        double runs = fmax((double)experiment->runs[side], 1);
        struct weight_sums sum = side_sum(experiment, part, side),
                           all = side_sum(experiment, whole, side);
        all = all.weights > 0 ? all : side_sum(experiment, whole, !side);
        double mean = contrast.values[side] = sum.weights / runs;
        for (size_t run = 0; run < experiment->runs[side]; run++)
            deviations += pow(side_of(experiment, part, side)[run].weights - mean, 2);
        steps[side] = experiment->sampled[side]
                          ? fmax(weight_of_a_sample(sum), weight_of_a_sample(all)) / runs
                          : 0;
        sampling_variance += steps[side] * fmax(mean, steps[side]);
        inverse_runs += 1 / runs;
    }
    double delta = contrast.values[1] - contrast.values[0];
    contrast.delta = delta = fabs(delta) > SHARE_ROUNDING * contrast.values[0] ? delta : 0;
    double run_error = sqrt(deviations / experiment->freedom * inverse_runs);
    contrast.sampling_error = sqrt(sampling_variance);
    contrast.error = fmax(run_error, contrast.sampling_error);
    double reach = fmax(experiment->t_95 * run_error, Z_95 * contrast.sampling_error);
    contrast.interval[0] = fmax(delta - reach, -contrast.values[0]);
    contrast.interval[1] = delta + reach;
    if (delta == 0 || experiment->runs[0] == 0 || experiment->runs[1] == 0)
        return contrast;
    contrast.sampling_p_value = steps[0] > 0 && steps[1] > 0
                                    ? test_cost_counts(&contrast, steps)
                                    : test_student(delta, contrast.sampling_error, INFINITY);
    contrast.p_value =
        fmax(test_student(delta, run_error, experiment->freedom), contrast.sampling_p_value);
    return contrast;
}
