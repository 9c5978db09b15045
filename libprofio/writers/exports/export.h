/* What the exports share. */
#ifndef WRITERS_EXPORTS_EXPORT_H
#define WRITERS_EXPORTS_EXPORT_H

#include "base/error.h"
#include "views/core/cost.h"
#include "views/core/keys.h"
#include "writers/core/writer.h"

/* The keys of the rows, for a format with PROFIO_TAKES_BY. */
enum profio_status export_row_keys(const struct profio_export_options *options, struct keys *keys,
                                   struct profio_error *error);

/* Those of the frames for tasks, for one with PROFIO_TAKES_TASKS. There may be none. */
enum profio_status export_task_keys(const struct profio_export_options *options, struct keys *keys,
                                    struct profio_error *error);

/* For a format that holds one event. It warns of those that it leaves out. `event` gets NULL if
 * there are no samples. */
enum profio_status export_one_event(const struct export_job *job,
                                    const struct profile_event **event);

/* For a format that gives each of its `rows` a column for each event, though most hold 0. `nouns`
 * says what the rows are. */
enum profio_status export_check_columns(const struct export_job *job, size_t rows,
                                        const char *nouns);

/* The default event is the first that measures a cost, which a trace's count of calls does not.
 * `chosen` is the default so far, or NULL. */
static inline bool export_wants_later_event(const struct profile_event *chosen)
{
    return !chosen || chosen->event.counts_calls;
}

/* Where the sample fell, or NULL unless that is in a function. */
static inline const struct location *export_named_leaf(const struct export_job *job,
                                                       const struct stack *stack)
{
    const struct location *leaf =
        stack_depth(stack) > 0 ? stack_location(job->profile, stack, 0) : NULL;
    return leaf && leaf->naming == NAMED ? leaf : NULL;
}

static inline uint64_t export_value(const struct export_job *job, struct profio_amount amount)
{
    return job->options.flags & PROFIO_EXPORT_SAMPLES ? amount.samples : amount.weight;
}

static inline const char *export_unit(const struct export_job *job,
                                      const struct profio_event *event)
{
    return job->options.flags & PROFIO_EXPORT_SAMPLES ? "samples" : event->unit;
}

#endif
