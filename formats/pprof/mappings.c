#include "formats/pprof/mappings.h"

static enum profio_status decode(struct pprof_file *file, struct pprof_mapping *mapping,
                                 struct profio_error *error)
{
    size_t offset = mapping->entry.start;
    struct wire_numbers numbers;
    const uint64_t *values = numbers.values;
    struct text_piece *path = &mapping->path, *build_id = &mapping->build_id;
    enum profio_status status =
        pprof_read_numbers(file, pprof_message(file, mapping->entry), "mapping",
                           MAPPING_HAS_FUNCTIONS, &numbers, error);
    if (status == PROFIO_OK)
        status = pprof_find_string(file, values[MAPPING_FILE], offset, path, error);
    if (status == PROFIO_OK)
        status = pprof_find_string(file, values[MAPPING_BUILD_ID], offset, build_id, error);
    if (status != PROFIO_OK)
        return status;
    if (MAX_OF(path->length, build_id->length) > MAX_NAME)
        return fail_at(error, PROFIO_ERROR_LIMIT, file->source->name, offset,
                       "the path or the build id of a mapping is longer than the limit of %d bytes",
                       MAX_NAME);
    /* The field may hold any text that identifies a build, and only hex can be an ELF file's id. */
    if (!piece_has_only(*build_id, "0123456789abcdef"))
        build_id->length = 0;
    mapping->is_decoded = true;
    mapping->has_functions = values[MAPPING_HAS_FUNCTIONS] != 0;
    mapping->start = values[MAPPING_START];
    mapping->limit = values[MAPPING_LIMIT];
    mapping->file_offset = values[MAPPING_OFFSET];
    return pprof_charge(file, pprof_mapping_work(mapping), offset, error);
}

bool pprof_mapping_is_kernels(const struct pprof_mapping *mapping)
{
    return mapping->start > INT64_MAX || piece_starts_with(mapping->path, "[kernel.") ||
           (mapping->path.length > strlen(".ko") && piece_ends_with(mapping->path, ".ko"));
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

enum profio_status pprof_place_mapping(struct pprof_space *space, struct pprof_file *file,
                                       struct pprof_mapping *mapping, size_t offset,
                                       struct profio_error *error)
{
    bool was_tried = mapping->last_sample == offset + 1;
    mapping->last_sample = offset + 1;
    if (mapping->is_in_place || was_tried || !make_room(space, mapping, offset))
        return PROFIO_OK;
    mapping->is_in_place = true;
    space->mappings[space->count++] = mapping;
    struct source *source = file->source;
    struct profio_map map = {.anchor = PROFIO_ANCHOR_OFFSET,
                             .address = mapping->start,
                             .size = mapping->limit - mapping->start,
                             .file_offset = mapping->file_offset};
    enum profio_status status = pprof_charge(file, pprof_mapping_work(mapping), offset, error);
    if (status == PROFIO_OK)
        status = given_text(source, mapping->path, offset, &map.path, error);
    if (status == PROFIO_OK)
        status = given_text(source, mapping->build_id, offset, &map.build_id, error);
    if (status != PROFIO_OK)
        return status;
    source_draft(source, PROFIO_RECORD_MAP)->as.map = map;
    return fail_memory_unless(source_emit(source), error);
}
