/* A model of the counters of the core that the build names. */
#ifndef TESTS_SIM_BPERF_CORE_H
#define TESTS_SIM_BPERF_CORE_H

#include <stdint.h>

/* Counter i counts (i + 1) * units events, and the time goes on by 4 * units ticks. */
void core_spend(uint32_t units);

/* As a kernel driver would. */
void core_write_config(unsigned select, uint32_t value);

/* With commas between them. */
void core_print_config(void);

#endif
