/* What an event is called and what it measures. */
#ifndef FORMATS_PERF_CATALOG_H
#define FORMATS_PERF_CATALOG_H

#include "base/details.h"
#include "formats/perf/events.h"

/* Its name is NULL when memory runs out. `details` holds the result's. */
struct profio_event perf_describe_event(const struct perf_event *event, struct arena *arena,
                                        struct detail_list *details);

#endif
