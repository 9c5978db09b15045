#include "formats/perf_script/survey.h"

#include "formats/perf_script/frame.h"

enum {
    LONGEST_FACT = 1023,
    FRAMES_FOR_LAYOUT = 200
};

bool script_next_line(struct text_file *file, const struct script_layout *layout,
                      struct script_line *line)
{
    struct text_piece text;
    if (line->source_line.length > 0)
        text_file_next(file, &text);
    line->source_line.length = 0;
    if (!text_file_next(file, &text))
        return false;
    script_line_parse(text, file->rest, layout, line);
    return true;
}

static bool note_fact(struct script_survey *survey, struct text_piece comment, struct arena *arena)
{
    static const char *const starts[FACT_COUNT] = {
        [FACT_HOST] = "# hostname : ",        [FACT_RELEASE] = "# os release : ",
        [FACT_VERSION] = "# perf version : ", [FACT_MACHINE] = "# arch : ",
        [FACT_CPU] = "# cpudesc : ",          [FACT_CPUID] = "# cpuid : ",
        [FACT_COMMAND] = "# cmdline : "};
    comment = lines_trim(comment);
    for (size_t i = 0; i < FACT_COUNT; i++) {
        if (survey->facts[i] || !piece_starts_with(comment, starts[i]))
            continue;
        struct text_piece value = piece_part(comment, strlen(starts[i]), comment.length);
        survey->facts[i] =
            arena_copy_text(arena, value.text, MIN_OF(value.length, (size_t)LONGEST_FACT));
        return survey->facts[i] != NULL;
    }
    return true;
}

static void note_first_frame(struct script_event *event, struct text_piece text,
                             struct text_piece source_line)
{
    struct script_frame frame;
    if (script_frame_parse(text, source_line, &frame)) {
        event->first_frames++;
        event->with_image += script_frame_has_ending(&frame);
    }
}

static bool note_task(struct script_survey *survey, const struct script_heading *heading)
{
    survey->has_idle |= heading->tid == 0;
    if (heading->pid == PROFIO_UNKNOWN || heading->pid != heading->tid)
        return true;
    bool added;
    struct text_piece *comm =
        table_get(&survey->processes, &heading->pid, sizeof heading->pid, sizeof *comm, &added);
    if (comm && added)
        *comm = heading->comm;
    return comm != NULL;
}

static struct script_event *add_event(struct script_survey *survey, struct text_piece name)
{
    return table_get(&survey->events, name.length ? name.text : "", name.length,
                     sizeof(struct script_event), NULL);
}

struct script_event *script_find_event(const struct script_survey *survey, struct text_piece name)
{
    return table_find(&survey->events, name.length ? name.text : "", name.length);
}

/* Returns the sample's event, or NULL when memory runs out. */
static struct script_event *note_sample(struct script_survey *survey,
                                        const struct script_line *line)
{
    const struct script_heading *heading = &line->heading;
    struct script_event *event = add_event(survey, heading->event);
    if (!event || !note_task(survey, heading))
        return NULL;
    event->samples++;
    if (heading->fields & FIELD_PERIOD)
        event->period =
            event->with_period++ == 0 || event->period == heading->period ? heading->period : 0;
    if (heading->fields & FIELD_TIME) {
        survey->first_ns = MIN_OF(survey->first_ns, heading->time_ns);
        survey->last_ns = MAX_OF(survey->last_ns, heading->time_ns);
    }
    if (event->first_frames < FRAMES_FOR_LAYOUT && event->with_chain == 0)
        note_first_frame(event, script_heading_frame(heading), line->source_line);
    return event;
}

static enum profio_status survey_lines(struct text_file *file, struct script_survey *survey,
                                       struct profio_error *error)
{
    struct script_event *latest = NULL; /* of the line before, if that is a sample's heading */
    for (struct script_line line = {0}; script_next_line(file, &survey->layout, &line);) {
        if (line.kind == SCRIPT_FRAME && survey->layout.has_no_headings &&
            !(latest = add_event(survey, (struct text_piece){0})))
            return fail_memory(error);
        if (line.kind == SCRIPT_FRAME && latest && latest->with_chain++ < FRAMES_FOR_LAYOUT)
            note_first_frame(latest, line.text, line.source_line);
        latest = line.kind == SCRIPT_SAMPLE ? note_sample(survey, &line) : NULL;
        if ((line.kind == SCRIPT_SAMPLE && !latest) ||
            (line.kind == SCRIPT_COMMENT && !note_fact(survey, line.text, &file->source->arena)))
            return fail_memory(error);
        if (table_count(&survey->events) > MAX_EVENTS)
            return fail(error, PROFIO_ERROR_LIMIT, file->source->name, TOO_MANY_EVENTS, MAX_EVENTS);
    }
    return PROFIO_OK;
}

enum profio_status script_survey_file(struct text_file *file, struct script_survey *survey,
                                      struct profio_error *error)
{
    survey->layout = script_find_layout(file->whole);
    survey->first_ns = INT64_MAX;
    enum profio_status status = survey_lines(file, survey, error);
    text_file_rewind(file);
    if (status == PROFIO_OK && table_count(&survey->events) == 0)
        return fail(error, PROFIO_ERROR_FORMAT, file->source->name,
                    "expected the samples that `perf script` prints, with lines such as 'demo 42 "
                    "7.000100: 250000 cpu-clock:'");
    return status;
}

void script_survey_free(struct script_survey *survey)
{
    table_free(&survey->events);
    table_free(&survey->processes);
}
