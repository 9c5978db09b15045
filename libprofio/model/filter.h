/* Applies a filter. In all of these a NULL filter keeps everything. */
#ifndef MODEL_FILTER_H
#define MODEL_FILTER_H

#include <profio/profile.h>

#include "model/runs.h"

bool filter_keeps_event(const struct profio_filter *filter, const char *name);
bool filter_keeps_time(const struct profio_filter *filter, int64_t time_ns);

/* `tags` are as in struct named_task, and may be NULL. */
bool filter_keeps_tags(const struct profio_filter *filter, const char *tags);

/* Fills an empty window with the times of `outer` that it keeps. False when memory runs out. */
bool filter_narrow_window(const struct profio_filter *filter, const struct time_window *outer,
                          struct time_window *window);

/* Applies every key but "event" and "tag". A sample or reading that lacks what a key asks for is
 * left out; other records are tested only by what they have. */
bool filter_keeps(const struct profio_filter *filter, const struct profio_record *record,
                  const char *comm);

/* Whether it chooses by process, thread, CPU or tag; by time; and by mode. */
bool filter_needs_tasks(const struct profio_filter *filter);
bool filter_needs_times(const struct profio_filter *filter);
bool filter_needs_modes(const struct profio_filter *filter);

/* The same as FILTERED_ flags. */
unsigned filter_kinds(const struct profio_filter *filter);

/* Fails if it has no times. `purpose` is for the message, after "cannot". */
enum profio_status capture_check_timed(const struct profio_capture *capture, const char *purpose,
                                       struct profio_error *error);

/* Fails if the filter asks for times and the capture has none. */
enum profio_status filter_check_capture(const struct profio_filter *filter,
                                        const struct profio_capture *capture,
                                        struct profio_error *error);

/* Fails if it names an event that the profile does not have. */
enum profio_status filter_check_events(const struct profio_filter *filter,
                                       const struct profio_profile *profile,
                                       struct profio_error *error);

#endif
