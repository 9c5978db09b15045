#include "symbols/listing/perf_jit_map.h"

#include <string.h>

#include "base/text.h"

struct entry {
    uint64_t start, end;
    struct text_piece name;
};

static bool parse_entry(struct text_piece line, struct entry *entry)
{
    struct text_piece start = lines_next_word(&line), size = lines_next_word(&line);
    entry->name = lines_trim(line);
    if (!text_to_hex(start.text, start.length, &entry->start) ||
        !text_to_hex(size.text, size.length, &entry->end))
        return false;
    bool size_is_an_address = entry->end > INT32_MAX;
    entry->end = entry->start + MIN_OF(entry->end, ~entry->start);
    return entry->name.length > 0 && !size_is_an_address;
}

static bool parse_line(struct text_piece line, struct entry *entry)
{
    struct text_piece rest;
    for (size_t passed = 0; lines_skip_to_address(line, &passed, &rest);)
        if (parse_entry(rest, entry))
            return true;
    return parse_entry(line, entry);
}

bool jit_map_is_line(struct text_piece line)
{
    return parse_line(line, &(struct entry){0});
}

bool jit_map_is_file(const char *path, size_t entries, size_t nm_lines)
{
    bool has_its_name =
        text_starts_with(text_base_name(path), "perf-") && text_ends_with(path, ".map");
    return entries > 0 && (has_its_name || entries > 2 * nm_lines);
}

static bool add_entry(struct image *image, struct entry entry)
{
    const char *name = arena_copy_text(&image->arena, entry.name.text, entry.name.length);
    return name &&
           functions_add(&image->functions, (struct raw_symbol){.address = entry.start,
                                                                .size = entry.end - entry.start,
                                                                .name = name,
                                                                .kind = SYMBOL_FUNCTION});
}

/* A name may hold line breaks, so a line that is no entry is not damage. */
bool jit_map_read(struct image *image, struct text_piece text)
{
    struct entry entry;
    for (struct text_piece line; lines_next(&text, &line);)
        if (parse_line(line, &entry) && entry.end > entry.start && !add_entry(image, entry))
            return false;
    image->is_generated = true;
    /* The file has no times, so an address that was reused cannot be given to either function. */
    return functions_build_unambiguous(&image->functions);
}
