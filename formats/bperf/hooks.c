/* The stretch between two entries holds the end of one hook and the start of the next, so one hook
 * in all. The measured cost is an average: it may be a fraction of a tick or of a cache miss, and a
 * stretch may show less than that. The remainder is carried over to the function's next stretches,
 * so that rounding errors do not add up. */
#include "formats/bperf/hooks.h"

#include <stdio.h>

enum {
    MAX_HOOKS_CARRIED = 256
};

void bperf_hooks_read(struct bperf_hooks *hooks, const struct chunk *info, uint64_t clock_hz)
{
    int64_t measured = chunk_count(info, "hooks_measured");
    for (unsigned cost = 0; measured > 0 && cost < BPERF_MAX_COSTS; cost++) {
        char key[32] = "hook_ticks";
        if (cost > 0)
            snprintf(key, sizeof key, "hook_counter%u", cost - 1);
        int64_t sum = chunk_count(info, key);
        hooks->is_measured[cost] = sum >= 0;
        hooks->is_any_measured |= sum >= 0;
        hooks->costs[cost] = sum > 0 ? (double)sum / (double)measured : 0;
    }
    if (clock_hz)
        hooks->costs[0] *= (double)NS_PER_SECOND / (double)clock_hz;
}

bool bperf_hooks_divide(struct bperf_hooks *hooks, uint64_t function, const uint64_t *weights,
                        unsigned count, uint64_t *parts)
{
    double *carried =
        table_get(&hooks->carried, &function, sizeof function, sizeof hooks->costs, NULL);
    for (unsigned i = 0; carried && i < count; i++) {
        double carry = carried[i] + hooks->costs[i];
        parts[i] = carry < (double)weights[i] ? MIN_OF((uint64_t)carry, weights[i]) : weights[i];
        carried[i] = MIN_OF(carry - (double)parts[i], 1 + MAX_HOOKS_CARRIED * hooks->costs[i]);
    }
    return carried != NULL;
}
