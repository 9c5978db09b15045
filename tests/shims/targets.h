/* Builds the shims for MIPS and runs them under qemu-user. Each skips the test without those. */
#ifndef TESTS_SHIMS_TARGETS_H
#define TESTS_SHIMS_TARGETS_H

#include "tests/support/blob.h"

#define SIM "tests/shims/sim"
#define SIMULATED "-include " SIM "/devices.h "
#define SHIM_COMMON "shims/common/command.c shims/common/container.c"
#define BSHIM "shims/bperf/*.c shims/common/container.c"

/* The cross compiler, with warnings as errors. */
const char *target_cc(bool big_endian);

/* Builds $T/name, and gives the command that runs it. */
const char *target_build(bool big_endian, const char *name, const char *arguments);

#endif
