/* Seeded random numbers for simulations. */
#ifndef TESTS_SIMULATION_H
#define TESTS_SIMULATION_H

#include <math.h>

#include "tests/support/support.h"

/* Simulations take long there, and the tests of the commands run the same code. */
static inline void skip_if_sanitized(void)
{
#ifdef HAS_ASAN
    skip("a simulation runs only without the sanitizers");
#endif
}

static inline double draw_uniform(uint64_t *seed)
{
    return (draw(seed, 1u << 30) + 0.5) / (1u << 30);
}

static inline double draw_normal(uint64_t *seed)
{
    double radius = sqrt(-2 * log(draw_uniform(seed)));
    return radius * cos(6.283185307179586 * draw_uniform(seed));
}

/* Exact where the mean is small, and from the normal curve where that fits. */
static inline unsigned draw_poisson(uint64_t *seed, double mean)
{
    if (mean > 25)
        return (unsigned)fmax(round(mean + sqrt(mean) * draw_normal(seed)), 0);
    unsigned count = 0;
    for (double left = exp(mean); (left *= draw_uniform(seed)) > 1;)
        count++;
    return count;
}

#endif
