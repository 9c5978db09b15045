#include "writers/exports/export.h"

#include <string.h>

#include "base/options.h"

enum {
    FEW_EVENTS = 64, /* which fit any number of rows */
    MOST_CELLS = 50000000
};

enum profio_status export_row_keys(const struct profio_export_options *options, struct keys *keys,
                                   struct profio_error *error)
{
    return options->grouping ? keys_of_grouping(options->grouping, keys, error)
                             : keys_of_number(options->by, keys, error);
}

enum profio_status export_task_keys(const struct profio_export_options *options, struct keys *keys,
                                    struct profio_error *error)
{
    struct profio_grouping grouping;
    enum profio_status status = options_read(&grouping, sizeof grouping, options->grouping, error);
    return status == PROFIO_OK ? keys_parse(grouping.keys, TASK_KEYS, keys, error) : status;
}

static size_t count_events(const struct profio_profile *profile)
{
    size_t count = 0;
    for (const struct profile_event *event = NULL; (event = profile_next_sampled(profile, event));)
        count++;
    return count;
}

enum profio_status export_check_columns(const struct export_job *job, size_t rows,
                                        const char *nouns)
{
    size_t events = count_events(job->profile);
    if (events <= FEW_EVENTS || rows <= MOST_CELLS / events)
        return PROFIO_OK;
    return fail(job->error, PROFIO_ERROR_LIMIT, NULL,
                "this format needs a value for each of %zu events in each of %zu %s, which makes "
                "more than %d; choose up to %d events with --event",
                events, rows, nouns, MOST_CELLS, FEW_EVENTS);
}

enum profio_status export_one_event(const struct export_job *job,
                                    const struct profile_event **event)
{
    const char *name = job->options.event;
    *event = NULL;
    for (const struct profile_event *each = NULL;
         (each = profile_next_sampled(job->profile, each));)
        if (name ? strcmp(each->event.name, name) == 0 : export_wants_later_event(*event))
            *event = each;
    if (name)
        return *event ? PROFIO_OK
                      : fail(job->error, PROFIO_ERROR_ABSENT, NULL,
                             "no event named '%s' has samples", name);
    char others[256] = "";
    for (const struct profile_event *each = NULL;
         (each = profile_next_sampled(job->profile, each));)
        if (each != *event)
            text_append(others, sizeof others, ", ", "%s", each->event.name);
    bool ok =
        !*others || !*event ||
        warnings_add(&job->writer->warnings, "partial-export", NOTICE, NULL,
                     "this format holds one event, here %s; --event chooses among the others: %s",
                     (*event)->event.name, others);
    return fail_memory_unless(ok, job->error);
}
