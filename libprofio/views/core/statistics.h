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

/* What rounding leaves of a sum that is removed whole becomes 0. */
static inline void weight_sums_remove(struct weight_sums *sums, struct weight_sums part)
{
    const double rounding = 1e-9;
    if (part.weights >= sums->weights * (1 - rounding) || part.squares >= sums->squares)
        *sums = (struct weight_sums){0};
    else
        weight_sums_add(sums, (struct weight_sums){-part.weights, -part.squares});
}

static inline struct weight_sums weight_sums_scale(struct weight_sums sums, double factor)
{
    return (struct weight_sums){sums.weights * factor, sums.squares * factor * factor};
}

static inline double weight_of_a_sample(struct weight_sums sums)
{
    return sums.weights > 0 ? sums.squares / sums.weights : 0;
}

/* How many equal samples would give the share of `part` the same variance. `whole` has weight. */
double effective_samples(struct weight_sums part, struct weight_sums whole);

/* The 95% Wilson interval for a share of so many equal samples. */
void wilson_interval(double share, double samples, double interval[2]);

/* The same for the share of `part` in `whole`. */
void share_interval(struct weight_sums part, struct weight_sums whole, double interval[2]);

#endif
