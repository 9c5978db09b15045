#ifndef VIEWS_STATISTICS_H
#define VIEWS_STATISTICS_H

#define Z_95 1.959963984540054

/* Sums over a set of samples. */
struct weight_sums {
    double weights, squares;
};

/* The 95% Wilson interval for the share of `part` in `whole`. Samples of unequal weight count as
 * the number of equal ones that would give the same variance. */
void share_interval(struct weight_sums part, struct weight_sums whole, double interval[2]);

#endif
