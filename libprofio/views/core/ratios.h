/* Figures that are derived from several events: instructions per cycle, miss ratios, and misses per
 * thousand instructions. */
#ifndef VIEWS_CORE_RATIOS_H
#define VIEWS_CORE_RATIOS_H

#include <profio/record.h>

enum {
    PART_COUNT = 9,
    MEASURE_COUNT = 2 + 3 * PART_COUNT,
    RATIO_COUNT = 1 + 2 * PART_COUNT,
    NO_MEASURE = -1
};

/* What was counted of each measure, over the same time and code. Zeroed, it has none. */
struct amounts {
    bool has[MEASURE_COUNT];
    double values[MEASURE_COUNT];
    double variances[MEASURE_COUNT]; /* from sampling; 0 for exact counts */
};

/* The two sides of a ratio. Those of different cores or modes add up. */
struct fraction {
    double above, below;
    double above_variance, below_variance, covariance;
};

/* An index into struct amounts, or NO_MEASURE. */
int measure_of(const struct profio_event *event);

void amounts_add(struct amounts *amounts, const struct profio_event *event, double value,
                 double variance);

/* Whether the ratio's measures are all there. */
bool ratio_is_possible(size_t ratio, const struct amounts *amounts);

/* Adds to `sum` if that is so. */
bool ratio_add(size_t ratio, const struct amounts *amounts, struct fraction *sum);

/* False if the fraction has no value, or one that cannot be. */
bool ratio_value(size_t ratio, struct fraction fraction, double *value);

/* The 95% interval. False if the samples are too few to give one. */
bool ratio_interval(size_t ratio, struct fraction fraction, double interval[2]);

const char *ratio_name(size_t ratio);
const char *ratio_title(size_t ratio);
bool ratio_is_share(size_t ratio);

#endif
