/* Turns sample types into events, and finds how many real samples lie behind each value. */
#ifndef FORMATS_PPROF_EVENTS_H
#define FORMATS_PPROF_EVENTS_H

#include "formats/pprof/sample.h"

enum pprof_counting {
    COUNT_UNKNOWN,   /* each of the file's samples counts as 1 */
    COUNT_IN_COLUMN, /* `count_column` has it, and may be the weight's own column */
    COUNT_BY_PERIOD, /* the weight is a multiple of the period */
    COUNT_BY_HEAP    /* `count_column` has bytes that were scaled up from a heap's samples */
};

struct pprof_event {
    struct text_piece name, unit;
    size_t column, count_column;
    enum pprof_counting counting;
    uint64_t period;  /* the file's, while it holds for this event's samples; or 0 */
    bool is_weighted; /* some weight differs from its count */
    bool is_traced;   /* the counts are those of a trace, and say nothing of noise */
    struct profio_event *defined;
};

struct pprof_events {
    VECTOR(struct pprof_event) list; /* that of the default sample type comes first */
    uint64_t heap_rate;              /* the mean number of bytes between two samples, or 0 */
};

/* Makes the events that the names of the sample types suggest. */
enum profio_status pprof_plan_events(struct pprof_events *events, const struct pprof_file *file,
                                     struct profio_error *error);

/* Withdraws whatever a sample contradicts. Every sample must pass through it. */
void pprof_check_events(struct pprof_events *events, const struct pprof_sample *sample);

enum profio_status pprof_emit_events(struct pprof_events *events, struct source *source,
                                     struct profio_error *error);

/* Returns 0 if the sample has nothing of the event. */
uint64_t pprof_count_samples(const struct pprof_events *events, const struct pprof_event *event,
                             const struct pprof_sample *sample);

/* Whether each stack starts at an interrupted instruction, and not in a call of the profiler. */
bool pprof_events_interrupt(const struct pprof_events *events);

#endif
