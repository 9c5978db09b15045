#ifndef FORMATS_ORDER_REPEATS_H
#define FORMATS_ORDER_REPEATS_H

#include <stdint.h>

/* The totals of the identical samples that one record stands for. Both sums of weights are 0 if
 * each sample has the weight of that record. */
struct repeats {
    uint64_t count, weight;
    double squared_weights;
};

/* What else may be grouped, where the samples of sampled events are. */
enum further_groups {
    GROUP_COUNTS = 1,  /* the samples of exact events */
    GROUP_READINGS = 2 /* those of one event and place; `count` is their number */
};

#endif
