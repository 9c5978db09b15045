/* Selects samples and readings. */
#ifndef PROFIO_FILTER_H
#define PROFIO_FILTER_H

#include <profio/common.h>

struct profio_filter;

/* A new filter keeps everything. */
PROFIO_API enum profio_status profio_filter_create(struct profio_filter **filter,
                                                   struct profio_error *error);

/* Keys "event", "pid", "tid", "comm" and "cpu" take a comma list, which a leading '!' negates;
 * a second list for one key extends the first. "mode" takes "kernel" or "user". "time" takes
 * "A..B" in seconds from the start, without B itself; either end may be left out. */
PROFIO_API enum profio_status profio_filter_add(struct profio_filter *filter, const char *key,
                                                const char *value, struct profio_error *error);

PROFIO_API void profio_filter_free(struct profio_filter *filter);

#endif
