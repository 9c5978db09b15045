#include "formats/pprof/stacks.h"

static uint32_t line_number(uint64_t value)
{
    return value <= INT32_MAX ? (uint32_t)value : 0;
}

static enum profio_status read_function(struct pprof_file *file, uint64_t id, size_t offset,
                                        struct given_frame *frame, struct profio_error *error)
{
    const struct pprof_entry *entry =
        pprof_find_entry(file, &file->functions, "function", id, offset, error);
    if (!entry)
        return PROFIO_ERROR_DAMAGED;
    struct wire_numbers numbers;
    const uint64_t *values = numbers.values;
    enum profio_status status = pprof_read_numbers(file, pprof_message(file, *entry), "function",
                                                   FUNCTION_FIRST_LINE, &numbers, error);
    struct text_piece *texts[] = {&frame->name, &frame->symbol, &frame->file};
    uint64_t size = 0;
    for (size_t i = 0; status == PROFIO_OK && i < COUNT_OF(texts); i++) {
        status = pprof_find_string(file, values[FUNCTION_NAME + i], entry->start, texts[i], error);
        size += texts[i]->length;
    }
    if (status != PROFIO_OK)
        return status;
    frame->name = frame->name.length > 0 ? frame->name : frame->symbol;
    frame->is_defined_in_file = true;
    frame->first_line = line_number(values[FUNCTION_FIRST_LINE]);
    return pprof_charge(file, entry->end - entry->start + size / NAME_BYTES_PER_WORK, offset,
                        error);
}

static enum profio_status read_line(struct pprof_file *file, const struct wire_field *field,
                                    struct given_frame *frame, struct profio_error *error)
{
    struct wire_numbers numbers;
    if (field->type != WIRE_BYTES || !wire_read_numbers(field->body, LINE_NUMBER, &numbers))
        return pprof_fail_malformed(file, "line", field->offset, error);
    *frame = (struct given_frame){.line = line_number(numbers.values[LINE_NUMBER])};
    uint64_t function = numbers.values[LINE_FUNCTION];
    return function ? read_function(file, function, field->offset, frame, error) : PROFIO_OK;
}

/* Fills in `stack->frames`. */
static enum profio_status read_lines(struct pprof_stack *stack, struct pprof_file *file,
                                     const struct pprof_location *location,
                                     struct profio_error *error)
{
    struct cursor message = pprof_message(file, location->entry);
    stack->frames.count = 0;
    for (struct wire_field field; wire_next_field(&message, &field);) {
        if (field.number != LOCATION_LINE)
            continue;
        if (stack->frames.count == MAX_INLINED)
            return fail_at(error, PROFIO_ERROR_LIMIT, file->source->name, location->entry.start,
                           "a location has more inlined calls than the limit of %d", MAX_INLINED);
        struct given_frame frame;
        enum profio_status status = read_line(file, &field, &frame, error);
        if (status != PROFIO_OK)
            return status;
        if (!vector_push(&stack->frames, frame))
            return fail_memory(error);
    }
    return PROFIO_OK;
}

static enum profio_status decode(struct pprof_stack *stack, struct pprof_file *file,
                                 struct pprof_location *location, struct profio_error *error)
{
    struct wire_numbers numbers;
    enum profio_status status = pprof_read_numbers(file, pprof_message(file, location->entry),
                                                   "location", LOCATION_ADDRESS, &numbers, error);
    if (status == PROFIO_OK && numbers.values[LOCATION_MAPPING])
        status = pprof_find_mapping(file, numbers.values[LOCATION_MAPPING], location->entry.start,
                                    &location->mapping, error);
    if (status == PROFIO_OK)
        status = read_lines(stack, file, location, error);
    if (status != PROFIO_OK)
        return status;
    location->is_decoded = true;
    location->address = numbers.values[LOCATION_ADDRESS];
    location->line_count = (uint32_t)stack->frames.count;
    for (size_t i = 0; i < stack->frames.count; i++)
        location->has_name |= stack->frames.items[i].name.length > 0;
    return PROFIO_OK;
}

/* Whether an image's file could name the location. Go gives C code a line with an empty name. The
 * mappings of a kernel do not say how it was moved. An address with no file is only safe where it
 * cannot fall into the mapping of another process. */
static bool needs_image(const struct pprof_file *file, const struct pprof_location *location)
{
    const struct pprof_mapping *mapping = location->mapping;
    if (location->has_name || location->address == 0 || (mapping && mapping->has_functions))
        return false;
    if (!mapping || mapping->path.length == 0)
        return table_count(&file->mappings) == (mapping ? 1 : 0);
    return !pprof_mapping_is_kernels(mapping) && location->address >= mapping->start &&
           location->address < mapping->limit;
}

static enum profio_status add_named(struct pprof_stack *stack, struct pprof_file *file,
                                    const struct pprof_location *location, enum address_kind kind,
                                    uint64_t *id, struct profio_error *error)
{
    const struct pprof_mapping *mapping = location->mapping;
    size_t offset = location->entry.start;
    enum profio_status status = read_lines(stack, file, location, error);
    struct given_location given = {.kind = location->address ? kind : NO_ADDRESS,
                                   .address = location->address,
                                   .frames = stack->frames.items,
                                   .frame_count = stack->frames.count};
    if (status == PROFIO_OK && mapping)
        status = pprof_charge(file, pprof_mapping_work(mapping), offset, error);
    if (status == PROFIO_OK && mapping)
        status = given_image(file->source, mapping->path, mapping->build_id, offset, &given.image,
                             error);
    return status == PROFIO_OK ? given_location(file->source, &given, offset, id, error) : status;
}

/* Go, pprof and perf_to_profile all subtract 1 from a return address. Go also does that to the
 * innermost address if it has no name for it. */
static bool is_in_call(const struct pprof_stack *stack, const struct pprof_location *location)
{
    return stack->chain.count > 0 || !stack->starts_interrupted ||
           (location->line_count > 0 && !location->has_name);
}

static enum profio_status add_location(struct pprof_stack *stack, struct pprof_file *file,
                                       struct pprof_location *location, size_t sample_offset,
                                       struct profio_error *error)
{
    bool is_raw = needs_image(file, location), in_call = is_in_call(stack, location);
    if (is_raw && location->mapping && location->mapping->path.length > 0) {
        enum profio_status status =
            pprof_place_mapping(&stack->space, file, location->mapping, sample_offset, error);
        if (status != PROFIO_OK)
            return status;
        is_raw = location->mapping->is_in_place;
    }
    uint32_t *known = &location->ids[is_raw][in_call];
    if (*known == 0) {
        enum address_kind kind = in_call ? INSIDE_CALL : INTERRUPTED;
        uint64_t id;
        enum profio_status status =
            is_raw ? given_raw_address(file->source, location->address, kind, &id, error)
                   : add_named(stack, file, location, kind, &id, error);
        if (status != PROFIO_OK)
            return status;
        *known = (uint32_t)id + 1;
    }
    stack->frame_count += MAX_OF(location->line_count, 1u);
    return fail_memory_unless(vector_push(&stack->chain, *known - 1), error);
}

enum profio_status pprof_read_stack(struct pprof_stack *stack, struct pprof_file *file,
                                    const struct pprof_sample *sample, struct profio_error *error)
{
    enum profio_status status = PROFIO_OK;
    stack->frame_count = stack->chain.count = 0;
    for (size_t i = 0; status == PROFIO_OK && i < sample->locations.count; i++) {
        struct pprof_location *location = sample->locations.items[i];
        if (!location->is_decoded)
            status = decode(stack, file, location, error);
        if (status == PROFIO_OK)
            status = add_location(stack, file, location, sample->offset, error);
    }
    return status;
}

void pprof_stack_free(struct pprof_stack *stack)
{
    free(stack->chain.items);
    free(stack->frames.items);
}
