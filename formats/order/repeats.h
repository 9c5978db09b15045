#ifndef FORMATS_ORDER_REPEATS_H
#define FORMATS_ORDER_REPEATS_H

#include <stdint.h>

/* What the samples that one record stands for add up to. Both sums of weights are 0 if each weighs
 * what that record does. */
struct repeats {
    uint64_t count, weight;
    double squared_weights;
};

#endif
