/* What a profile knows of its captures, and keeps when it is saved. */
#ifndef NAMED_RUNS_H
#define NAMED_RUNS_H

#include "base/vector.h"

/* The bytes that a capture was read from. */
struct capture_checksum {
    uint64_t size; /* 0 if it is not known */
    uint64_t crc;
};

/* Samples that show how busy a CPU or a thread was. Their weights include the idle ones. */
struct load {
    double samples, weight, idle_weight;
};

static inline void load_add(struct load *sum, struct load part)
{
    sum->samples += part.samples;
    sum->weight += part.weight;
    sum->idle_weight += part.idle_weight;
}

/* What the filters chose by. */
enum {
    FILTERED_BY_TASK = 1, /* or by CPU or tag */
    FILTERED_BY_TIME = 2,
    FILTERED_BY_MODE = 4,
    FILTERED_AT_ALL = 8 /* perhaps only by event or function */
};

/* A moment at which the target reported that it had dropped records. */
struct loss {
    int64_t time_ns, cpu, count; /* the last two may be PROFIO_UNKNOWN */
};

/* Half open. */
struct time_range {
    int64_t start, end;
};

/* The times that the filters keep of each capture. Zeroed, it keeps all. */
struct time_window {
    bool is_set;
    VECTOR(struct time_range) ranges; /* sorted, and apart */
};

#endif
