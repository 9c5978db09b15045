/* The fields behind a sample's call chain, which say more about its callers. */
#ifndef FORMATS_PERF_USER_STATE_H
#define FORMATS_PERF_USER_STATE_H

#include "formats/perf/events.h"

/* What is not there, or does not fit the record, is empty. */
struct perf_user_fields {
    struct bytes calls; /* branch records that are a call stack, innermost first */
    const uint8_t *registers;
    unsigned word_size;
    struct bytes stack;
    size_t end; /* of the calls and the registers, in the record's body */
};

static inline bool perf_records_calls(const struct perf_event *event)
{
    return event->sample_type & HAS_BRANCH_STACK && event->branch_type & BRANCHES_ARE_CALL_STACK;
}

static inline bool perf_has_user_fields(const struct perf_event *event)
{
    return event->sample_type & (HAS_BRANCH_STACK | HAS_REGS_USER | HAS_STACK_USER) &&
           (event->sample_type & HAS_STACK_USER || perf_records_calls(event) ||
            (event->sample_type & HAS_REGS_USER && event->sample_type & HAS_CALLCHAIN));
}

struct perf_user_fields perf_read_user_fields(struct cursor body, const struct perf_event *event,
                                              size_t chain_end);

/* Completes a sample whose chain is in the reader's `pcs`. */
void perf_add_user_fields(struct perf *perf, const struct perf_event *event,
                          const struct perf_user_fields *fields, struct profio_sample *sample);

#endif
