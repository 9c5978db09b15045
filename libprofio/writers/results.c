/* Each public call computes its view, and hands that to the writer's format. */
#include <profio/symbolizer.h>

#include <errno.h>

#include "base/error.h"
#include "base/lines.h"
#include "base/options.h"
#include "profile/filter.h"
#include "writers/writer.h"

/* `can_hold` says whether the format has a function for the result. */
static enum profio_status begin(struct profio_writer *writer, bool can_hold,
                                struct profio_error *error)
{
    warnings_free(&writer->warnings);
    writer->warnings = (struct warnings){0};
    writer->stream_errno = 0;
    if (can_hold)
        return PROFIO_OK;
    return fail(error, PROFIO_ERROR_ARGUMENT, NULL, "the format %s cannot hold this result",
                writer->syntax->name);
}

static enum profio_status outcome(struct profio_writer *writer, struct profio_error *error)
{
    if (writer_goes_on(writer) && !writer->warnings.failed)
        return PROFIO_OK;
    errno = writer->stream_errno;
    return errno ? fail_errno(error, writer->name, "cannot write") : fail_memory(error);
}

/* For a result that has names. */
static enum profio_status outcome_for(struct profio_writer *writer,
                                      const struct profio_profile *profile,
                                      struct profio_error *error)
{
    enum profio_status status = outcome(writer, error);
    return status == PROFIO_OK ? profile_check_images(profile, error) : status;
}

static enum profio_status write_inventory(struct profio_writer *writer,
                                          struct profio_profile *profile, bool only_images,
                                          struct profio_error *error)
{
    enum profio_status status = begin(writer, writer->syntax->info, error);
    if (status == PROFIO_OK)
        status = profile_check_finished(profile, error);
    if (status != PROFIO_OK)
        return status;
    struct inventory inventory = {.only_images = only_images};
    if (inventory_take(&inventory, profile))
        writer->syntax->info(writer, profile, &inventory);
    else
        writer->failed = true;
    status = outcome(writer, error);
    inventory_free(&inventory);
    return status;
}

enum profio_status profio_write_info(struct profio_writer *writer, struct profio_profile *profile,
                                     struct profio_error *error)
{
    return write_inventory(writer, profile, false, error);
}

enum profio_status profio_write_images(struct profio_writer *writer, struct profio_profile *profile,
                                       struct profio_error *error)
{
    return write_inventory(writer, profile, true, error);
}

enum profio_status profio_write_report(struct profio_writer *writer,
                                       const struct profio_profile *profile, enum profio_by by,
                                       struct profio_error *error)
{
    struct report report = {.profile = profile, .by = by};
    enum profio_status status = begin(writer, writer->syntax->report, error);
    if (status == PROFIO_OK)
        status = report_compute(&report, error);
    if (status == PROFIO_OK) {
        writer->syntax->report(writer, &report);
        status = outcome_for(writer, profile, error);
    }
    report_free(&report);
    return status;
}

enum profio_status profio_write_counters(struct profio_writer *writer,
                                         const struct profio_profile *profile,
                                         enum profio_counters_by by, struct profio_error *error)
{
    struct counters counters = {.profile = profile, .by = by};
    enum profio_status status = begin(writer, writer->syntax->counters, error);
    if (status == PROFIO_OK)
        status = counters_compute(&counters, error);
    if (status == PROFIO_OK) {
        writer->syntax->counters(writer, &counters);
        status = outcome(writer, error);
    }
    counters_free(&counters);
    return status;
}

static enum profio_status write_record(struct profio_writer *writer, struct tasks *tasks,
                                       const struct profio_filter *filter,
                                       const struct profio_record *record,
                                       struct profio_error *error)
{
    bool is_capture = record->kind == PROFIO_RECORD_CAPTURE;
    if (is_capture) {
        tasks_reset(tasks);
        enum profio_status status = filter_check_capture(filter, record->as.capture, error);
        if (status != PROFIO_OK)
            return status;
    }
    const struct process *process = tasks_process(tasks, record->pid);
    if (!process || !tasks_update(tasks, record))
        return fail_memory(error);
    bool is_definition = is_capture || record->kind == PROFIO_RECORD_EVENT;
    if ((!record->event || filter_keeps_event(filter, record->event->name)) &&
        (is_definition || filter_keeps(filter, record, process->comm)))
        writer->syntax->record(writer, record);
    return outcome(writer, error);
}

enum profio_status profio_write_records(struct profio_writer *writer, struct profio_reader *reader,
                                        const struct profio_filter *filter,
                                        struct profio_error *error)
{
    struct tasks tasks = {0};
    const struct profio_record *record;
    enum profio_status status = begin(writer, writer->syntax->record, error);
    while (status == PROFIO_OK &&
           (status = profio_reader_next(reader, &record, error)) == PROFIO_OK)
        status = write_record(writer, &tasks, filter, record, error);
    tasks_free(&tasks);
    return status == PROFIO_END ? PROFIO_OK : status;
}

enum profio_status profio_write_symbol(struct profio_writer *writer,
                                       const struct profio_symbol *symbol,
                                       struct profio_error *error)
{
    enum profio_status status = begin(writer, writer->syntax->symbol, error);
    if (status != PROFIO_OK)
        return status;
    writer->syntax->symbol(writer, symbol, 0);
    return outcome(writer, error);
}

/* A terminal would obey the control characters in a log. Anything else gets its very bytes, and
 * the `end` bytes that close the line. Returns whether a line feed was the last of them. */
static bool repeat_log_line(struct profio_writer *writer, struct text_piece line, size_t end)
{
    if (!writer->is_terminal) {
        fwrite(line.text, 1, line.length + end, writer->stream);
        return line.text[line.length + end - 1] == '\n';
    }
    for (size_t done = 0; done < line.length && !writer->failed;) {
        char *part = strndup(line.text + done, line.length - done);
        writer->failed |= !part;
        if (part) {
            fputs(writer_escape(writer, part, ESCAPE_ALL_BUT_TABS), writer->stream);
            done += strlen(part) + 1;
        }
        free(part);
    }
    fputc('\n', writer->stream);
    return true;
}

static enum profio_status write_log_line(struct profio_writer *writer,
                                         struct profio_symbolizer *symbolizer,
                                         struct text_piece line, size_t end,
                                         struct profio_error *error)
{
    bool is_open = writer->syntax == &text_syntax && !repeat_log_line(writer, line, end);
    writer->log_lines++;
    const struct profio_symbol *symbol;
    enum profio_status status;
    for (; (status = profio_symbolizer_next(symbolizer, &symbol, error)) == PROFIO_OK;
         is_open = false) {
        if (is_open)
            fputc('\n', writer->stream);
        writer->syntax->symbol(writer, symbol, writer->log_lines);
    }
    return status == PROFIO_END ? outcome(writer, error) : status;
}

enum profio_status profio_write_log(struct profio_writer *writer,
                                    struct profio_symbolizer *symbolizer, const char *log,
                                    size_t size, struct profio_error *error)
{
    struct arena converted = {0};
    struct text_piece whole = {0}, line;
    enum profio_status status = begin(writer, writer->syntax->symbol, error);
    if (status == PROFIO_OK)
        status = lines_decode((struct bytes){(const uint8_t *)log, size}, "the log", &converted,
                              &whole, error);
    for (struct text_piece rest = whole; status == PROFIO_OK && lines_next(&rest, &line);) {
        status = profio_symbolizer_read_log(symbolizer, whole.text, whole.length,
                                            (size_t)(line.text - whole.text), line.length, error);
        if (status == PROFIO_OK)
            status = write_log_line(writer, symbolizer, line,
                                    (size_t)(rest.text - line.text) - line.length, error);
    }
    arena_free(&converted);
    return status;
}

enum profio_status profio_write_annotation(struct profio_writer *writer,
                                           const struct profio_annotation *annotation,
                                           struct profio_error *error)
{
    enum profio_status status = begin(writer, writer->syntax->annotation, error);
    if (status != PROFIO_OK)
        return status;
    writer->syntax->annotation(writer, annotation);
    return outcome_for(writer, annotation->profile, error);
}

enum profio_status profio_write_callsites(struct profio_writer *writer,
                                          const struct profio_profile *profile,
                                          const struct profio_callsites_options *options,
                                          struct profio_error *error)
{
    struct callsites callsites = {.profile = profile, .warnings = &writer->warnings};
    enum profio_status status = begin(writer, writer->syntax->callsites, error);
    if (status == PROFIO_OK)
        status = callsites_compute(&callsites, options, error);
    if (status == PROFIO_OK) {
        writer->syntax->callsites(writer, &callsites);
        status = outcome_for(writer, profile, error);
    }
    callsites_free(&callsites);
    return status;
}

enum profio_status profio_write_callgraph(struct profio_writer *writer,
                                          const struct profio_profile *profile,
                                          const struct profio_callgraph_options *options,
                                          struct profio_error *error)
{
    struct callgraph callgraph = {.profile = profile, .warnings = &writer->warnings};
    enum profio_status status = begin(writer, writer->syntax->callgraph, error);
    if (status == PROFIO_OK)
        status = callgraph_compute(&callgraph, options, error);
    if (status == PROFIO_OK) {
        writer->syntax->callgraph(writer, &callgraph);
        status = outcome_for(writer, profile, error);
    }
    callgraph_free(&callgraph);
    return status;
}

enum profio_status profio_write_diff(struct profio_writer *writer,
                                     const struct profio_profile *before,
                                     const struct profio_profile *after,
                                     const struct profio_diff_options *options, size_t *regressions,
                                     struct profio_error *error)
{
    struct diff diff = {.profiles = {before, after}, .warnings = &writer->warnings};
    enum profio_status status = begin(writer, writer->syntax->diff, error);
    if (status == PROFIO_OK)
        status = diff_compute(&diff, options, error);
    if (status == PROFIO_OK) {
        writer->syntax->diff(writer, &diff);
        status = outcome_for(writer, before, error);
    }
    if (status == PROFIO_OK)
        status = profile_check_images(after, error);
    if (regressions)
        *regressions = diff.regressions;
    diff_free(&diff);
    return status;
}

enum profio_status profio_write_export(struct profio_writer *writer, struct profio_profile *profile,
                                       const struct profio_export_options *options,
                                       struct profio_error *error)
{
    struct export_job job = {.writer = writer, .profile = profile, .error = error};
    enum profio_status status = begin(writer, writer->syntax->profile, error);
    if (status == PROFIO_OK)
        status = options_read(&job.options, sizeof job.options, options, error);
    if (status == PROFIO_OK && job.options.flags >= (size_t)PROFIO_EXPORT_WIDE << 1)
        status = fail(error, PROFIO_ERROR_ARGUMENT, NULL, "unknown export flags");
    if (status == PROFIO_OK)
        status = profile_check_finished(profile, error);
    if (status == PROFIO_OK)
        status = writer->syntax->profile(&job);
    return status == PROFIO_OK ? outcome_for(writer, profile, error) : status;
}
