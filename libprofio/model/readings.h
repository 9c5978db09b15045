/* Adds up readings, and the samples of exact events, for each place where they were counted. */
#ifndef MODEL_READINGS_H
#define MODEL_READINGS_H

#include <profio/record.h>

#include "base/table.h"

enum {
    MAX_INTERVALS = 100000,
    MAX_POINTS = 2000000,
    FINEST_INTERVAL_NS = 1000
};

enum series_kind {
    SERIES_DELTAS,
    SERIES_LEVELS,
    SERIES_KERNEL_SAMPLES, /* these two sum the weights of a sampled event, for charts */
    SERIES_USER_SAMPLES
};

struct tally {
    uint64_t readings, passes, value;
    uint64_t hook_value;           /* which `value` leaves out */
    double estimate;               /* `value`, scaled up for the time that went uncounted */
    double counted_ns, covered_ns; /* the sums of the durations and of the spans */
    int64_t min, max;              /* of one pass, or PROFIO_UNKNOWN */
    bool approximate;
};

/* The key of a struct tally. */
struct series {
    uint32_t capture, event, context, kind;
    int64_t hw_thread;
    const char *region;  /* interned */
    const char *padding; /* on 32-bit hosts */
};

/* The key of the struct tally of one interval of a series. */
struct point {
    uint32_t series, interval;
};

/* A reading whose value is what it adds to the earlier ones. */
struct timed_reading {
    struct profio_reading reading; /* its region is interned */
    int64_t time_ns;
    uint32_t capture, event, context;
    uint32_t repeats;  /* how many further readings it stands for */
    bool adds_nothing; /* it is a total that only repeats the deltas before it */
};

/* The key of a number of readings. */
struct reading_origin {
    uint32_t event, context;
};

/* Zeroed, it is empty. Series, points and readings lie in the order of their captures. */
struct readings {
    uint64_t interval_ns; /* 0: keep no points */
    bool finds_interval;  /* it grows as the captures go on */
    struct table series, points;
    struct table counts;                /* empty with PROFIO_MERGE_TASKS */
    VECTOR(struct timed_reading) timed; /* empty without PROFIO_KEEP_READINGS */
};

/* False when memory runs out. */
bool readings_count(struct readings *readings, struct reading_origin origin, uint64_t count);

/* `path` is for messages. */
enum profio_status readings_add(struct readings *readings, const struct timed_reading *timed,
                                enum series_kind kind, const char *path,
                                struct profio_error *error);

void readings_finish(struct readings *readings);

/* False if the values add up to more than 2^63. */
bool tally_add(struct tally *sum, const struct tally *part);

static inline double tally_average(const struct tally *tally)
{
    return tally->passes ? (double)tally->value / (double)tally->passes : 0;
}

void readings_free(struct readings *readings);

#endif
