#include "writers/writer.h"

#include <inttypes.h>
#include <string.h>

#include "base/error.h"
#include "base/options.h"
#include "profile/filter.h"
#include "symbols/symbolizer.h"

static const struct syntax *const syntaxes[] = {&text_syntax, &json_syntax, &csv_syntax};

static enum profio_status set_up(struct profio_writer *writer,
                                 const struct profio_writer_options *given,
                                 struct profio_error *error)
{
    struct profio_writer_options options;
    enum profio_status status = options_read(&options, sizeof options, given, error);
    if (status == PROFIO_OK)
        status = options_check_pairs(options.labels, "label", "KEY=VALUE", error);
    if (status != PROFIO_OK)
        return status;
    if (options.flags & ~(size_t)(PROFIO_WRITE_COLOR | PROFIO_WRITE_CHARTS | PROFIO_WRITE_UNFOLDED))
        return fail(error, PROFIO_ERROR_ARGUMENT, NULL, "unknown writer flags");
    for (size_t i = 0; i < COUNT_OF(syntaxes); i++)
        if (strcmp(syntaxes[i]->name, options.format ? options.format : "text") == 0)
            writer->syntax = syntaxes[i];
    if (!writer->syntax)
        return fail(error, PROFIO_ERROR_ARGUMENT, NULL,
                    "unknown output format '%s'; expected text, json or csv", options.format);

    writer->name = options.name ? options.name : "output";
    writer->labels = arena_copy_list(&writer->arena, options.labels);
    writer->top = options.top ? options.top : SIZE_MAX;
    writer->width = options.width ? options.width : SIZE_MAX;
    writer->color = options.flags & PROFIO_WRITE_COLOR;
    writer->charts = options.flags & PROFIO_WRITE_CHARTS;
    writer->folds = !(options.flags & PROFIO_WRITE_UNFOLDED);
    return writer->labels && text_keep(&writer->arena, &writer->name) ? PROFIO_OK
                                                                      : fail_memory(error);
}

enum profio_status profio_writer_create(FILE *stream, const struct profio_writer_options *options,
                                        struct profio_writer **writer, struct profio_error *error)
{
    *writer = calloc(1, sizeof **writer);
    if (!*writer)
        return fail_memory(error);
    (*writer)->stream = stream;
    enum profio_status status = set_up(*writer, options, error);
    if (status != PROFIO_OK) {
        profio_writer_free(*writer);
        *writer = NULL;
    }
    return status;
}

void writer_put_addresses(struct profio_writer *writer, const struct cell *cell,
                          const char *separator)
{
    for (size_t i = 0; cell->kind == CELL_ADDRESSES && i < cell->as.addresses.count; i++)
        fprintf(writer->stream, "%s0x%" PRIx64, i ? separator : "", cell->as.addresses.items[i]);
}

const char *writer_escape(struct profio_writer *writer, const char *text, enum escape escape)
{
    size_t size = text_escape(writer->scratch, writer->scratch_size, text, escape) + 1;
    if (size <= writer->scratch_size)
        return writer->scratch;
    char *larger = realloc(writer->scratch, size * 2);
    if (!larger) {
        writer->failed = true;
        return "";
    }
    writer->scratch = larger;
    writer->scratch_size = size * 2;
    text_escape(larger, size, text, escape);
    return larger;
}

static enum profio_status outcome(const struct profio_writer *writer, struct profio_error *error)
{
    if (ferror(writer->stream))
        return fail_errno(error, writer->name, "cannot write");
    return writer->failed ? fail_memory(error) : PROFIO_OK;
}

static enum profio_status write_inventory(struct profio_writer *writer,
                                          const struct profio_profile *profile, bool only_images,
                                          struct profio_error *error)
{
    enum profio_status status = profile_check_finished(profile, error);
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

enum profio_status profio_write_info(struct profio_writer *writer,
                                     const struct profio_profile *profile,
                                     struct profio_error *error)
{
    return write_inventory(writer, profile, false, error);
}

enum profio_status profio_write_images(struct profio_writer *writer,
                                       const struct profio_profile *profile,
                                       struct profio_error *error)
{
    return write_inventory(writer, profile, true, error);
}

enum profio_status profio_write_report(struct profio_writer *writer,
                                       const struct profio_profile *profile, enum profio_by by,
                                       struct profio_error *error)
{
    struct report report = {.profile = profile, .by = by};
    enum profio_status status = report_compute(&report, error);
    if (status == PROFIO_OK) {
        writer->syntax->report(writer, &report);
        status = outcome(writer, error);
    }
    report_free(&report);
    return status;
}

enum profio_status profio_write_counters(struct profio_writer *writer,
                                         const struct profio_profile *profile,
                                         enum profio_counters_by by, struct profio_error *error)
{
    struct counters counters = {.profile = profile, .by = by};
    enum profio_status status = counters_compute(&counters, error);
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
    enum profio_status status = PROFIO_OK;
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
    writer->syntax->symbol(writer, symbol, 0);
    return outcome(writer, error);
}

/* `whole` is the line with its end. */
static enum profio_status write_log_line(struct profio_writer *writer,
                                         struct profio_symbolizer *symbolizer,
                                         struct text_piece whole, struct profio_error *error)
{
    bool is_open = writer->syntax == &text_syntax && whole.text[whole.length - 1] != '\n';
    if (writer->syntax == &text_syntax)
        fwrite(whole.text, 1, whole.length, writer->stream);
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
    struct text_piece rest, line;
    enum profio_status status = lines_decode((struct bytes){(const uint8_t *)log, size}, "the log",
                                             &converted, &rest, error);
    for (bool is_first = true; status == PROFIO_OK && lines_next(&rest, &line); is_first = false)
        status = symbolizer_read_log(symbolizer, line, rest, is_first)
                     ? write_log_line(
                           writer, symbolizer,
                           (struct text_piece){line.text, (size_t)(rest.text - line.text)}, error)
                     : fail_memory(error);
    arena_free(&converted);
    return status;
}

enum profio_status profio_write_annotation(struct profio_writer *writer,
                                           const struct profio_annotation *annotation,
                                           struct profio_error *error)
{
    writer->syntax->annotation(writer, annotation);
    return outcome(writer, error);
}

void profio_writer_free(struct profio_writer *writer)
{
    if (!writer)
        return;
    free(writer->scratch);
    arena_free(&writer->arena);
    free(writer);
}
