/* What each capture watched, and for how long. Comparisons need that to turn weights into costs. */
#ifndef MODEL_RUNS_H
#define MODEL_RUNS_H

#include <profio/record.h>

#include "base/table.h"

/* What one capture recorded of one event. Its counts ignore the filter. */
struct event_run {
    uint64_t read; /* in samples */
    double lost;   /* the same, with its part of what the capture lost of no one event */
    bool is_quiet; /* it has no samples, lost none, and other events of the capture have some */
    int64_t first_sample_ns; /* INT64_MAX if it has none */
    /* As in the capture's own struct profio_event. */
    enum profio_scope scope;
    uint64_t busy_rate, frequency_hz;
    bool weights_include_lost;
};

/* The key of a struct event_run. */
struct run_key {
    uint32_t capture, event;
};

/* Where samples of a run were taken. This is the key of a struct load. */
struct load_key {
    struct run_key run;
    int64_t cpu, tid;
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

/* Half open. */
struct time_range {
    int64_t start, end;
};

/* The times that the filters keep of each capture. Zeroed, it keeps all. */
struct time_window {
    bool is_set;
    VECTOR(struct time_range) ranges; /* sorted, and apart */
};

bool windows_are_equal(const struct time_window *a, const struct time_window *b);

/* Whether it is the task that the kernel runs when there is nothing to do. `comm` may be NULL. */
bool task_is_idle(const struct profio_capture *capture, int64_t pid, const char *comm);

#endif
