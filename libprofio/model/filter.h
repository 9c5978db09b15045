/* Applies a filter. In all of these a NULL filter keeps everything. */
#ifndef MODEL_FILTER_H
#define MODEL_FILTER_H

#include <profio/profile.h>

#include "base/text_list.h"
#include "model/runs.h"
#include "model/time_filter.h"

bool filter_keeps_event(const struct profio_filter *filter, const char *name);

/* `tags` are as in struct profio_sample, and may be NULL. */
bool filter_keeps_tags(const struct profio_filter *filter, const char *tags);

/* Applies the keys of processes, threads and CPUs. A sample or reading, for which `measures` is
 * set, is left out if it lacks what a key asks for. Other records are tested by what they have. */
bool filter_keeps_task(const struct profio_filter *filter, const struct profio_thread *thread,
                       int64_t cpu, bool measures);

/* A reading has no mode, so it is left out by any. */
bool filter_keeps_mode(const struct profio_filter *filter, bool kernel);

const struct time_filter *filter_times(const struct profio_filter *filter);

/* Whether it chooses by process, thread, CPU or tag; by their names; by time; and by mode. */
bool filter_needs_tasks(const struct profio_filter *filter);
bool filter_needs_names(const struct profio_filter *filter);
bool filter_needs_times(const struct profio_filter *filter);
bool filter_needs_modes(const struct profio_filter *filter);

/* The same as FILTERED_ flags. */
unsigned filter_kinds(const struct profio_filter *filter);

/* Fails if it names an event that the profile does not have. */
enum profio_status filter_check_events(const struct profio_filter *filter,
                                       const struct profio_profile *profile,
                                       struct profio_error *error);

/* These two return false when memory runs out. */

/* Adds what it was given, as "KEY=VALUE". */
bool filter_describe(const struct profio_filter *filter, struct text_list *list,
                     struct arena *arena);

/* Warns of a process's name that only a thread has, and of a thread's name that none has. The keys
 * of `threads` are struct profio_thread. */
bool filter_warn_of_names(const struct profio_filter *filter, const struct table *threads,
                          struct warnings *warnings);

#endif
