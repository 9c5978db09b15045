/* The times that a filter chooses, from a capture's start or on the capture's own clock. */
#ifndef MODEL_TIME_FILTER_H
#define MODEL_TIME_FILTER_H

#include <profio/record.h>

#include "base/warnings.h"
#include "model/windows.h"

struct chosen_times {
    struct time_range range; /* as it was given */
    bool has_start;
    bool is_on_clock; /* the user says so; otherwise each capture decides */
};

/* Zeroed, it keeps all times. */
struct time_filter {
    VECTOR(struct chosen_times) list;
};

/* `list` is as profio_filter_add describes it. */
enum profio_status time_filter_add(struct time_filter *filter, const char *list,
                                   struct profio_error *error);

/* Fails if the capture lacks the times or the clock. */
enum profio_status time_filter_check(const struct time_filter *filter,
                                     const struct profio_capture *capture,
                                     struct profio_error *error);

/* Fills an empty window with the times of `outer` that the filter keeps. `warnings` may be NULL.
 * False when memory runs out. */
bool time_filter_narrow(const struct time_filter *filter, const struct profio_capture *capture,
                        const struct time_window *outer, struct time_window *window,
                        struct warnings *warnings);

/* Fails if it has no times. `purpose` is for the message, after "cannot". */
enum profio_status capture_check_timed(const struct profio_capture *capture, const char *purpose,
                                       struct profio_error *error);

/* What the capture's own clock read at its start, or PROFIO_UNKNOWN. */
int64_t capture_clock_zero(const struct profio_capture *capture);

#endif
