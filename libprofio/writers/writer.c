#include "writers/writer.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

#include "base/error.h"
#include "base/options.h"

static const struct syntax *const syntaxes[] = {&text_syntax,          &json_syntax,
                                                &csv_syntax,           &pprof_syntax,
                                                &folded_syntax,        &callgrind_syntax,
                                                &gmon_syntax,          &speedscope_syntax,
                                                &trace_syntax,         &ndjson_syntax,
                                                &prometheus_syntax,    &grafana_syntax,
                                                &html_syntax,          &pmcstat_log_syntax,
                                                &pmcstat_graph_syntax, &pmcstat_calltree_syntax,
                                                &pmcstat_gmon_syntax,  &pmcstat_samples_syntax,
                                                &pmcstat_chains_syntax};

static bool add_label(struct profio_writer *writer, const char *pair)
{
    const char *value = text_pair_value(pair);
    const char *key = arena_copy_text(&writer->arena, pair, (size_t)(value - 1 - pair));
    key = key ? writer_escape(writer, key, ESCAPE_INVALID) : NULL;
    const char **kept =
        key ? table_get(&writer->labels, key, strlen(key), sizeof *kept, NULL) : NULL;
    if (kept)
        *kept = value;
    return kept && text_keep(&writer->arena, kept) && !writer->failed;
}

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
    if (options.flags &
        ~(size_t)(PROFIO_WRITE_COLOR | PROFIO_WRITE_TERMINAL | PROFIO_WRITE_UNFOLDED))
        return fail(error, PROFIO_ERROR_ARGUMENT, NULL, "unknown writer flags");
    for (size_t i = 0; i < COUNT_OF(syntaxes); i++)
        if (strcmp(syntaxes[i]->name, options.format ? options.format : "text") == 0)
            writer->syntax = syntaxes[i];
    if (!writer->syntax)
        return fail(error, PROFIO_ERROR_ARGUMENT, NULL,
                    "unknown output format '%s'; expected text, json or csv", options.format);

    writer->name = options.name ? options.name : "output";
    for (const char *const *pair = options.labels; pair && *pair; pair++)
        if (!add_label(writer, *pair))
            return fail_memory(error);
    writer->top = options.top ? options.top : SIZE_MAX;
    writer->width = options.width ? options.width : SIZE_MAX;
    writer->color = options.flags & PROFIO_WRITE_COLOR;
    writer->is_terminal = options.flags & PROFIO_WRITE_TERMINAL;
    writer->folds = !(options.flags & PROFIO_WRITE_UNFOLDED);
    return text_keep(&writer->arena, &writer->name) ? PROFIO_OK : fail_memory(error);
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

bool writer_goes_on(struct profio_writer *writer)
{
    if (!writer->stream_errno && ferror(writer->stream))
        writer->stream_errno = errno ? errno : EIO;
    return !writer->stream_errno && !writer->failed;
}

void writer_put_addresses(struct profio_writer *writer, const struct cell *cell,
                          const char *separator)
{
    for (size_t i = 0; cell->kind == CELL_ADDRESSES && i < cell->as.addresses.count; i++)
        fprintf(writer->stream, "%s0x%" PRIx64, i ? separator : "", cell->as.addresses.items[i]);
}

const char *writer_escape(struct profio_writer *writer, const char *text, enum escape escape)
{
    if (text_is_plain(text, strlen(text)))
        return text;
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
