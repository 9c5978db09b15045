/* The descriptions of tracepoints that perf copies from the kernel. Only sched_switch's is used. */
#ifndef FORMATS_PERF_TRACING_DATA_H
#define FORMATS_PERF_TRACING_DATA_H

#include "base/cursor.h"

struct trace_field {
    uint64_t offset, size; /* in a sample's RAW field; the size is 4 or 8 */
};

/* Both the places of the fields and the bits of a state differ between kernels. */
struct switch_layout {
    uint64_t id; /* the `config` of its events */
    struct trace_field previous, state, next;
    uint64_t stopped_states; /* a thread with none of these bits could have run on */
    uint64_t dead_states;
};

/* False if the data does not describe sched_switch, or is damaged ahead of that. */
bool perf_find_switch_layout(struct bytes data, struct switch_layout *layout);

#endif
