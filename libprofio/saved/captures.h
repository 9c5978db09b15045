/* The CAPT chunk has each capture with its events, stacks and readings. The TIME chunk has their
 * single samples. */
#ifndef SAVED_CAPTURES_H
#define SAVED_CAPTURES_H

#include "named/records.h"
#include "saved/codec.h"

struct saved_event {
    struct profio_event event;
    int64_t lost;
};

/* The samples of a capture that differ only in their times and weights. */
struct sample_group {
    const struct named_task *task;
    int64_t cpu;
    uint32_t event;
    uint8_t ending, marks;
    bool kernel;
    bool has_equal_weights;
    uint64_t count, weight; /* the second includes `hook_weight` */
    uint64_t hook_weight;   /* 0 unless the count is 1 */
    double squared_weights;
    size_t first_frame, depth; /* in the capture's `frames` */
};

struct saved_reading {
    struct profio_reading reading; /* its value is what it adds to the earlier ones */
    const struct named_task *task;
    int64_t cpu, time_ns;
    uint32_t event;
    bool adds_nothing;
};

/* Zeroed, it is empty. */
struct whole_capture {
    struct profio_capture capture;
    struct saved_capture saved;
    bool has_single_samples; /* in the TIME chunk */
    VECTOR(struct saved_event) events;
    VECTOR(struct saved_run) runs;
    VECTOR(struct sample_group) groups;
    VECTOR(uint64_t) frames; /* indexes into the tables' locations; each chain innermost first */
    VECTOR(struct saved_reading) readings;
};

/* It reads into an empty capture. */
void code_capture(struct codec *codec, struct whole_capture *capture);

/* Leaves it empty. */
void whole_capture_free(struct whole_capture *capture);

struct single_sample {
    size_t group;
    int64_t time_ns;
    uint64_t weight;
};

/* A capture has one for each that its groups count. `previous` starts zeroed for each capture. */
struct single_sample code_single_sample(struct codec *codec, const struct whole_capture *capture,
                                        struct single_sample sample,
                                        struct single_sample *previous);

#endif
