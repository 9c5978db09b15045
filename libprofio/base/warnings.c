#include "base/warnings.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#include "base/text.h"

struct listed_warning {
    struct profio_warning warning;
    enum warning_stage stage;
};

bool warnings_put(struct warnings *warnings, const struct profio_warning *warning,
                  enum warning_stage stage)
{
    struct arena *arena = &warnings->arena;
    struct listed_warning *copy = arena_take(arena, sizeof *copy);
    if (copy)
        *copy = (struct listed_warning){*warning, stage};
    return copy && text_keep(arena, &copy->warning.code) &&
           text_keep(arena, &copy->warning.message) &&
           details_keep(arena, &copy->warning.details) && vector_push(&warnings->list, copy);
}

enum warning_stage warning_stage(const struct profio_warning *warning)
{
    return ((const struct listed_warning *)warning)->stage;
}

bool warnings_copy(struct warnings *warnings, const struct profio_warning *warning)
{
    return warnings_put(warnings, warning,
                        warnings->stage ? warnings->stage : warning_stage(warning));
}

bool warnings_copy_from(struct warnings *warnings, const struct warnings *source, size_t first)
{
    for (size_t i = first; i < source->list.count; i++)
        if (!warnings_copy(warnings, source->list.items[i]))
            return false;
    return true;
}

bool warnings_add(struct warnings *warnings, const char *code, enum severity severity,
                  const struct detail_list *details, const char *format, ...)
{
    char raw[4096], message[4096];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(raw, sizeof raw, format, arguments);
    va_end(arguments);
    text_escape(message, sizeof message, raw, ESCAPE_CONTROLS);

    struct profio_warning warning = {code, message, severity == SEVERE, {NULL, 0}};
    if (details)
        warning.details = details_of(details);
    return warnings_put(warnings, &warning, warnings->stage);
}

bool warnings_add_damage(struct warnings *warnings, const char *code, const char *file,
                         uint64_t offset, uint64_t skipped, const char *cause)
{
    struct detail_list details = {0};
    details_add_text(&details, "file", file);
    details_add_count(&details, "offset", offset);
    details_add_count(&details, "skipped_bytes", skipped);
    char loss[48] = "";
    if (skipped > 0)
        snprintf(loss, sizeof loss, "; skipped %" PRIu64 " byte%s", skipped, plural(skipped));
    return warnings_add(warnings, code, SEVERE, &details, "%s: offset %" PRIu64 ": %s%s", file,
                        offset, cause, loss);
}

const struct profio_warning *warnings_at(const struct warnings *warnings, size_t index)
{
    return index < warnings->list.count ? warnings->list.items[index] : NULL;
}

void warnings_free(struct warnings *warnings)
{
    free(warnings->list.items);
    arena_free(&warnings->arena);
}
