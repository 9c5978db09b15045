#include "tests/support/runs.h"

#include <math.h>

#include "tests/support/toy.h"

enum {
    SOFTWARE = 1,
    ENABLE_ON_EXEC = 1 << 12,
    THREAD_MAP = 73,
    START_NS = 5000000
};

void runs_write_kernel(void)
{
    toy_kernel("k", (const char *[]){"main",    "decode", "checksum", "emit",         "validate",
                                     "wrapper", "copy",   "do_idle",  "__do_softirq", "forward",
                                     "rule0",   "rule1",  "rule2",    "rule3",        "rule4",
                                     "rule5",   "rule6",  "rule7",    "rule8",        "rule9",
                                     NULL});
}

struct recording *run_start(enum watched watched)
{
    struct recording *run = recording_new();
    run->attrs[0].type = SOFTWARE;
    run->attrs[0].name = "cpu-clock";
    run->attrs[0].period = run->period = 1000000;
    run->attrs[0].flags = watched == A_COMMAND ? ENABLE_ON_EXEC : 0;
    if (watched != THE_SYSTEM)
        run->attrs[0].fields &= ~(uint64_t)S_CPU;
    record_words(run, THREAD_MAP, 0, WORDS(1, watched == THE_SYSTEM ? UINT64_MAX : run->tid, 0, 0));
    run->time = START_NS;
    return run;
}

void run_repeat(struct recording *run, double count, const int *functions)
{
    uint64_t chain[8] = {TO_KERNEL};
    size_t length = 1;
    for (; *functions != NO_MORE; functions++)
        chain[length++] = TOY(*functions);
    for (long i = lround(count); i > 0; i--)
        record_sample(run, IN_KERNEL, chain[1], chain, length);
}

void run_add_workload(struct recording *run, struct workload workload, double scale)
{
    run_samples(run, workload.decode * scale, DECODE, MAIN);
    run_samples(run, workload.checksum * scale, CHECKSUM, MAIN);
    run_samples(run, workload.emit * scale, EMIT, MAIN);
    for (int i = 0; i < 10; i++)
        run_samples(run, workload.each_rule * scale, RULE + i, VALIDATE, MAIN);
}

void run_save(struct recording *run, double seconds, const char *name)
{
    if (seconds > 0) {
        run->time = START_NS + (uint64_t)(seconds * NS_PER_SECOND);
        record_comm(run, "app", false);
    }
    struct blob bytes = recording_bytes(run);
    write_file(name, bytes.data, bytes.size);
}

void runs_save(const char *name, size_t count, struct workload workload, double scale)
{
    static const double drifts[] = {1, 0.97, 1.03, 0.98, 1.02};
    for (size_t i = 0; i < count; i++) {
        struct recording *run = run_start(A_COMMAND);
        run_add_workload(run, workload, scale * drifts[i]);
        run_save(run, 0, text("%s%zu", name, i + 1));
    }
}
