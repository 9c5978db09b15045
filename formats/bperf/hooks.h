/* Divides each stretch of a trace into the program's part and that of the hook, whose cost the shim
 * has measured. */
#ifndef FORMATS_BPERF_HOOKS_H
#define FORMATS_BPERF_HOOKS_H

#include "formats/bperf/catalog.h"

enum {
    BPERF_MAX_COSTS = 1 + BPERF_MAX_COUNTERS /* the time, and then the counters */
};

/* A zeroed struct means that nothing was measured. */
struct bperf_hooks {
    bool is_measured[BPERF_MAX_COSTS], is_any_measured;
    double costs[BPERF_MAX_COSTS]; /* of one hook, in the units of the weights */
    struct table carried;          /* for each function, the hook cost that is not yet subtracted */
};

/* `clock_hz` is 0 if times stay in ticks. */
void bperf_hooks_read(struct bperf_hooks *hooks, const struct chunk *info, uint64_t clock_hz);

/* Sets `parts` to the hook's part of each of `count` weights, of a stretch in that function. False
 * when memory runs out. */
bool bperf_hooks_divide(struct bperf_hooks *hooks, uint64_t function, const uint64_t *weights,
                        unsigned count, uint64_t *parts);

#endif
