#include "views/diff/comparison.h"

#include <math.h>

#include "views/diff/distributions.h"

/* A part is steady if its spread between runs, and the average spread of all parts, are at most
 * this many times what sampling explains. A steady part gets extra degrees of freedom. Without them
 * a test of a few runs would detect far less than a test of one. */
#define STEADY_DISPERSION 3.5
#define STEADY_FREEDOM 30

/* Between runs, summed over both sides. */
struct spread {
    double observed, expected; /* by sampling alone */
    double scale;              /* turns their difference into the variance of a run's share */
};

struct student {
    double freedom, t_95;
    double least_dispersion; /* that a part is taken to have */
};

static double size_of(const struct runs *runs, struct weight_sums run)
{
    return runs->sampled ? run.weights * run.weights / run.squares : 1;
}

void runs_add(struct runs *runs, struct weight_sums run)
{
    double size = size_of(runs, run);
    runs->count++;
    weight_sums_add(&runs->sums, run);
    runs->squared_totals += run.weights * run.weights;
    runs->sizes += size;
    runs->squared_sizes += size * size;
}

void run_shares_add(struct run_shares *shares, const struct runs *runs, struct weight_sums part,
                    struct weight_sums run)
{
    double size = size_of(runs, run), share = part.weights / run.weights;
    weight_sums_add(&shares->sums, part);
    shares->first += size * share;
    shares->second += size * share * share;
}

static double share_in(const struct run_shares *part, const struct runs *runs)
{
    return runs->count ? fmin(part->sums.weights / runs->sums.weights, 1) : 0;
}

/* A part whose own samples are light gains no precision from that: it may have missed heavy ones.
 */
static double samples_behind(const struct run_shares *part, const struct runs *runs)
{
    return fmin(effective_samples(part->sums, runs->sums), size_of(runs, runs->sums));
}

/* As DerSimonian and Laird estimate it. */
static struct spread spread_of(const struct runs sides[2], const struct contrast *contrast)
{
    struct spread spread = {0};
    for (int i = 0; i < 2; i++) {
        const struct runs *runs = &sides[i];
        const struct run_shares *part = &contrast->sides[i];
        double share = contrast->shares[i];
        if (runs->count < 2)
            continue;
        double observed = part->second - part->first * part->first / runs->sizes;
        spread.observed += observed > SHARE_ROUNDING * part->second ? observed : 0;
        spread.scale += runs->sizes - runs->squared_sizes / runs->sizes;
        if (runs->sampled)
            spread.expected += (double)(runs->count - 1) * runs->sizes * share * (1 - share) /
                               samples_behind(part, runs);
    }
    return spread;
}

static double mean_share(const struct contrast *contrast)
{
    return (contrast->shares[0] + contrast->shares[1]) / 2;
}

/* How many times the spread exceeds what sampling explains, weighted by share. */
static double mean_dispersion(const struct runs sides[2], void *const *contrasts, size_t count)
{
    double dispersion = 0;
    for (size_t i = 0; i < count; i++) {
        struct spread spread = spread_of(sides, contrasts[i]);
        if (spread.observed > 0)
            dispersion += spread.expected > 0
                              ? mean_share(contrasts[i]) * spread.observed / spread.expected
                              : INFINITY;
    }
    return dispersion;
}

/* How the part's samples split between the sides. This holds for the few samples of a cold function
 * and for sides of very different sizes, where a normal curve does not. Dividing by the rest's
 * share gives a large part the variance that it has in Fisher's test. */
static double test_counts(const struct runs sides[2], const struct contrast *contrast)
{
    double sizes[2], counts[2];
    for (int i = 0; i < 2; i++) {
        sizes[i] = samples_behind(&contrast->sides[i], &sides[i]);
        counts[i] = contrast->shares[i] * sizes[i];
    }
    double all = sizes[0] + sizes[1];
    bool of_rest = counts[0] + counts[1] > all / 2;
    for (int i = 0; of_rest && i < 2; i++)
        counts[i] = sizes[i] - counts[i];
    double rest = 1 - (counts[0] + counts[1]) / all;
    int more = (contrast->delta > 0) != of_rest;
    return fmin(2 * binomial_tail(counts[more] / rest, counts[!more] / rest, sizes[more] / all), 1);
}

/* The standard error of the delta downwards and upwards: Newcombe's, from the sides' Wilson
 * intervals, and the variance between runs. */
static void find_errors(const struct runs sides[2], const struct contrast *contrast,
                        double least_dispersion, double errors[2])
{
    struct spread spread = spread_of(sides, contrast);
    spread.observed = fmax(spread.observed, least_dispersion * spread.expected);
    double excess = spread.observed > spread.expected && spread.scale > 0
                        ? (spread.observed - spread.expected) / spread.scale
                        : 0;
    double variances[2] = {0};
    for (int i = 0; i < 2; i++) {
        const struct runs *runs = &sides[i];
        double share = contrast->shares[i], bounds[2] = {share, share};
        if (runs->sampled)
            wilson_interval(share, samples_behind(&contrast->sides[i], runs), bounds);
        for (int end = 0; end < 2; end++) {
            double error = (bounds[i ? end : !end] - share) / Z_95;
            variances[end] += error * error + excess * runs->squared_totals /
                                                  (runs->sums.weights * runs->sums.weights);
        }
    }
    errors[0] = sqrt(variances[0]);
    errors[1] = sqrt(variances[1]);
}

static void judge(const struct runs sides[2], struct contrast *contrast, struct student student,
                  double chance)
{
    double errors[2], delta = contrast->delta;
    find_errors(sides, contrast, student.least_dispersion, errors);
    contrast->interval[0] = fmax(delta - student.t_95 * errors[0], -1);
    contrast->interval[1] = fmin(delta + student.t_95 * errors[1], 1);
    if (delta == 0)
        return;
    double error = errors[delta < 0]; /* towards no change */
    double by_counts = sides[0].sampled && sides[1].sampled ? test_counts(sides, contrast) : 0;
    contrast->p_value =
        fmax(error > 0 ? student_tails(delta / error, student.freedom) : 0, by_counts);
    contrast->significant = contrast->p_value <= chance;
    contrast->is_inconclusive =
        !contrast->significant && by_counts <= chance && !isinf(student.freedom);
}

void contrasts_judge(const struct runs sides[2], void *const *contrasts, size_t count,
                     double chance)
{
    for (size_t i = 0; i < count; i++) {
        struct contrast *contrast = contrasts[i];
        for (int side = 0; side < 2; side++)
            contrast->shares[side] = share_in(&contrast->sides[side], &sides[side]);
        double delta = contrast->shares[1] - contrast->shares[0];
        contrast->delta = fabs(delta) > SHARE_ROUNDING ? delta : 0;
        contrast->interval[0] = -1;
        contrast->interval[1] = contrast->p_value = 1;
        contrast->significant = contrast->is_inconclusive = false;
    }
    if (sides[0].count == 0 || sides[1].count == 0)
        return;
    size_t spare_runs = sides[0].count + sides[1].count - 2;
    double freedom = spare_runs ? (double)spare_runs : INFINITY;
    double dispersion = mean_dispersion(sides, contrasts, count);
    struct student plain = {freedom, student_95(freedom), 0}, steady = plain;
    if (dispersion <= STEADY_DISPERSION)
        steady = (struct student){freedom + STEADY_FREEDOM, student_95(freedom + STEADY_FREEDOM),
                                  dispersion};
    for (size_t i = 0; i < count; i++) {
        struct spread spread = spread_of(sides, contrasts[i]);
        /* Bonferroni's bound, with half the chance split evenly and half by size. */
        judge(sides, contrasts[i],
              spread.observed <= STEADY_DISPERSION * spread.expected ? steady : plain,
              chance * (1 / (double)count + mean_share(contrasts[i])) / 2);
    }
}
