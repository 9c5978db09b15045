/* The text that `perf script` prints. docs/profiles.md has the rules. */
#include "base/text.h"
#include "formats/perf_script/chain.h"
#include "formats/perf_script/start.h"
#include "formats/perf_script/words.h"

struct script_reader {
    struct text_file file;
    struct script_survey survey;
    struct script_chain chain;
    struct script_line line;
    bool has_unread_line; /* `line` has ended the sample before, and is still to be handled */
    bool has_told_of_losses;
};

static enum confidence judge(struct text_piece text)
{
    struct script_layout layout = script_find_layout(text);
    if (layout.clear_samples > 0 && 2 * layout.clear_samples >= layout.samples)
        return CONFIDENCE_STRUCTURE;
    /* The header alone may be longer than what a probe sees. */
    return piece_find(text, "\n# perf version : ") < text.length ? CONFIDENCE_WEAK
                                                                 : CONFIDENCE_NONE;
}

static enum confidence probe(struct bytes bytes, const struct settings *settings)
{
    (void)settings;
    return text_file_probe(bytes, judge);
}

static enum profio_status open_script(struct source *source, void *state,
                                      struct profio_error *error)
{
    struct script_reader *reader = state;
    reader->chain.file = &reader->file;
    enum profio_status status = text_file_open(&reader->file, source, error);
    if (status == PROFIO_OK)
        status = script_survey_file(&reader->file, &reader->survey, error);
    return status == PROFIO_OK ? script_start(source, &reader->survey, error) : status;
}

static bool next_line(struct script_reader *reader)
{
    bool had_line = reader->has_unread_line;
    reader->has_unread_line = false;
    return had_line || script_next_line(&reader->file, &reader->survey.layout, &reader->line);
}

static enum profio_status skip_line(struct script_reader *reader, const char *cause,
                                    struct profio_error *error)
{
    return fail_memory_unless(text_file_skip_line(&reader->file, reader->line.text.length, cause),
                              error);
}

/* perf prints ":42" for a thread whose name it does not know. */
static enum profio_status find_name(struct script_reader *reader, struct text_piece comm,
                                    int64_t tid, const char **name, struct profio_error *error)
{
    uint64_t number;
    bool is_unknown =
        piece_is(comm, ":-1") ||
        (piece_starts_with(comm, ":") && text_to_decimal(comm.text + 1, comm.length - 1, &number) &&
         (tid == PROFIO_UNKNOWN || number == (uint64_t)tid));
    comm.length = is_unknown ? 0 : comm.length;
    return given_text(reader->file.source, comm, reader->file.offset, name, error);
}

/* A process has the name that its main thread had last. */
static enum profio_status find_task(struct script_reader *reader,
                                    const struct script_heading *heading,
                                    const struct named_task **task, struct profio_error *error)
{
    struct named_task draft = {.thread = {.pid = heading->pid, .tid = heading->tid}};
    struct text_piece *main_name =
        table_find(&reader->survey.processes, &heading->pid, sizeof heading->pid);
    if (main_name && heading->pid == heading->tid)
        *main_name = heading->comm;
    enum profio_status status =
        find_name(reader, heading->comm, heading->tid, &draft.thread.name, error);
    draft.thread.comm = draft.thread.name;
    if (status == PROFIO_OK && main_name && heading->pid != heading->tid)
        status = find_name(reader, *main_name, heading->pid, &draft.thread.comm, error);
    if (status != PROFIO_OK)
        return status;
    return fail_memory_unless(*task = named_add_task(reader->file.source->named.tables, &draft),
                              error);
}

static enum frame_demand demand_of(const struct script_event *event)
{
    return script_event_has_images(event) ? FRAME_WITH_IMAGE : FRAME_ANY;
}

/* Reads the lines of a call chain, up to a blank line or the next sample. */
static enum profio_status read_chain(struct script_reader *reader, enum frame_demand demand,
                                     struct profio_error *error)
{
    const struct script_line *line = &reader->line;
    enum profio_status status = PROFIO_OK;
    while (status == PROFIO_OK && next_line(reader) && line->kind != SCRIPT_BLANK) {
        if (line->kind == SCRIPT_FRAME) {
            status = script_chain_add(&reader->chain, line->text, line->source_line, demand, error);
        } else if (line->kind == SCRIPT_OTHER) {
            status = skip_line(reader, "expected a frame", error);
            status = status == PROFIO_OK ? script_chain_add_gap(&reader->chain, error) : status;
        } else if (line->kind != SCRIPT_MESSAGE || piece_starts_with(line->text, "Processed ")) {
            reader->has_unread_line = true;
            break;
        }
    }
    return status;
}

/* Reads the frame that stands in the line of a sample without a call chain. */
static enum profio_status read_only_frame(struct script_reader *reader,
                                          const struct script_event *event,
                                          struct profio_error *error)
{
    struct text_piece frame = script_heading_frame(&reader->line.heading);
    if (frame.length > 0)
        return script_chain_add(&reader->chain, frame, reader->line.source_line, demand_of(event),
                                error);
    return event->first_frames > 0 ? skip_line(reader, "expected the sampled address", error)
                                   : PROFIO_OK;
}

/* perf prints a sample in one line if it cannot resolve its chain. */
static bool has_own_frame(const struct script_reader *reader)
{
    return reader->line.kind == SCRIPT_SAMPLE &&
           script_heading_frame(&reader->line.heading).length > 0 &&
           !script_starts_with_frame(reader->file.rest);
}

static enum profio_status read_sample(struct script_reader *reader, struct script_heading heading,
                                      struct profio_error *error)
{
    const struct script_event *event = script_find_event(&reader->survey, heading.event);
    bool has_periods = event && script_event_has_periods(event);
    if (!event || (has_periods && !(heading.fields & FIELD_PERIOD)))
        return skip_line(reader, "expected a period and an event", error);
    bool is_timed = reader->survey.layout.fields & FIELD_TIME;
    struct given_samples sample = {.event = event->defined,
                                   .cpu = heading.cpu,
                                   .time_ns = is_timed ? heading.time_ns - reader->survey.first_ns
                                                       : PROFIO_UNKNOWN,
                                   .count = 1,
                                   .weight = has_periods ? heading.period : 1,
                                   .has_callers = event->with_chain > 0};
    enum profio_status status = find_task(reader, &heading, &sample.task, error);
    if (status == PROFIO_OK)
        status = sample.has_callers && !has_own_frame(reader)
                     ? read_chain(reader, demand_of(event), error)
                     : read_only_frame(reader, event, error);
    if (status == PROFIO_OK)
        status = script_chain_finish(&reader->chain, error);
    sample.locations = reader->chain.locations.items;
    sample.depth = reader->chain.locations.count;
    sample.kernel = reader->chain.is_in_kernel;
    return status == PROFIO_OK ? given_emit(reader->file.source, &sample, error) : status;
}

/* Frames that follow no heading belong to no event, unless the file has no headings at all. */
static enum profio_status read_bare_chain(struct script_reader *reader, struct profio_error *error)
{
    if (!reader->survey.layout.has_no_headings)
        return skip_line(reader, "a frame follows no sample", error);
    reader->has_unread_line = true;
    return read_sample(reader, script_heading_parse((struct text_piece){"", 0}, true), error);
}

/* The kernel counts the drops of a buffer, which all events share. */
static bool read_record(struct script_reader *reader)
{
    const struct table *events = &reader->survey.events;
    struct text_piece text = lines_trim(reader->line.text), digits = take_last_word(&text).text;
    uint64_t count;
    if (!piece_ends_with(text, "PERF_RECORD_LOST lost") ||
        !text_to_decimal(digits.text, digits.length, &count))
        return true;
    const struct script_event *sole = table_count(events) == 1 ? table_at(events, 0) : NULL;
    return source_emit_lost(reader->file.source, sole ? sole->defined : NULL,
                            (int64_t)MIN_OF(count, INT64_MAX));
}

/* "Processed 9 events and lost 2 chunks!" does not say how many samples those held. */
static bool read_message(struct script_reader *reader)
{
    struct text_piece text = reader->line.text;
    if (reader->has_told_of_losses || piece_find(text, " and lost ") == text.length)
        return true;
    reader->has_told_of_losses = true;
    return source_warn(reader->file.source, "partial-capture",
                       "line %zu: perf reports that the recording has lost samples",
                       reader->file.line);
}

static enum profio_status step(void *state, struct profio_error *error)
{
    struct script_reader *reader = state;
    if (!next_line(reader))
        return PROFIO_END;
    switch (reader->line.kind) {
    case SCRIPT_SAMPLE:
        return read_sample(reader, reader->line.heading, error);
    case SCRIPT_FRAME:
        return read_bare_chain(reader, error);
    case SCRIPT_RECORD:
        return fail_memory_unless(read_record(reader), error);
    case SCRIPT_MESSAGE:
        return fail_memory_unless(read_message(reader), error);
    case SCRIPT_OTHER:
        return skip_line(reader, "expected a sample", error);
    default:
        return PROFIO_OK;
    }
}

static void close_script(void *state)
{
    struct script_reader *reader = state;
    script_survey_free(&reader->survey);
    script_chain_free(&reader->chain);
}

const struct format perf_script_format = {
    .about = {"perf-script", "the text that perf script prints"},
    .probe = probe,
    .state_size = sizeof(struct script_reader),
    .open = open_script,
    .step = step,
    .close = close_script,
    .has_names = true,
    .passes = 2};
