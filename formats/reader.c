#include <profio/reader.h>

#include <stdio.h>
#include <string.h>

#include "base/error.h"
#include "base/input.h"
#include "base/options.h"
#include "formats/format.h"
#include "formats/settings.h"

struct profio_reader {
    struct input input;
    struct source source;
    const struct format *format;
    void *state;
};

static enum profio_status find_format(struct profio_reader *reader, const char *name,
                                      struct profio_error *error)
{
    char known[128] = "";
    for (const struct format *const *format = format_table; *format; format++) {
        if (strcmp((*format)->name, name) == 0) {
            reader->format = *format;
            return PROFIO_OK;
        }
        size_t used = strlen(known);
        snprintf(known + used, sizeof known - used, " %s", (*format)->name);
    }
    return fail(error, PROFIO_ERROR_ARGUMENT, NULL, "unknown format '%s'; the formats are:%s", name,
                known);
}

static void describe_unknown(const struct source *source, struct profio_error *error)
{
    const char *hint = input_packing_hint(source->bytes);
    if (source->bytes.size >= 4 && memcmp(source->bytes.data, "\177ELF", 4) == 0)
        hint = "it is an ELF file, which goes after -e or -k";
    char start[3 * 8 + 1] = "";
    for (size_t i = 0; i < 8 && i < source->bytes.size; i++)
        snprintf(start + 3 * i, 4, " %02x", source->bytes.data[i]);
    error_describe(error, PROFIO_ERROR_FORMAT, source->name, PROFIO_UNKNOWN,
                   "unknown format, not a capture that profio can read: %s%s",
                   hint ? hint : "it starts with", hint ? "" : start);
}

static enum profio_status detect_format(struct profio_reader *reader, struct profio_error *error)
{
    const struct format *rival = NULL;
    enum bid best = BID_NONE;
    for (const struct format *const *format = format_table; *format; format++) {
        enum bid bid = (*format)->bid(reader->source.bytes, &reader->source.settings);
        if (bid > best) {
            best = bid;
            reader->format = *format;
            rival = NULL;
        } else if (bid == best) {
            rival = *format;
        }
    }
    if (!reader->format) {
        describe_unknown(&reader->source, error);
        return PROFIO_ERROR_FORMAT;
    }
    if (rival)
        return fail(error, PROFIO_ERROR_FORMAT, reader->source.name,
                    "could be %s or %s; choose with --from", reader->format->name, rival->name);
    return PROFIO_OK;
}

/* Takes in the options, so that a mistake in them shows before any input is read. */
static enum profio_status prepare(const char *name, const struct profio_reader_options *given,
                                  struct profio_reader **result, struct profio_error *error)
{
    struct profio_reader *reader = *result = calloc(1, sizeof *reader);
    if (!reader)
        return fail_memory(error);
    struct profio_reader_options options;
    enum profio_status status = options_read(&options, sizeof options, given, error);
    if (status == PROFIO_OK)
        status = settings_read(&reader->source.settings, options.settings, error);
    if (status == PROFIO_OK)
        status = options_check_pairs(options.event_names, "event name", "OLD=NEW", error);
    if (status == PROFIO_OK && options.format)
        status = find_format(reader, options.format, error);
    if (status != PROFIO_OK)
        return status;

    struct source *source = &reader->source;
    source->name = arena_copy_text(&source->arena, name, strlen(name));
    source->event_names = arena_copy_list(&source->arena, options.event_names);
    return source->name && source->event_names ? PROFIO_OK : fail_memory(error);
}

static enum profio_status open_format(struct profio_reader *reader, struct profio_error *error)
{
    const struct input *input = &reader->input;
    reader->source.bytes = input->bytes;
    if (input->gzip_fault)
        warnings_add_damage(&reader->source.warnings, "damaged", reader->source.name,
                            input->bytes.size, input->gzip_skipped, input->gzip_fault);
    enum profio_status status = reader->format ? PROFIO_OK : detect_format(reader, error);
    return status == PROFIO_OK ? reader->format->open(&reader->source, &reader->state, error)
                               : status;
}

/* `status` is that of the steps so far. */
static enum profio_status finish_opening(struct profio_reader **reader, enum profio_status status,
                                         struct profio_error *error)
{
    if (status == PROFIO_OK)
        status = open_format(*reader, error);
    if (status != PROFIO_OK) {
        profio_reader_close(*reader);
        *reader = NULL;
    }
    return status;
}

enum profio_status profio_reader_open(const char *path, const struct profio_reader_options *options,
                                      struct profio_reader **reader, struct profio_error *error)
{
    enum profio_status status = prepare(path, options, reader, error);
    if (status == PROFIO_OK)
        status = input_open(&(*reader)->input, path, error);
    return finish_opening(reader, status, error);
}

enum profio_status profio_reader_open_fd(int fd, const char *name,
                                         const struct profio_reader_options *options,
                                         struct profio_reader **reader, struct profio_error *error)
{
    enum profio_status status = prepare(name, options, reader, error);
    if (status == PROFIO_OK)
        status = input_open_fd(&(*reader)->input, fd, name, error);
    return finish_opening(reader, status, error);
}

enum profio_status profio_reader_open_buffer(const void *data, size_t size, const char *name,
                                             const struct profio_reader_options *options,
                                             struct profio_reader **reader,
                                             struct profio_error *error)
{
    enum profio_status status = prepare(name, options, reader, error);
    if (status == PROFIO_OK)
        status = input_open_buffer(&(*reader)->input, (struct bytes){data, size}, name, error);
    return finish_opening(reader, status, error);
}

enum profio_status profio_reader_next(struct profio_reader *reader,
                                      const struct profio_record **record,
                                      struct profio_error *error)
{
    enum profio_status status = reader->format->next(reader->state, record, error);
    return status == PROFIO_END && reader->source.warnings.failed ? fail_memory(error) : status;
}

void profio_reader_relax_order(struct profio_reader *reader)
{
    reader->source.relaxed_order = true;
}

const struct profio_warning *profio_reader_warning(const struct profio_reader *reader, size_t index)
{
    return warnings_at(&reader->source.warnings, index);
}

void profio_reader_close(struct profio_reader *reader)
{
    if (!reader)
        return;
    if (reader->state)
        reader->format->close(reader->state);
    input_close(&reader->input);
    warnings_free(&reader->source.warnings);
    table_free(&reader->source.given_names);
    table_free(&reader->source.final_names);
    arena_free(&reader->source.arena);
    free(reader);
}
