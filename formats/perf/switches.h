/* Collects the moments at which threads stopped and started to run, during the scan. */
#ifndef FORMATS_PERF_SWITCHES_H
#define FORMATS_PERF_SWITCHES_H

#include "formats/order/merge.h"
#include "formats/perf/events.h"
#include "formats/perf/tracing_data.h"

struct perf_sample;

enum switch_kind {
    SWITCH_OUT, /* these two are the records of --switch-events */
    SWITCH_IN,
    SWITCH_TRACED,  /* a sample of sched_switch */
    SWITCH_COUNTED, /* a sample of context-switches */
    SWITCH_BIRTH,
    SWITCH_EXIT
};

enum stop_cause {
    STOP_UNKNOWN,
    STOP_BLOCKED,
    STOP_PREEMPTED,
    STOP_DEAD
};

struct perf_switch {
    struct merge_key key;
    uint32_t tid;
    /* Of sched_switch. They differ from `tid` if perf ran in a namespace of its own. */
    uint32_t previous, next;
    unsigned event : 16;          /* the index of a sample's */
    unsigned kind : 4, cause : 4; /* an enum switch_kind, and an enum stop_cause */
    bool is_first_on_cpu : 1;     /* of the records, or of the samples of its event */
};

struct perf_switches {
    struct switch_layout layout;
    VECTOR(struct perf_switch) list;
    struct table seen_cpus;
    bool has_records, has_preemptions; /* of --switch-events */
};

/* Marks the events of sched_switch, if the data describes it. */
void perf_read_tracing_data(struct perf *perf, struct bytes data);

bool perf_note_switch_record(struct perf *perf, const struct perf_record *record,
                             const struct perf_origin *origin);

/* For a sample of an event that has `marks_switches`. It takes copies, so that the scan's own can
 * stay in registers. */
bool perf_note_switch_sample(struct perf *perf, struct perf_record record,
                             struct perf_sample sample);

/* Call after the scan. Adds the births and exits of threads, and sorts the list by time. */
bool perf_complete_switches(struct perf *perf);

#endif
