#include "saved/common.h"

#include "base/text.h"

struct text_list code_text_list(struct codec *codec, struct text_list list)
{
    list.count = code_length(codec, list.count);
    if (codec->reads)
        list.items = codec_list_room(codec, &list.count, sizeof *list.items);
    for (size_t i = 0; i < list.count; i++) {
        const char *text = code_needed_text(codec, list.items[i]);
        if (codec->reads)
            list.items[i] = text;
    }
    return list;
}

struct profio_details code_details(struct codec *codec, struct profio_details details)
{
    details.count = (size_t)code_up_to(codec, details.count, MAX_DETAILS);
    struct profio_detail *room =
        codec->reads ? codec_list_room(codec, &details.count, sizeof *room) : NULL;
    details.items = codec->reads ? room : details.items;
    for (size_t i = 0; details.items && i < details.count; i++) {
        struct profio_detail detail = details.items[i];
        detail.name = code_word(codec, detail.name);
        detail.kind = (enum profio_detail_kind)code_up_to(codec, detail.kind, PROFIO_DETAIL_HEX);
        if (detail.kind == PROFIO_DETAIL_TEXT)
            detail.text = code_needed_text(codec, detail.text);
        else
            detail.number = code_number(codec, detail.number);
        if (room)
            room[i] = detail;
    }
    return details;
}

struct profio_warning code_warning(struct codec *codec, struct profio_warning warning)
{
    warning.code = code_word(codec, warning.code);
    warning.message = code_needed_text(codec, warning.message);
    codec_require(codec,
                  text_escape(NULL, 0, warning.message, ESCAPE_CONTROLS) == strlen(warning.message),
                  "a warning has control characters");
    warning.severe = code_flag(codec, warning.severe);
    warning.details = code_details(codec, warning.details);
    return warning;
}

static bool is_in_stages(const struct profio_warning *warning, enum warning_stage first,
                         enum warning_stage last)
{
    return warning_stage(warning) >= first && warning_stage(warning) <= last;
}

/* Several saved profiles may have the same warning about one image. */
static bool has_warning(const struct warnings *warnings, size_t count, const char *message)
{
    for (size_t i = 0; i < count; i++)
        if (strcmp(warnings_at(warnings, i)->message, message) == 0)
            return true;
    return false;
}

static void read_warnings(struct codec *codec, struct warnings *warnings, enum warning_stage first,
                          enum warning_stage last)
{
    size_t earlier = warnings->list.count;
    for (size_t count = code_length(codec, 0); count > 0 && codec_is_sound(codec); count--) {
        enum warning_stage stage = first + (unsigned)code_up_to(codec, 0, last - first);
        struct profio_warning warning = code_warning(codec, (struct profio_warning){0});
        codec_require_memory(codec, has_warning(warnings, earlier, warning.message) ||
                                        warnings_put(warnings, &warning, stage));
    }
}

void code_warnings(struct codec *codec, struct warnings *warnings, enum warning_stage first,
                   enum warning_stage last)
{
    if (codec->reads) {
        read_warnings(codec, warnings, first, last);
        return;
    }
    size_t count = 0;
    const struct profio_warning *warning;
    for (size_t i = 0; (warning = warnings_at(warnings, i)) != NULL; i++)
        count += is_in_stages(warning, first, last);
    code_length(codec, count);
    for (size_t i = 0; (warning = warnings_at(warnings, i)) != NULL; i++) {
        if (!is_in_stages(warning, first, last))
            continue;
        code_number(codec, warning_stage(warning) - first);
        code_warning(codec, *warning);
    }
}

struct source_line code_line(struct codec *codec, enum column column, struct source_line line,
                             uint32_t *previous)
{
    line.file = code_entry(codec, column, ENTRY_FILE, line.file);
    line.number = *previous = (uint32_t)code_near(codec, column, line.number, *previous);
    return line;
}

unsigned code_choice(struct codec *codec, unsigned value, const uint8_t *values, size_t count)
{
    size_t place = 0;
    while (place < count && values[place] != value)
        place++;
    return values[code_up_to(codec, place, count - 1)];
}
