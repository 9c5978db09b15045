/* Derives the event off-cpu from the context switches. docs/time.md has the rules. */
#ifndef FORMATS_PERF_WAITS_H
#define FORMATS_PERF_WAITS_H

#include "formats/perf/switches.h"

struct perf_wait {
    uint64_t offset; /* of the record at which it begins */
    uint64_t ns;
    size_t stack_offset; /* of the sample that has its stack, or 0 */
    enum stop_cause cause;
    bool may_go_on; /* for an unknown time past the last record */
};

struct perf_waits {
    VECTOR(struct perf_wait) list;      /* by offset */
    const struct profio_event *defined; /* NULL if the recording shows no waits */
};

/* Pairs the switches, and emits the event and its warnings. Call it after the other events. */
enum profio_status perf_derive_waits(struct perf *perf, enum profio_scope scope,
                                     struct profio_error *error);

/* Emits the wait that begins at a switch record or a sample, if there is one. */
bool perf_translate_wait(struct perf *perf, const struct perf_record *record,
                         const struct perf_origin *origin);

#endif
