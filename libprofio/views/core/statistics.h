#ifndef VIEWS_CORE_STATISTICS_H
#define VIEWS_CORE_STATISTICS_H

#define Z_95 1.959963984540054

/* Sums over a set of samples. */
struct weight_sums {
    double weights, squares;
};

static inline void weight_sums_add(struct weight_sums *sums, struct weight_sums part)
{
    sums->weights += part.weights;
    sums->squares += part.squares;
}

/* How many equal samples would give the share of `part` the same variance. `whole` has weight. */
double effective_samples(struct weight_sums part, struct weight_sums whole);

/* The 95% Wilson interval for a share of so many equal samples. */
void wilson_interval(double share, double samples, double interval[2]);

/* The same for the share of `part` in `whole`. */
void share_interval(struct weight_sums part, struct weight_sums whole, double interval[2]);

#endif
