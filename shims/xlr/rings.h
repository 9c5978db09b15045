/* Sets up and drains the sample rings of an XLR's cores. Each function reports its own failures. */
#ifndef SHIMS_XLR_RINGS_H
#define SHIMS_XLR_RINGS_H

#include "kernel.h"

enum {
    CORES = 8,
    THREADS = 4,
    RING_SLOTS = 32,
    TIMER_HZ = 66000000,
    TICKS_IN_A_UNIT = 1024 /* of the interval */
};

/* The start of a core's area, as the kernel lays it out. */
struct core_settings {
    uint16_t magic, generation, flags, credit_rounds;
    uint32_t unused, credit_mask;
    uint64_t events[THREADS];
};

struct ring {
    bool is_used;
    int32_t head, settled; /* the last slot that was read, and the last that may be */
    uint32_t first_overflows, overflows;
};

struct rings {
    unsigned core_mask;
    uint32_t interval;
    struct core_settings settings;
    struct ring cores[CORES];
};

/* Returns rings that are not started. The first three fields may be changed until they are. */
static inline struct rings rings_of(unsigned core_mask, uint32_t interval,
                                    struct core_settings settings)
{
    return (struct rings){.core_mask = core_mask, .interval = interval, .settings = settings};
}

/* How long to sleep between two drains. */
unsigned rings_poll_ms(const struct rings *rings);

bool rings_start(struct rings *rings);
bool rings_drain(struct rings *rings, struct pfc_file *file);

/* Stops the sampling. With a `file`, it then drains what is left. */
bool rings_stop(struct rings *rings, struct pfc_file *file);

#endif
