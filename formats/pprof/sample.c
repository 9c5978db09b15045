#include "formats/pprof/sample.h"

#include "base/text.h"

enum {
    MAX_LABELS = 1024 /* of one sample */
};

static enum profio_status add_locations(const struct pprof_file *file, struct wire_field *field,
                                        struct pprof_sample *sample, struct profio_error *error)
{
    for (uint64_t id; wire_next_number(field, &id);) {
        if (sample->locations.count == MAX_DEPTH)
            return fail_at(error, PROFIO_ERROR_LIMIT, file->source->name, sample->offset,
                           "a stack has more frames than the limit of %d", MAX_DEPTH);
        struct pprof_location *location =
            pprof_find_entry(file, &file->locations, "location", id, sample->offset, error);
        if (!location)
            return PROFIO_ERROR_DAMAGED;
        if (!vector_push(&sample->locations, location))
            return fail_memory(error);
    }
    return PROFIO_OK;
}

static enum profio_status fail_value_count(const struct pprof_file *file,
                                           const struct pprof_sample *sample,
                                           struct profio_error *error)
{
    size_t types = file->sample_types.count;
    return fail_at(error, PROFIO_ERROR_DAMAGED, file->source->name, sample->offset,
                   "a sample has too %s values for the %zu sample type%s",
                   sample->values.count < types ? "few" : "many", types, plural(types));
}

static enum profio_status add_values(const struct pprof_file *file, struct wire_field *field,
                                     struct pprof_sample *sample, struct profio_error *error)
{
    for (uint64_t value; wire_next_number(field, &value);) {
        if (sample->values.count == file->sample_types.count)
            return fail_value_count(file, sample, error);
        if (value > INT64_MAX)
            return fail_at(error, PROFIO_ERROR_UNSUPPORTED, file->source->name, sample->offset,
                           "a sample has a negative value, as in a difference of two profiles; "
                           "give those two to `profio diff`");
        if (!vector_push(&sample->values, value))
            return fail_memory(error);
    }
    return PROFIO_OK;
}

static enum profio_status add_label(const struct pprof_file *file, const struct wire_field *field,
                                    struct pprof_sample *sample, struct profio_error *error)
{
    struct wire_numbers numbers;
    if (field->type != WIRE_BYTES || !wire_read_numbers(field->body, LABEL_UNIT, &numbers))
        return pprof_fail_malformed(file, "label", field->offset, error);
    const uint64_t *values = numbers.values;
    struct pprof_label label = {.number = (int64_t)values[LABEL_NUMBER]};
    enum profio_status status =
        pprof_find_string(file, values[LABEL_KEY], field->offset, &label.key, error);
    if (status == PROFIO_OK)
        status = pprof_find_string(file, values[LABEL_TEXT], field->offset, &label.text, error);
    if (status == PROFIO_OK)
        status = pprof_find_string(file, values[LABEL_UNIT], field->offset, &label.unit, error);
    /* A key alone could stand for 0 or for an empty text. pprof drops it too. */
    bool has_value =
        label.text.length > 0 || numbers.is_present[LABEL_NUMBER] || label.unit.length > 0;
    if (status != PROFIO_OK || !has_value || label.key.length == 0)
        return status;
    if (sample->labels.count == MAX_LABELS)
        return fail_at(error, PROFIO_ERROR_LIMIT, file->source->name, sample->offset,
                       "a sample has more labels than the limit of %d", MAX_LABELS);
    return fail_memory_unless(vector_push(&sample->labels, label), error);
}

static enum profio_status read_sample(const struct pprof_file *file, struct cursor message,
                                      struct pprof_sample *sample, struct profio_error *error)
{
    sample->locations.count = sample->values.count = sample->labels.count = 0;
    for (struct wire_field field; wire_next_field(&message, &field);) {
        enum profio_status status =
            field.number == SAMPLE_LOCATIONS ? add_locations(file, &field, sample, error)
            : field.number == SAMPLE_VALUES  ? add_values(file, &field, sample, error)
            : field.number == SAMPLE_LABEL   ? add_label(file, &field, sample, error)
                                             : PROFIO_OK;
        if (status != PROFIO_OK)
            return status;
        message.failed = field.body.failed;
    }
    if (message.failed)
        return pprof_fail_malformed(file, "sample", sample->offset, error);
    return sample->values.count == file->sample_types.count ? PROFIO_OK
                                                            : fail_value_count(file, sample, error);
}

enum profio_status pprof_next_sample(const struct pprof_file *file, size_t *position,
                                     struct pprof_sample *sample, struct profio_error *error)
{
    struct cursor profile = pprof_message(file, (struct pprof_entry){*position, file->end});
    for (struct wire_field field; wire_next_field(&profile, &field);) {
        *position = profile.position;
        source_mark_read(file->source, &file->source->input, field.offset,
                         *position - field.offset);
        if (field.number == PROFILE_SAMPLE) {
            sample->offset = field.offset;
            return read_sample(file, field.body, sample, error);
        }
    }
    return PROFIO_END;
}

void pprof_sample_free(struct pprof_sample *sample)
{
    free(sample->locations.items);
    free(sample->values.items);
    free(sample->labels.items);
}
