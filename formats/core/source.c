#include "formats/core/source.h"

#include <stdio.h>

#include "base/names.h"
#include "base/text.h"
#include "formats/core/format.h"
#include "formats/core/measures.h"

const struct profio_sample blank_sample;

enum {
    MAX_DAMAGE_WARNINGS = 20
};

bool source_grow_queue(struct source *source)
{
    source->queue.items =
        vector_grow(source->queue.items, &source->queue.capacity, sizeof *source->queue.items);
    return source->queue.count + 1 < source->queue.capacity;
}

bool source_init(struct source *source, const char *name,
                 const struct profio_reader_options *options)
{
    *source = (struct source){.is_verbatim = options->flags & PROFIO_VERBATIM,
                              .jobs = options->jobs,
                              .progress = {options->progress, options->progress_data},
                              .repeats.count = 1};
    source->name = arena_copy_text(&source->arena, name, strlen(name));
    source->event_names = arena_copy_list(&source->arena, options->event_names);
    return source->name && source->event_names && source_grow_queue(source);
}

void source_free(struct source *source)
{
    free(source->queue.items);
    input_close(&source->input);
    mounts_free(&source->mounts);
    warnings_free(&source->warnings);
    table_free(&source->given_names);
    table_free(&source->final_names);
    arena_free(&source->arena);
}

/* Fails if one of the texts, which may be NULL, is too long. */
static enum profio_status check_names(const struct source *source, const char *const *names,
                                      size_t count, struct profio_error *error)
{
    for (size_t i = 0; i < count; i++) {
        if (!names[i] || strnlen(names[i], MAX_NAME + 1) <= MAX_NAME)
            continue;
        uintptr_t offset = (uintptr_t)names[i] - (uintptr_t)source->bytes.data;
        return fail_at(error, PROFIO_ERROR_LIMIT, source->name,
                       offset < source->bytes.size ? (int64_t)offset : PROFIO_UNKNOWN,
                       "the name '%.32s...' is longer than the limit of %d bytes", names[i],
                       MAX_NAME);
    }
    return PROFIO_OK;
}

#define CHECK_NAMES(...)                                                                           \
    check_names(source, (const char *[]){__VA_ARGS__}, COUNT_OF(((const char *[]){__VA_ARGS__})),  \
                error)

enum profio_status source_check_record(const struct source *source,
                                       const struct profio_record *record,
                                       struct profio_error *error)
{
    switch (record->kind) {
    case PROFIO_RECORD_CAPTURE:
        if (source->capture_count > MAX_CAPTURES)
            return fail(error, PROFIO_ERROR_LIMIT, source->name,
                        "it holds more captures than the limit of %d in one file", MAX_CAPTURES);
        return CHECK_NAMES(record->as.capture->release, record->as.capture->host);
    case PROFIO_RECORD_READING:
        return CHECK_NAMES(record->as.reading.region);
    case PROFIO_RECORD_MAP:
        return CHECK_NAMES(record->as.map.path, record->as.map.build_id, record->as.map.symbol);
    case PROFIO_RECORD_EXEC:
        return CHECK_NAMES(record->as.exec.path, record->as.exec.build_id);
    case PROFIO_RECORD_NAME:
        return CHECK_NAMES(record->as.name);
    default:
        return PROFIO_OK;
    }
}

static enum profio_status check_event(const struct source *source, const struct profio_event *draft,
                                      struct profio_error *error)
{
    if (source->event_count >= MAX_EVENTS)
        return fail(error, PROFIO_ERROR_LIMIT, source->name, TOO_MANY_EVENTS, MAX_EVENTS);
    enum profio_status status = CHECK_NAMES(draft->name);
    for (size_t i = 0; status == PROFIO_OK && i < draft->details.count; i++)
        status = CHECK_NAMES(draft->details.items[i].text);
    return status;
}

struct profio_capture *source_start_capture(struct source *source,
                                            const struct profio_capture *draft,
                                            const struct detail_list *details)
{
    table_free(&source->given_names);
    table_free(&source->final_names);
    source->event_count = 0;
    source->capture_count++;
    source->repeats = (struct repeats){.count = 1};
    source->named = (struct named_record){.tables = source->named.tables};

    struct profio_capture *capture = &source->capture;
    *capture = *draft;
    capture->path = source->name;
    capture->format = source->format->about.name;
    capture->has_names = source->format->has_names;
    capture->written_ns = source->written_ns;
    capture->start_time = capture->duration_ns = capture->lost = PROFIO_UNKNOWN;
    capture->ended_ns = capture->not_before_ns = PROFIO_UNKNOWN;

    capture->details = details_of(details);

    struct profio_record *record = source_draft(source, PROFIO_RECORD_CAPTURE);
    record->time_ns = capture->timed ? 0 : PROFIO_UNKNOWN;
    record->as.capture = capture;
    return details_keep(&source->arena, &capture->details) && source_emit(source) ? capture : NULL;
}

/* Returns the name that the user gave to an event, or NULL. A label such as
 * "GenuineIntel-6-4D:0x6a" also matches its number alone. */
static const char *name_from_user(const struct source *source, const char *name, bool is_label)
{
    const char *colon = is_label ? strrchr(name, ':') : NULL;
    for (const char *const *pair = source->event_names; *pair; pair++) {
        const char *renamed = text_pair_match(*pair, name);
        if (!renamed && colon)
            renamed = text_pair_match(*pair, colon + 1);
        if (renamed)
            return renamed;
    }
    return NULL;
}

enum profio_status source_define_event(struct source *source, const struct profio_event *draft,
                                       const char *doubt, struct profio_event **event,
                                       struct profio_error *error)
{
    enum profio_status status = check_event(source, draft, error);
    if (status != PROFIO_OK)
        return status;
    struct profio_event *copy = arena_alloc(&source->arena, sizeof *copy);
    const char *given = names_claim(&source->given_names, draft->name);
    if (!copy || !given)
        return fail_memory(error);

    const char *renamed = name_from_user(source, given, draft->unnamed);
    *copy = *draft;
    copy->index = source->event_count++;
    copy->unnamed = draft->unnamed && !renamed;
    copy->name = names_claim(&source->final_names, renamed ? renamed : given);
    if (!copy->name || !text_keep(&source->arena, &copy->name) ||
        !details_keep(&source->arena, &copy->details))
        return fail_memory(error);
    if (!(renamed && measure_by_name(copy, renamed)) && !doubt)
        measure_by_name(copy, draft->name);
    *event = copy;
    return fail_memory_unless(!doubt || renamed ||
                                  source_warn(source, "doubtful-event",
                                              "%s may not be what its name says: %s", given, doubt),
                              error);
}

enum profio_status source_emit_event(struct source *source, const struct profio_event *draft,
                                     const char *doubt, struct profio_event **event,
                                     struct profio_error *error)
{
    enum profio_status status = source_define_event(source, draft, doubt, event, error);
    if (status != PROFIO_OK)
        return status;
    source_draft(source, PROFIO_RECORD_EVENT)->event = *event;
    return fail_memory_unless(source_emit(source), error);
}

bool source_emit_lost(struct source *source, const struct profio_event *event, int64_t count)
{
    struct profio_record *record = source_draft(source, PROFIO_RECORD_LOST);
    record->event = event;
    record->as.lost = count;
    return source_emit(source);
}

bool source_warn_of_file(struct source *source, const char *file, const char *code, size_t offset,
                         size_t skipped, const char *cause)
{
    if (source->damage.reported < MAX_DAMAGE_WARNINGS) {
        source->damage.reported++;
        return warnings_add_damage(&source->warnings, code, file, offset, skipped, cause);
    }
    if (source->damage.unreported++ == 0)
        source->damage.offset = offset;
    source->damage.skipped += skipped;
    return true;
}

bool source_warn_of_remaining_damage(struct source *source)
{
    if (source->damage.unreported == 0)
        return true;
    char cause[96];
    snprintf(cause, sizeof cause, "%zu more damaged place%s from here on",
             source->damage.unreported, plural(source->damage.unreported));
    bool ok = warnings_add_damage(&source->warnings, "damaged", source->name, source->damage.offset,
                                  source->damage.skipped, cause);
    source->damage.skipped = source->damage.unreported = 0;
    return ok;
}

bool source_warn_of_damage(struct source *source, const char *code, size_t offset, size_t skipped,
                           const char *format, ...)
{
    char cause[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    return source_warn_of_file(source, source->name, code, offset, skipped, cause);
}

bool source_warn(struct source *source, const char *code, const char *format, ...)
{
    char text[4096];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    return warnings_add(&source->warnings, code, NOTICE, NULL, "%s: %s", source->name, text);
}
