/* What `perf stat record` writes: the totals of each counter so far, in one or more rounds. */
#ifndef FORMATS_PERF_STAT_H
#define FORMATS_PERF_STAT_H

#include "formats/perf/events.h"

struct perf_round {
    uint64_t offset; /* of the record that ends it */
    uint64_t time;   /* from the start */
};

/* The state that assigns readings without an id to their events. perf writes those of a round event
 * by event. */
struct perf_stat_order {
    size_t next_event;   /* the first in the list that has had no reading yet in this round */
    int64_t cpu, thread; /* of the first reading of the event before that */
    size_t round;
};

struct perf_stat {
    VECTOR(struct perf_round) rounds;
    VECTOR(uint32_t) cpus; /* none if the counters follow tasks */
    struct cursor threads; /* the entries of the thread map */
    bool has_cpu_map;
    bool has_cpu_zero; /* in a reading */
    struct table totals;
    struct perf_stat_order scanned, translated;
    struct table siblings; /* the events that count one thing on different kinds of core */
    struct table running;  /* for how long those have run, by thread and round */
};

/* Reads a THREAD_MAP, CPU_MAP, STAT or STAT_ROUND record during the scan. */
bool perf_note_stat(struct perf *perf, struct perf_record *record);

/* Emits what a counter gained in a round. */
bool perf_translate_stat(struct perf *perf, const struct perf_record *record);

void perf_stat_free(struct perf_stat *stat);

#endif
