#include "tests/support/support.h"
#include "views/core/statistics.h"

/* Successes, trials, and the roots of (p - successes / trials)^2 = 1.96^2 p (1 - p) / trials. */
Test(statistics, equal_weights_give_the_wilson_interval)
{
    const double cases[][4] = {{81, 263, 0.2553, 0.3662},
                               {15, 148, 0.0624, 0.1605},
                               {0, 20, 0, 0.1611},
                               {1, 29, 0.0061, 0.1718},
                               {20, 20, 0.8389, 1}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const double *c = cases[i];
        double interval[2];
        share_interval((struct weight_sums){c[0] * 7, c[0] * 49},
                       (struct weight_sums){c[1] * 7, c[1] * 49}, interval);
        cr_expect_float_eq(interval[0], c[2], 0.00005);
        cr_expect_float_eq(interval[1], c[3], 0.00005);
    }
}

Test(statistics, with_unequal_weights_the_interval_still_covers_95_percent)
{
    uint64_t seed = 6;
    int covered = 0;
    for (int trial = 0; trial < 2000; trial++) {
        struct weight_sums part = {0, 0}, whole = {0, 0};
        for (int i = 0; i < 1000; i++) {
            double weight = draw(&seed, 10) == 0 ? 20 : 1, inside = draw(&seed, 4) == 0;
            whole = (struct weight_sums){whole.weights + weight, whole.squares + weight * weight};
            part = (struct weight_sums){part.weights + inside * weight,
                                        part.squares + inside * weight * weight};
        }
        double interval[2];
        share_interval(part, whole, interval);
        covered += interval[0] <= 0.25 && 0.25 <= interval[1];
    }
    cr_expect(covered >= 1860 && covered <= 1940, "%d of 2000", covered);
}
