#include "writers/exports/export.h"

#include <string.h>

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
    if (*others && *event)
        warnings_add(&job->writer->warnings, "partial-export", NOTICE, NULL,
                     "this format holds one event, here %s; --event chooses among the others: %s",
                     (*event)->event.name, others);
    return PROFIO_OK;
}
