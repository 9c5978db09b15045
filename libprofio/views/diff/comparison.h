/* Whether the shares of many parts changed by more than noise. docs/commands.md explains the
 * method. */
#ifndef VIEWS_DIFF_COMPARISON_H
#define VIEWS_DIFF_COMPARISON_H

#include <stdbool.h>
#include <stddef.h>

#include "views/core/statistics.h"

/* The chance of any false alarm in a whole diff. It is half of the 5% that is promised, since the
 * tests are approximate. */
#define FALSE_ALARM_CHANCE 0.025

/* Shares that differ by less are equal. */
#define SHARE_ROUNDING 1e-12

/* The runs of one side. */
struct runs {
    bool sampled;
    size_t count;
    struct weight_sums sums;
    double squared_totals;       /* of each run's weight */
    double sizes, squared_sizes; /* a run's size is what it is worth in equal samples */
};

static inline struct runs runs_start(bool sampled)
{
    return (struct runs){.sampled = sampled};
}

/* One part of those. */
struct run_shares {
    struct weight_sums sums;
    double first, second; /* the sums of size * share and of size * share^2 */
};

struct contrast {
    struct run_shares sides[2]; /* before and after */

    double shares[2], delta, interval[2];
    double p_value;
    bool significant;
    bool
        is_inconclusive; /* more than sampling noise, but the runs are too few or differ too much */
};

/* A run must have some weight. A part that it lacks need not be added. */
void runs_add(struct runs *runs, struct weight_sums run);
void run_shares_add(struct run_shares *shares, const struct runs *runs, struct weight_sums part,
                    struct weight_sums run);

/* Fills in the results of `count` pointers to struct contrast, whose parts make up the whole. If
 * the sides are equal, the given chance bounds that of any significant result. */
void contrasts_judge(const struct runs sides[2], void *const *contrasts, size_t count,
                     double chance);

#endif
