/* Tests of whether a share or a cost differs between two sides by more than noise. docs/gate.md
 * explains the methods.
 *
 * A series is an array with an item for each run, those before first. */
#ifndef VIEWS_DIFF_COMPARISON_H
#define VIEWS_DIFF_COMPARISON_H

#include <stdbool.h>
#include <stddef.h>

#include "views/core/statistics.h"

/* Shares that differ by less are equal. */
#define SHARE_ROUNDING 1e-12

/* A part is steady if its spread between runs, and the average spread of all parts, are at most
 * this many times what sampling explains. A steady part gets extra degrees of freedom. Without them
 * a test of a few runs would detect far less than a test of one. */
#define STEADY_DISPERSION 3.5
#define STEADY_FREEDOM 30

/* Few runs may agree by chance, and make an unsteady part look steady. So with up to FEW_RUNS in
 * all, a change must also reach this p-value by the runs' spread alone. */
#define FEW_RUNS_CHANCE 0.035
#define FEW_RUNS 4

struct experiment {
    size_t runs[2];
    bool sampled[2];
    double freedom; /* of the spread between runs; INFINITY with one run a side */
    double t_95, steady_t_95;
    double dispersion; /* the sum of share_dispersion over the parts; the caller adds it up */
};

struct experiment experiment_start(const size_t runs[2], const bool sampled[2]);

static inline size_t experiment_size(const struct experiment *experiment)
{
    return experiment->runs[0] + experiment->runs[1];
}

static inline bool experiment_has_spread(const struct experiment *experiment)
{
    return experiment_size(experiment) > 2;
}

struct contrast {
    double values[2]; /* before and after */
    double delta, interval[2];
    double error, sampling_error; /* standard errors of `delta`; the first includes the second */
    double p_value;
    double sampling_p_value; /* as if runs differed only by sampling */
};

/* The mean of a series on one side. */
double series_mean(const struct experiment *experiment, const struct weight_sums *series, int side);

/* How many times the spread of a part's share exceeds what sampling explains, times that share. */
double share_dispersion(const struct experiment *experiment, const struct weight_sums *part,
                        const struct weight_sums *whole);

/* `whole` includes `part`. Runs in which it has no weight are left out. */
struct contrast contrast_shares(const struct experiment *experiment, const struct weight_sums *part,
                                const struct weight_sums *whole);

/* Compares the means of `part`. `whole` only shows how much a sample weighs. */
struct contrast contrast_costs(const struct experiment *experiment, const struct weight_sums *part,
                               const struct weight_sums *whole);

#endif
