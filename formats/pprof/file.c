#include "formats/pprof/file.h"

#include <inttypes.h>

enum {
    MAX_SAMPLE_TYPES = 2 * MAX_EVENTS,
    FREE_WORK = 1 << 24,
    WORK_PER_BYTE = 128
};

enum profio_status pprof_read_numbers(const struct pprof_file *file, struct cursor message,
                                      const char *what, unsigned last, struct wire_numbers *numbers,
                                      struct profio_error *error)
{
    return wire_read_numbers(message, last, numbers)
               ? PROFIO_OK
               : pprof_fail_malformed(file, what, message.position, error);
}

static struct pprof_entry entry_of(const struct wire_field *field)
{
    return (struct pprof_entry){field->body.position, field->body.size};
}

static enum profio_status add_entry(struct pprof_file *file, struct table *table, size_t size,
                                    const char *what, const struct wire_field *field,
                                    struct profio_error *error)
{
    struct wire_numbers numbers;
    enum profio_status status =
        pprof_read_numbers(file, field->body, what, ENTRY_ID, &numbers, error);
    if (status != PROFIO_OK)
        return status;
    uint64_t id = numbers.values[ENTRY_ID];
    if (id == 0)
        return fail_at(error, PROFIO_ERROR_DAMAGED, file->source->name, field->offset,
                       "a %s has no id", what);
    bool added;
    struct pprof_entry *entry = table_get(table, &id, sizeof id, size, &added);
    if (!entry)
        return fail_memory(error);
    if (!added)
        return fail_at(error, PROFIO_ERROR_DAMAGED, file->source->name, field->offset,
                       "a second %s has the id %" PRIu64
                       "; if profiles were joined end to end, give them as separate files",
                       what, id);
    *entry = entry_of(field);
    return PROFIO_OK;
}

static enum profio_status add_string(struct pprof_file *file, const struct wire_field *field,
                                     struct profio_error *error)
{
    struct cursor body = field->body;
    size_t length = cursor_left(&body);
    if (file->strings.count == 0 && length > 0)
        return fail_at(error, PROFIO_ERROR_DAMAGED, file->source->name, field->offset,
                       "the first string is not empty");
    const char *start = (const char *)cursor_take(&body, length);
    struct text_piece text = {start, start ? strnlen(start, length) : 0};
    return fail_memory_unless(vector_push(&file->strings, text), error);
}

static enum profio_status add_field(struct pprof_file *file, const struct wire_field *field,
                                    struct profio_error *error)
{
    switch (field->number) {
    case PROFILE_SAMPLE_TYPE:
        if (file->sample_types.count == MAX_SAMPLE_TYPES)
            return fail_at(error, PROFIO_ERROR_LIMIT, file->source->name, field->offset,
                           TOO_MANY_EVENTS, MAX_EVENTS);
        return fail_memory_unless(vector_push(&file->sample_types, entry_of(field)), error);
    case PROFILE_SAMPLE:
        file->sample_count++;
        return PROFIO_OK;
    case PROFILE_MAPPING:
        return add_entry(file, &file->mappings, sizeof(struct pprof_mapping), "mapping", field,
                         error);
    case PROFILE_LOCATION:
        return add_entry(file, &file->locations, sizeof(struct pprof_location), "location", field,
                         error);
    case PROFILE_FUNCTION:
        return add_entry(file, &file->functions, sizeof(struct pprof_entry), "function", field,
                         error);
    case PROFILE_STRING:
        return add_string(file, field, error);
    case PROFILE_PERIOD_TYPE:
        file->period_type = entry_of(field);
        return PROFIO_OK;
    default:
        if (field->number < COUNT_OF(file->numbers))
            file->numbers[field->number] = field->value;
        return PROFIO_OK;
    }
}

static bool ends_early(const struct pprof_file *file)
{
    return file->end < file->source->bytes.size;
}

static const char *describe_early_end(const struct pprof_file *file)
{
    return file->is_damaged ? "a field is malformed" : "the file is cut in a field";
}

enum profio_status pprof_file_open(struct pprof_file *file, struct source *source,
                                   struct profio_error *error)
{
    file->source = source;
    file->work_left = FREE_WORK + WORK_PER_BYTE * (uint64_t)source->bytes.size;
    struct cursor profile = cursor_at(source->bytes, 0, false);
    struct wire_field field;
    while (wire_next_field(&profile, &field) && pprof_field_has_its_type(&field)) {
        enum profio_status status = add_field(file, &field, error);
        if (status != PROFIO_OK)
            return status;
        file->end = profile.position;
        source_mark_read(source, &source->input, field.offset, file->end - field.offset);
    }
    file->is_damaged = field.is_malformed || !profile.failed;
    if (file->sample_types.count > 0)
        return PROFIO_OK;
    return fail_at(error, PROFIO_ERROR_FORMAT, source->name, file->end,
                   "expected a pprof profile, and found no sample type up to here");
}

enum profio_status pprof_report_early_end(const struct pprof_file *file, struct profio_error *error)
{
    struct source *source = file->source;
    if (!ends_early(file))
        return PROFIO_OK;
    if (file->sample_count == 0)
        return fail_at(error, PROFIO_ERROR_DAMAGED, source->name, file->end,
                       "%s, ahead of the first sample", describe_early_end(file));
    return fail_memory_unless(
        source_warn_of_damage(source, file->is_damaged ? "damaged" : "truncated", file->end,
                              source->bytes.size - file->end, "%s", describe_early_end(file)),
        error);
}

void pprof_file_free(struct pprof_file *file)
{
    free(file->strings.items);
    free(file->sample_types.items);
    table_free(&file->mappings);
    table_free(&file->locations);
    table_free(&file->functions);
}

static void describe_missing(const struct pprof_file *file, const char *what, uint64_t id,
                             size_t offset, struct profio_error *error)
{
    if (ends_early(file))
        error_describe(error, PROFIO_ERROR_DAMAGED, file->source->name, (int64_t)file->end,
                       "%s, and %s %" PRIu64 " is missing", describe_early_end(file), what, id);
    else
        error_describe(error, PROFIO_ERROR_DAMAGED, file->source->name, (int64_t)offset,
                       "%s %" PRIu64 " is missing, so the file is cut or damaged", what, id);
}

enum profio_status pprof_find_string(const struct pprof_file *file, uint64_t index, size_t offset,
                                     struct text_piece *text, struct profio_error *error)
{
    bool is_present = index < file->strings.count;
    *text = is_present ? file->strings.items[index] : (struct text_piece){"", 0};
    if (is_present)
        return PROFIO_OK;
    describe_missing(file, "string", index, offset, error);
    return PROFIO_ERROR_DAMAGED;
}

void *pprof_find_entry(const struct pprof_file *file, const struct table *table, const char *what,
                       uint64_t id, size_t offset, struct profio_error *error)
{
    /* Most writers count their ids from 1. */
    void *entry = id - 1 < table_count(table) ? table_at(table, (size_t)(id - 1)) : NULL;
    if (!entry || memcmp(table_key(entry), &id, sizeof id) != 0)
        entry = table_find(table, &id, sizeof id);
    if (!entry)
        describe_missing(file, what, id, offset, error);
    return entry;
}

enum profio_status pprof_charge(struct pprof_file *file, uint64_t work, size_t offset,
                                struct profio_error *error)
{
    if (work > file->work_left)
        return fail_at(error, PROFIO_ERROR_LIMIT, file->source->name, offset,
                       "its stacks, names and labels expand to more than the limit of %d times "
                       "the size of the file",
                       WORK_PER_BYTE);
    file->work_left -= work;
    return PROFIO_OK;
}
