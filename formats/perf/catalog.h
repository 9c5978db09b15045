/* What an event is called and what it measures. */
#ifndef FORMATS_PERF_CATALOG_H
#define FORMATS_PERF_CATALOG_H

#include "base/details.h"
#include "formats/core/perf_events.h"
#include "formats/perf/events.h"

/* The result's name is NULL when memory runs out. Its details are stored in `details`. */
struct profio_event perf_describe_event(const struct perf_event *event, struct arena *arena,
                                        struct detail_list *details);

/* Whether it is duration_time, user_time or system_time, which perf measures itself. */
bool perf_is_tool_time(const struct perf_event *event);

/* A hybrid processor has a PMU for each kind of core, and perf opens an event once for each. */
bool perf_has_several_core_kinds(const struct perf_events *events);

/* Whether its attributes or its name tie it to one kind. */
bool perf_states_core_kind(const struct perf_event *event);

/* On a hybrid processor, returns the type of the event's PMU, or 0 if it is not a hardware event.
 */
uint32_t perf_core_kind(const struct perf_event *event);

/* For an event that states its kind of core, makes a key that is equal for the same event on the
 * other kinds. */
void perf_key_across_cores(const struct perf_event *event, char key[LONGEST_BARE_NAME]);

/* Whether it was set to sample each occurrence. */
bool perf_has_period_one(const struct perf_event *event);

#endif
