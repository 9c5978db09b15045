/* Makes and ends a writer, and starts and ends each of its results. */
#include "writers/handle.h"

#include "base/error.h"
#include "base/options.h"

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
    if (options.flags & ~(size_t)(PROFIO_WRITE_COLOR | PROFIO_WRITE_TERMINAL |
                                  PROFIO_WRITE_UNFOLDED | PROFIO_WRITE_FULL_NAMES))
        return fail(error, PROFIO_ERROR_ARGUMENT, NULL, "unknown writer flags");
    writer->format = output_format_find(options.format ? options.format : "text");
    if (!writer->format)
        return fail(error, PROFIO_ERROR_ARGUMENT, NULL,
                    "unknown output format '%s'; expected text, json or csv", options.format);

    writer->name = options.name ? options.name : "output";
    if (!(writer->own_labels = arena_copy_list(&writer->arena, options.labels)))
        return fail_memory(error);
    writer->top = options.top ? options.top : SIZE_MAX;
    writer->width = options.width ? options.width : SIZE_MAX;
    writer->color = options.flags & PROFIO_WRITE_COLOR;
    writer->is_terminal = options.flags & PROFIO_WRITE_TERMINAL;
    writer->folds = !(options.flags & PROFIO_WRITE_UNFOLDED);
    writer->shortens_names = !(options.flags & PROFIO_WRITE_FULL_NAMES);
    return fail_memory_unless(text_keep(&writer->arena, &writer->name), error);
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

enum profio_status result_start(struct profio_writer *writer, bool can_hold,
                                struct profio_error *error)
{
    warnings_free(&writer->warnings);
    writer->warnings = (struct warnings){0};
    writer->error_number = 0;
    return can_hold ? fail_memory_unless(writer_use_capture_labels(writer, NULL), error)
                    : fail(error, PROFIO_ERROR_ARGUMENT, NULL,
                           "the format %s cannot hold this result", writer->format->about.name);
}

enum profio_status result_end(struct profio_writer *writer, struct profio_error *error)
{
    if (writer_goes_on(writer))
        return PROFIO_OK;
    errno = writer->error_number;
    return errno == ENOMEM ? fail_memory(error) : fail_errno(error, writer->name, "cannot write");
}

const struct profio_warning *profio_writer_warning(const struct profio_writer *writer, size_t index)
{
    return warnings_at(&writer->warnings, index);
}

void profio_writer_free(struct profio_writer *writer)
{
    if (!writer)
        return;
    free(writer->scratch);
    free(writer->line.items);
    table_free(&writer->labels);
    warnings_free(&writer->warnings);
    arena_free(&writer->arena);
    free(writer);
}
