/* A first pass over the text, for what must be known ahead of the first sample. */
#ifndef FORMATS_PERF_SCRIPT_SURVEY_H
#define FORMATS_PERF_SCRIPT_SURVEY_H

#include "formats/core/text_file.h"
#include "formats/perf_script/line.h"

struct script_event {
    uint64_t samples, with_period, with_chain;
    uint64_t first_frames, with_image; /* of the innermost frames */
    uint64_t period;                   /* of all its samples, or 0 */
    struct profio_event *defined;
};

enum script_fact {
    FACT_HOST,
    FACT_RELEASE,
    FACT_VERSION,
    FACT_MACHINE,
    FACT_CPU,
    FACT_CPUID,
    FACT_COMMAND,
    FACT_COUNT
};

struct script_survey {
    struct script_layout layout;
    struct table events;           /* by name, which is empty if the file has none */
    struct table processes;        /* by pid, the comm of its main thread as a struct text_piece */
    const char *facts[FACT_COUNT]; /* of `--header`; each may be NULL */
    int64_t first_ns, last_ns;
    bool has_idle;
};

/* Reads the next line, and the source line that belongs to it. False when there is none. */
bool script_next_line(struct text_file *file, const struct script_layout *layout,
                      struct script_line *line);

/* Leaves the file at its start. Free the survey either way. */
enum profio_status script_survey_file(struct text_file *file, struct script_survey *survey,
                                      struct profio_error *error);

/* Returns NULL if the survey has not met it. */
struct script_event *script_find_event(const struct script_survey *survey, struct text_piece name);

/* A few samples that differ from most are damaged. */

static inline bool script_event_has_periods(const struct script_event *event)
{
    return event->with_period > 0 && 2 * event->with_period >= event->samples;
}

static inline bool script_event_has_images(const struct script_event *event)
{
    return event->with_image > 0 && 2 * event->with_image >= event->first_frames;
}

void script_survey_free(struct script_survey *survey);

#endif
