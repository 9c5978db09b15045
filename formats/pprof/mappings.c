#include "formats/pprof/mappings.h"

/* The field may hold any text that identifies a build, and only hex can be an ELF file's id. */
static bool is_hex(struct text_piece text)
{
    for (size_t i = 0; i < text.length; i++)
        if (!strchr("0123456789abcdef", text.text[i]))
            return false;
    return true;
}

static enum profio_status decode(struct pprof_file *file, struct pprof_mapping *mapping,
                                 struct profio_error *error)
{
    size_t offset = mapping->entry.start;
    struct wire_numbers numbers;
    const uint64_t *values = numbers.values;
    struct text_piece path, build_id;
    enum profio_status status =
        pprof_read_numbers(file, pprof_message(file, mapping->entry), "mapping",
                           MAPPING_HAS_FUNCTIONS, &numbers, error);
    if (status == PROFIO_OK)
        status = pprof_find_string(file, values[MAPPING_FILE], offset, &path, error);
    if (status == PROFIO_OK)
        status = pprof_find_string(file, values[MAPPING_BUILD_ID], offset, &build_id, error);
    if (status == PROFIO_OK)
        status = pprof_charge(file, (uint64_t)path.length + build_id.length, offset, error);
    if (status != PROFIO_OK)
        return status;
    mapping->is_decoded = true;
    mapping->has_functions = values[MAPPING_HAS_FUNCTIONS] != 0;
    mapping->start = values[MAPPING_START];
    mapping->limit = values[MAPPING_LIMIT];
    mapping->file_offset = values[MAPPING_OFFSET];
    return given_image(file->source, path, is_hex(build_id) ? build_id : (struct text_piece){0},
                       offset, &mapping->image, error);
}

enum profio_status pprof_find_mapping(struct pprof_file *file, uint64_t id, size_t offset,
                                      struct pprof_mapping **mapping, struct profio_error *error)
{
    *mapping = pprof_find_entry(file, &file->mappings, "mapping", id, offset, error);
    if (!*mapping)
        return PROFIO_ERROR_DAMAGED;
    return (*mapping)->is_decoded ? PROFIO_OK : decode(file, *mapping, error);
}

static bool overlap(const struct pprof_mapping *a, const struct pprof_mapping *b)
{
    return a->start < b->limit && b->start < a->limit;
}

/* Forgets the mappings that `added` is to cover, and one more if the list is full. Returns false if
 * the sample at `offset` needs them. */
static bool make_room(struct pprof_space *space, const struct pprof_mapping *added, size_t offset)
{
    for (size_t i = space->count; i-- > 0;) {
        struct pprof_mapping *mapping = space->mappings[i];
        bool is_needed = mapping->last_sample == offset + 1, is_covered = overlap(mapping, added);
        if (is_needed && is_covered)
            return false;
        if (is_covered || (!is_needed && space->count == MOST_IN_PLACE)) {
            mapping->is_in_place = false;
            space->mappings[i] = space->mappings[--space->count];
        }
    }
    return space->count < MOST_IN_PLACE;
}

bool pprof_place_mapping(struct pprof_space *space, struct source *source,
                         struct pprof_mapping *mapping, size_t offset)
{
    bool was_tried = mapping->last_sample == offset + 1;
    mapping->last_sample = offset + 1;
    if (mapping->is_in_place || was_tried || !make_room(space, mapping, offset))
        return true;
    mapping->is_in_place = true;
    space->mappings[space->count++] = mapping;
    source_draft(source, PROFIO_RECORD_MAP)->as.map =
        (struct profio_map){.path = mapping->image->path,
                            .anchor = PROFIO_ANCHOR_OFFSET,
                            .address = mapping->start,
                            .size = mapping->limit - mapping->start,
                            .file_offset = mapping->file_offset,
                            .build_id = mapping->image->build_id};
    return source_emit(source);
}
