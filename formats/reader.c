#include "formats/reader.h"

#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "base/error.h"
#include "base/input.h"
#include "base/options.h"
#include "base/text.h"
#include "formats/container/container.h"
#include "formats/format_table.h"
#include "formats/packed_captures.h"

struct profio_reader {
    struct source source;
    struct container container;
    const struct format *chosen; /* by the user, or NULL */
    const char *const *pairs;    /* the user's settings */
    struct packed_captures packed;
    void *state;
    int fd;         /* the caller's, if the source has no path */
    size_t next;    /* in the source's queue */
    bool has_ended; /* the format has taken its last step */
};

static bool is_elf(struct bytes bytes)
{
    return bytes_hold(bytes, 0, "\177ELF");
}

static void describe_unknown(const struct source *source, struct profio_error *error)
{
    const char *hint = NULL;
    if (is_elf(source->bytes))
        hint = "it is an ELF file, which goes after -e or -k";
    if (bytes_hold(source->bytes, 0, "\x89PFC"))
        hint = "it is a shim's file or a saved profile that was cut or was copied as text; copy it "
               "again as binary";
    char start[3 * 8 + 1] = "";
    for (size_t i = 0; i < 8 && i < source->bytes.size; i++)
        snprintf(start + 3 * i, 4, " %02x", source->bytes.data[i]);
    error_describe(error, PROFIO_ERROR_FORMAT, source->name, PROFIO_UNKNOWN,
                   "unknown format, not a capture that profio can read: %s%s",
                   hint ? hint : "it starts with", hint ? "" : start);
}

/* Fills in the source's settings for a format. Returns a pair that the format does not accept, or
 * NULL. */
static const char *take_user_settings(struct profio_reader *reader, const struct format *format,
                                      enum setting_origin origin)
{
    reader->source.settings = (struct settings){0};
    const char *const *pair = reader->pairs;
    while (*pair && settings_store(&reader->source.settings, format->settings, *pair, origin))
        pair++;
    return *pair;
}

/* A setting that a format does not accept rules that format out. `rival` gets one that is as likely
 * as the best, or NULL. */
static enum confidence probe_formats(struct profio_reader *reader, struct bytes bytes,
                                     const struct format **chosen, const struct format **rival)
{
    *chosen = *rival = NULL;
    enum confidence best = is_elf(bytes) ? CONFIDENCE_MAGIC : CONFIDENCE_NONE;
    for (const struct format *const *format = format_table; *format && best < CONFIDENCE_MAGIC;
         format++) {
        if ((*format)->probes_whole_file && best >= CONFIDENCE_LIKELY)
            continue;
        enum confidence confidence = take_user_settings(reader, *format, FROM_USER)
                                         ? CONFIDENCE_NONE
                                         : (*format)->probe(bytes, &reader->source.settings);
        if (confidence > best) {
            best = confidence;
            *chosen = *format;
            *rival = NULL;
        } else if (confidence == best) {
            *rival = *format;
        }
    }
    return *chosen ? best : CONFIDENCE_NONE;
}

static enum confidence judge_packed_file(void *data, struct bytes bytes,
                                         const struct format **format)
{
    struct profio_reader *reader = data;
    *format = NULL;
    if (container_starts_at(bytes, 0))
        return CONFIDENCE_MAGIC;
    if (!reader->chosen)
        return probe_formats(reader, bytes, format, &(const struct format *){NULL});
    take_user_settings(reader, *format = reader->chosen, FROM_USER);
    return reader->chosen->probe(bytes, &reader->source.settings);
}

static enum profio_status detect_format(struct profio_reader *reader, struct profio_error *error)
{
    struct source *source = &reader->source;
    const struct format *rival;
    probe_formats(reader, source->bytes, &source->format, &rival);
    if (!source->format) {
        describe_unknown(source, error);
        return PROFIO_ERROR_FORMAT;
    }
    if (rival)
        return fail(error, PROFIO_ERROR_FORMAT, source->name,
                    "could be %s or %s; choose with --from", source->format->about.name,
                    rival->about.name);
    return PROFIO_OK;
}

static enum profio_status enter_bare_file(struct profio_reader *reader, struct profio_error *error)
{
    struct source *source = &reader->source;
    source->format = reader->chosen;
    enum profio_status status = source->format ? PROFIO_OK : detect_format(reader, error);
    const char *rejected =
        status == PROFIO_OK ? take_user_settings(reader, source->format, FROM_USER) : NULL;
    if (!rejected)
        return status;
    return fail(error, PROFIO_ERROR_ARGUMENT, source->name,
                "setting '%s': the value must be %s for %s", rejected,
                setting_find(source->format->settings, rejected)->expected,
                source->format->about.name);
}

/* Creates the reader and checks the options, so that a mistake in them shows before any input is
 * read. */
static enum profio_status prepare(const char *name, const struct profio_reader_options *given,
                                  struct profio_reader **result, struct profio_error *error)
{
    struct profio_reader *reader = *result = calloc(1, sizeof *reader);
    if (!reader)
        return fail_memory(error);
    struct profio_reader_options options;
    enum profio_status status = options_read(&options, sizeof options, given, error);
    if (status != PROFIO_OK)
        return status;

    if (options.flags & ~(size_t)PROFIO_VERBATIM)
        return fail(error, PROFIO_ERROR_ARGUMENT, NULL, "unknown reader flags");

    struct source *source = &reader->source;
    if (!source_init(source, name, &options) ||
        !(reader->pairs = arena_copy_list(&source->arena, options.settings)))
        return fail_memory(error);
    status = format_check_settings(reader->pairs, error);
    if (status == PROFIO_OK)
        status = options_check_pairs(options.event_names, "event name", "OLD=NEW", error);
    return status == PROFIO_OK && options.format
               ? format_choose(options.format, &reader->chosen, error)
               : status;
}

/* A container describes itself, so only a few of the user's settings apply to it. */
static enum profio_status enter_container(struct profio_reader *reader, size_t offset,
                                          struct profio_error *error)
{
    struct source *source = &reader->source;
    enum profio_status status = container_read(&reader->container, source, offset, error);
    if (status != PROFIO_OK)
        return status;
    const struct chunk *info = reader->container.chunks.items;
    const char *name = chunk_text(info, "format");
    const struct format *format = format_find(name);
    if (!format || !format->chunk_types)
        return fail_at(error, PROFIO_ERROR_UNSUPPORTED, source->name, info->offset,
                       "the container holds the format '%s', which this profio cannot read", name);
    if (reader->chosen && reader->chosen != format)
        return fail_at(error, PROFIO_ERROR_FORMAT, source->name, info->offset,
                       "the container holds %s, not %s", name, reader->chosen->about.name);
    source->format = format;
    source->container = &reader->container;
    source->capture_start = offset;
    source->capture_end = reader->container.end;
    take_user_settings(reader, format, FROM_USER_FOR_CONTAINER);
    for (const char *fact = NULL; (fact = chunk_next_fact(info, fact)) != NULL;)
        if (!settings_store(&source->settings, format->settings, fact, FROM_CONTAINER))
            return fail_at(error, PROFIO_ERROR_UNSUPPORTED, source->name, info->offset,
                           "the container says '%s', which this profio does not understand", fact);
    if (source->settings.byte_order == ORDER_UNKNOWN)
        return fail_at(error, PROFIO_ERROR_DAMAGED, source->name, info->offset,
                       "the container does not give its byte_order");
    return fail_memory_unless(container_warn_of_unknown_chunks(source), error);
}

static enum profio_status open_format(struct profio_reader *reader, struct profio_error *error)
{
    const struct format *format = reader->source.format;
    reader->state = calloc(1, format->state_size);
    return reader->state ? format->open(&reader->source, reader->state, error) : fail_memory(error);
}

static void close_format(struct profio_reader *reader)
{
    if (reader->state && reader->source.format->close)
        reader->source.format->close(reader->state);
    free(reader->state);
    reader->state = NULL;
}

static enum profio_status open_input(struct profio_reader *reader, struct profio_error *error)
{
    struct source *source = &reader->source;
    const struct input *input = &source->input;
    source->bytes = input->bytes;
    source->capture_end = input->bytes.size;
    source->bytes_to_read =
        4 * (uint64_t)input->bytes.size; /* a guess, until the format is known */
    source->written_ns = input->written_ns ? input->written_ns : PROFIO_UNKNOWN;

    if (input->decompression_error &&
        !source_warn_of_damage(source, "damaged", input->bytes.size, input->compressed_left, "%s",
                               input->decompression_error))
        return fail_memory(error);
    enum profio_status status = container_starts_at(source->bytes, 0)
                                    ? enter_container(reader, 0, error)
                                    : enter_bare_file(reader, error);
    if (status != PROFIO_OK)
        return status;
    source->bytes_to_read =
        (uint64_t)input->bytes.size * (source->format->passes + !!source->container);
    status = open_format(reader, error);
    return status == PROFIO_OK ? fail_memory_unless(source_warn_of_remaining_damage(source), error)
                               : status;
}

static enum profio_status open_packed_file(struct profio_reader *reader, struct profio_error *error)
{
    struct source *source = &reader->source;
    input_close(&source->input);
    source->name = source->path = reader->packed.paths.items[reader->packed.next++];
    source->container = NULL;
    source->bytes_read = source->capture_start = reader->container.wasted = 0;
    reader->has_ended = false;
    enum profio_status status =
        files_open(&source->mounts, source->path, &source->progress, &source->input, error);
    return status == PROFIO_OK ? open_input(reader, error) : status;
}

static enum profio_status open_input_or_pack(struct profio_reader *reader,
                                             struct profio_error *error)
{
    if (!is_pack(reader->source.input.bytes))
        return open_input(reader, error);
    enum profio_status status =
        packed_captures_find(&reader->packed, &reader->source, judge_packed_file, reader, error);
    return status == PROFIO_OK ? open_packed_file(reader, error) : status;
}

/* The bytes of a mapped file change when the file does, so this checks that it did not. Returns
 * PROFIO_END on success. */
static enum profio_status check_for_changes(struct profio_reader *reader,
                                            struct profio_error *error)
{
    struct source *source = &reader->source;
    struct stat now, before = source->input.origin;
    source->input.origin.st_size = 0;
    if (before.st_size == 0 ||
        (source->path ? stat(source->path, &now) : fstat(reader->fd, &now)) != 0 ||
        now.st_dev != before.st_dev || now.st_ino != before.st_ino)
        return PROFIO_END;
    if (now.st_size < before.st_size)
        return fail_at(error, PROFIO_ERROR_DAMAGED, source->name, now.st_size,
                       "the file shrank while it was read");
    bool ok = true;
    if (now.st_size > before.st_size)
        ok = source_warn(source, "partial-capture",
                         "the file grew while it was read; only its first %zu bytes count",
                         source->bytes.size);
    else if (file_was_written(&before, &now))
        ok = warnings_add(&source->warnings, "damaged", SEVERE, NULL,
                          "%s: the file was written to while it was read", source->name);
    return ok ? PROFIO_END : fail_memory(error);
}

/* A file may hold several containers end to end. One that is too damaged to say what it holds is
 * skipped, and the others are still read. */
static enum profio_status open_next_container(struct profio_reader *reader,
                                              struct profio_error *error)
{
    struct source *source = &reader->source;
    close_format(reader);
    while (source->container && reader->container.end < source->bytes.size) {
        size_t offset = reader->container.end;
        enum profio_status status = enter_container(reader, offset, error);
        if (status == PROFIO_OK) {
            reader->has_ended = false;
            return open_format(reader, error);
        }
        if (status != PROFIO_ERROR_DAMAGED)
            return status;
        if (!source_warn_of_damage(source, "damaged", offset, reader->container.end - offset,
                                   "a further container does not say what it holds"))
            return fail_memory(error);
    }
    if (!source_warn_of_remaining_damage(source))
        return fail_memory(error);
    return reader->packed.next < reader->packed.paths.count ? open_packed_file(reader, error)
                                                            : check_for_changes(reader, error);
}

/* Opens the format if `status`, the result of the earlier steps, is PROFIO_OK. Closes the reader on
 * any failure. */
static enum profio_status finish_opening(struct profio_reader **reader, enum profio_status status,
                                         struct profio_error *error)
{
    if (status == PROFIO_OK)
        status = open_input_or_pack(*reader, error);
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
    if (status == PROFIO_OK) {
        path = (*reader)->source.path =
            format_main_path((*reader)->source.name, &(*reader)->source.arena);
        status =
            path ? input_open(&(*reader)->source.input, path, &(*reader)->source.progress, error)
                 : fail_memory(error);
    }
    return finish_opening(reader, status, error);
}

enum profio_status profio_reader_open_fd(int fd, const char *name,
                                         const struct profio_reader_options *options,
                                         struct profio_reader **reader, struct profio_error *error)
{
    enum profio_status status = prepare(name, options, reader, error);
    if (status == PROFIO_OK) {
        (*reader)->fd = fd;
        status =
            input_open_fd(&(*reader)->source.input, fd, name, &(*reader)->source.progress, error);
    }
    return finish_opening(reader, status, error);
}

enum profio_status profio_reader_open_buffer(const void *data, size_t size, const char *name,
                                             const struct profio_reader_options *options,
                                             struct profio_reader **reader,
                                             struct profio_error *error)
{
    enum profio_status status = prepare(name, options, reader, error);
    if (status == PROFIO_OK)
        status = input_open_buffer(&(*reader)->source.input, (struct bytes){data, size}, name,
                                   &(*reader)->source.progress, error);
    return finish_opening(reader, status, error);
}

static enum profio_status check_for_tables(const struct source *source, struct profio_error *error)
{
    if (!source->format->has_names || source->named.tables)
        return PROFIO_OK;
    return fail(error, PROFIO_ERROR_ABSENT, source->name,
                "cannot list its records: %s%s has named stacks, and no raw records",
                source->container ? "a saved profile" : "the format ",
                source->container ? "" : source->format->about.name);
}

static enum profio_status take_step(struct profio_reader *reader, struct profio_error *error)
{
    enum profio_status status = check_for_tables(&reader->source, error);
    if (status == PROFIO_OK)
        status = reader->source.format->step(reader->state, error);
    reader->has_ended = status == PROFIO_END;
    return reader->has_ended ? PROFIO_OK : status;
}

enum profio_status profio_reader_next(struct profio_reader *reader,
                                      const struct profio_record **record,
                                      struct profio_error *error)
{
    struct source *source = &reader->source;
    enum profio_status status = PROFIO_OK;
    while (status == PROFIO_OK && reader->next == source->queue.count) {
        reader->next = source->queue.count = 0;
        status = reader->has_ended ? open_next_container(reader, error) : take_step(reader, error);
    }

    if (status != PROFIO_OK)
        return status;
    *record = &source->queue.items[reader->next++];
    if ((*record)->kind == PROFIO_RECORD_SAMPLE)
        return PROFIO_OK;
    status = check_for_tables(source, error);
    return status == PROFIO_OK ? source_check_record(source, *record, error) : status;
}

size_t reader_jobs(const struct profio_reader *reader)
{
    return reader->source.jobs;
}

void reader_relax_order(struct profio_reader *reader)
{
    reader->source.order = MAX_OF(reader->source.order, MERGE_RELAXED);
}

void reader_group_samples(struct profio_reader *reader, unsigned further)
{
    reader->source.grouped = further;
    reader->source.order = MERGE_GROUPED;
}

struct capture_origin reader_capture_origin(struct profio_reader *reader)
{
    struct source *source = &reader->source;
    const struct mount *mount = mounts_find(&source->mounts, source->name);
    return (struct capture_origin){source->name,
                                   source->input.origin.st_size > 0 ? source->path : NULL,
                                   &source->input,
                                   source->capture_start,
                                   source->capture_end - source->capture_start,
                                   mount ? mount->pack : NULL,
                                   reader->packed.next};
}

const struct repeats *reader_repeats(const struct profio_reader *reader)
{
    return &reader->source.repeats;
}

void reader_take_names(struct profio_reader *reader, struct named_tables *tables)
{
    reader->source.named.tables = tables;
}

const struct named_record *reader_named(const struct profio_reader *reader)
{
    return reader->source.format->has_names ? &reader->source.named : NULL;
}

const struct profio_warning *profio_reader_warning(const struct profio_reader *reader, size_t index)
{
    return warnings_at(&reader->source.warnings, index);
}

void profio_reader_close(struct profio_reader *reader)
{
    if (!reader)
        return;
    close_format(reader);
    free(reader->container.chunks.items);
    free(reader->packed.paths.items);
    source_free(&reader->source);
    free(reader);
}
