/* The first line of a sample: "COMM PID/TID [CPU] TIME: PERIOD EVENT: REST". With `-F`, any of the
 * fields may be absent. */
#ifndef FORMATS_PERF_SCRIPT_HEADING_H
#define FORMATS_PERF_SCRIPT_HEADING_H

#include "base/lines.h"

enum {
    FIELD_COMM = 1 << 0,
    FIELD_TID = 1 << 1,
    FIELD_TIME = 1 << 2,
    FIELD_EVENT = 1 << 3,
    FIELD_PERIOD = 1 << 4
};

struct script_heading {
    unsigned fields; /* those that it has */
    struct text_piece comm, event;
    int64_t pid, tid, cpu, time_ns; /* each may be PROFIO_UNKNOWN */
    uint64_t period;
    struct text_piece rest;
    bool is_padded; /* false if runs of blanks may have been squeezed */
};

/* Any line gives a result. Its fields show how likely it is to be a heading. `lacks_events` says
 * that a word with a colon is part of the comm. */
struct script_heading script_heading_parse(struct text_piece line, bool lacks_events);

/* Returns the frame that stands in the line of a sample without a call chain; it may be empty. */
struct text_piece script_heading_frame(const struct script_heading *heading);

/* Returns the "ukp" of "cycles:ukp" or "cpu/cycles/ukp"; it may be empty. */
struct text_piece script_event_modifiers(struct text_piece event);

#endif
