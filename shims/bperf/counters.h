/* The counters of the core that the build names with -DBSHIM_BMIPS3300, -DBSHIM_BMIPS4380,
 * -DBSHIM_BMIPS5000, -DBSHIM_MIPS5K or -DBSHIM_MIPS34K. With none of them it is the clock.
 * -DBSHIM_PRIVILEGED is for code that runs in kernel mode, as under an RTOS. */
#ifndef BSHIM_COUNTERS_H
#define BSHIM_COUNTERS_H

#include "../common/system.h"
#include "bshim.h"

/* For whatever a hook runs, in case the shim is built with -finstrument-functions too. */
#define UNTRACED __attribute__((no_instrument_function))

#if defined(BSHIM_BMIPS3300)
#define CORE_NAME "bmips3300"
#define CORE_COUNTERS 4
#elif defined(BSHIM_BMIPS4380)
#define CORE_NAME "bmips4380"
#define CORE_COUNTERS 4
#elif defined(BSHIM_BMIPS5000)
#define CORE_NAME "bmips5000"
#define CORE_COUNTERS 5
#elif defined(BSHIM_MIPS5K)
#define CORE_NAME "mips5k"
#define CORE_COUNTERS 2
#elif defined(BSHIM_MIPS34K)
#define CORE_NAME "mips34k"
#define CORE_COUNTERS 2
#else
#define CORE_NAME "clock"
#define CORE_COUNTERS 0
#endif

#define CORE_IS_CLOCK (CORE_COUNTERS == 0)

#if defined(BSHIM_BMIPS5000) && !defined(BSHIM_PRIVILEGED)
#define CORE_NEEDS_DRIVER 1 /* to set its mode */
#else
#define CORE_NEEDS_DRIVER 0
#endif

struct snapshot {
    uint32_t counters[CORE_IS_CLOCK ? 1 : CORE_COUNTERS];
};

/* Sets the mode and zeroes the counters. */
int bshim_counters_start(const char *mode, const struct bshim_options *options);

/* Also gives the time: 32 bits of a core's ticks, or 64 of the clock's nanoseconds. */
UNTRACED uint64_t bshim_counters_read(struct snapshot *snapshot);

#endif
