/* What `perf stat record` writes: the totals of each counter so far, in one or more rounds. */
#ifndef FORMATS_PERF_STAT_H
#define FORMATS_PERF_STAT_H

#include "formats/perf/events.h"

struct perf_round {
    uint64_t offset; /* of the record that ends it */
    uint64_t time;   /* from the start */
};

struct perf_stat {
    VECTOR(struct perf_round) rounds;
    VECTOR(uint32_t) cpus; /* none if the counters follow tasks */
    struct cursor threads; /* the entries of the thread map */
    bool has_cpu_map;
    bool has_cpu_zero; /* in a reading */
    struct table totals;
};

/* For the scan: takes THREAD_MAP, CPU_MAP, STAT and STAT_ROUND. */
void perf_note_stat(struct perf *perf, struct perf_record *record);

/* Emits what a counter gained in a round. */
void perf_translate_stat(struct perf *perf, const struct perf_record *record);

void perf_stat_free(struct perf_stat *stat);

#endif
