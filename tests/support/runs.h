/* Recordings of a made-up workload, for diffs and trends. Its functions lie in a kernel, which
 * runs_write_kernel lists as $T/k. A sample stands for a millisecond. */
#ifndef TESTS_RUNS_H
#define TESTS_RUNS_H

#include "tests/support/perf_builder.h"

enum workload_function {
    MAIN,
    DECODE,
    CHECKSUM,
    EMIT,
    VALIDATE,
    WRAPPER,
    COPY,
    DO_IDLE,
    SOFTIRQ,
    FORWARD,
    RULE, /* the first of ten */
    NO_MORE = -1
};

enum watched {
    A_COMMAND,
    A_PROCESS,
    THE_SYSTEM
};

/* In samples. main calls all but the rules, which validate calls. */
struct workload {
    double decode, checksum, emit, each_rule;
};

#define USUAL_WORKLOAD ((struct workload){1200, 200, 200, 40})

void runs_write_kernel(void);

/* It samples cpu-clock. */
struct recording *run_start(enum watched watched);

/* Adds one chain of functions, innermost first, several times. */
void run_repeat(struct recording *run, double count, const int *functions);
#define CHAIN(...) ((const int[]){__VA_ARGS__, NO_MORE})
#define run_samples(run, count, ...) run_repeat(run, count, CHAIN(__VA_ARGS__))

void run_add_workload(struct recording *run, struct workload workload, double scale);

/* Makes it last for so many seconds from its first record, unless that is 0, and writes $T/name. */
void run_save(struct recording *run, double seconds, const char *name);

/* Writes NAME1, NAME2 and so on: runs of a command, which drift by a few percent. */
void runs_save(const char *name, size_t count, struct workload workload, double scale);

#endif
