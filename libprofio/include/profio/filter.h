/* Selects samples and readings. */
#ifndef PROFIO_FILTER_H
#define PROFIO_FILTER_H

#include <profio/common.h>

struct profio_filter;

/* A new filter keeps everything. */
PROFIO_API enum profio_status profio_filter_create(struct profio_filter **filter,
                                                   struct profio_error *error);

/* Keys "event", "pid", "tid", "comm", "thread", "cpu" and "tag" take a comma list, which a leading
 * '!' negates. A list of numbers may hold ranges such as "0-3", a thread's name may hold '*', and a
 * tag is "KEY=VALUE". "mode" takes "kernel" or "user". A second value for one key extends the
 * first.
 *
 * "time" takes a comma list of "A..B", without B itself, in seconds or with a unit such as "ms";
 * either end may be left out. Times count from the start. They are on the capture's own clock in
 * "@A..B" and "[A]..[B]", or if they lie past the capture's end and fit that clock. */
PROFIO_API enum profio_status profio_filter_add(struct profio_filter *filter, const char *key,
                                                const char *value, struct profio_error *error);

PROFIO_API void profio_filter_free(struct profio_filter *filter);

#endif
