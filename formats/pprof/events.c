#include "formats/pprof/events.h"

#include <math.h>

enum {
    LONGEST_UNIT = 24
};

struct value_type {
    struct text_piece name, unit;
};

static enum profio_status read_type(const struct pprof_file *file, struct pprof_entry entry,
                                    struct value_type *type, struct profio_error *error)
{
    struct wire_numbers numbers;
    enum profio_status status = pprof_read_numbers(file, pprof_message(file, entry), "sample type",
                                                   TYPE_UNIT, &numbers, error);
    if (status == PROFIO_OK)
        status =
            pprof_find_string(file, numbers.values[TYPE_NAME], entry.start, &type->name, error);
    if (status == PROFIO_OK)
        status =
            pprof_find_string(file, numbers.values[TYPE_UNIT], entry.start, &type->unit, error);
    if (status == PROFIO_OK && MAX_OF(type->name.length, type->unit.length) > MAX_NAME)
        return fail_at(error, PROFIO_ERROR_LIMIT, file->source->name, entry.start,
                       "the name of a sample type is longer than the limit of %d bytes", MAX_NAME);
    return status;
}

/* Whether the names are a common start followed by these endings. */
static bool differ_in_ending(struct text_piece a, const char *a_ending, struct text_piece b,
                             const char *b_ending)
{
    return piece_ends_with(a, a_ending) && piece_ends_with(b, b_ending) &&
           pieces_are_equal(piece_part(a, 0, a.length - strlen(a_ending)),
                            piece_part(b, 0, b.length - strlen(b_ending)));
}

static bool is_sample_count(const struct value_type *type)
{
    return piece_is(type->unit, "count") &&
           (piece_is(type->name, "samples") || piece_is(type->name, "sample"));
}

/* Returns the name of the event if `pair` is a number of samples and their weight. Otherwise its
 * text is NULL. The endings are those of profio and of perf_to_profile. */
static struct text_piece name_of_pair(const struct value_type *pair, size_t type_count)
{
    struct text_piece name = pair[1].name;
    if (!piece_is(pair[0].unit, "count"))
        return (struct text_piece){0};
    if ((type_count == 2 && is_sample_count(pair)) ||
        differ_in_ending(pair[0].name, "_samples", name, ""))
        return name;
    if (differ_in_ending(pair[0].name, "_sample", name, "_event"))
        return (struct text_piece){name.text, name.length - strlen("_event")};
    return (struct text_piece){0};
}

static bool is_heap_pair(const struct value_type *pair)
{
    return differ_in_ending(pair[0].name, "objects", pair[1].name, "space") &&
           piece_is(pair[0].unit, "count") && piece_is(pair[1].unit, "bytes");
}

struct plan {
    const struct value_type *types;
    size_t type_count;
    struct value_type period_type;
    uint64_t period, heap_rate;
};

/* Plans the event that starts at `column`. */
static struct pprof_event plan_event(const struct plan *plan, size_t column)
{
    const struct value_type *first = &plan->types[column];
    bool has_next = column + 1 < plan->type_count;
    struct text_piece pair =
        has_next ? name_of_pair(first, plan->type_count) : (struct text_piece){0};
    const struct value_type *type = pair.text ? first + 1 : first;
    bool has_period = pieces_are_equal(type->name, plan->period_type.name) &&
                      pieces_are_equal(type->unit, plan->period_type.unit);
    struct pprof_event event = {.name = pair.text ? pair : type->name,
                                .unit = type->unit,
                                .column = pair.text ? column + 1 : column,
                                .count_column = column,
                                .period = has_period ? plan->period : 0};
    bool is_objects = has_next && is_heap_pair(first),
         is_space = column > 0 && is_heap_pair(first - 1);
    if (pair.text || is_sample_count(type)) {
        event.counting = COUNT_IN_COLUMN;
    } else if (is_objects || is_space) {
        event.counting = plan->heap_rate > 1 ? COUNT_BY_HEAP : COUNT_UNKNOWN;
        event.count_column += is_objects;
        event.period = 0;
    } else if (event.period > 1 && !piece_is(type->name, "contentions")) {
        /* Go has scaled its contentions already, so their period is not the factor. */
        event.counting = COUNT_BY_PERIOD;
    }
    return event;
}

/* As in pprof, the last type is the default unless the file names another. */
static void put_default_first(struct pprof_events *events, const struct plan *plan,
                              struct text_piece name)
{
    size_t column = 0, index = 0;
    while (column + 1 < plan->type_count &&
           !(name.length > 0 && pieces_are_equal(plan->types[column].name, name)))
        column++;
    struct pprof_event *list = events->list.items;
    while (list[index].column < column)
        index++;
    struct pprof_event chosen = list[index];
    memmove(list + 1, list, index * sizeof *list);
    list[0] = chosen;
}

static enum profio_status make_events(struct pprof_events *events, const struct pprof_file *file,
                                      struct plan *plan, struct profio_error *error)
{
    struct text_piece default_name;
    enum profio_status status = read_type(file, file->period_type, &plan->period_type, error);
    if (status == PROFIO_OK)
        status = pprof_find_string(file, file->numbers[PROFILE_DEFAULT_SAMPLE_TYPE], file->end,
                                   &default_name, error);
    if (status != PROFIO_OK)
        return status;
    plan->period = file->numbers[PROFILE_PERIOD] <= INT64_MAX ? file->numbers[PROFILE_PERIOD] : 0;
    events->heap_rate = plan->heap_rate =
        piece_is(plan->period_type.unit, "bytes") ? plan->period : 0;
    bool is_trace = false;
    for (size_t column = 0; column < plan->type_count;) {
        struct pprof_event event = plan_event(plan, column);
        if (!vector_push(&events->list, event))
            return fail_memory(error);
        /* profio exports a trace with this event. */
        is_trace |= piece_is(plan->types[column].name, "calls_samples");
        column = event.column + 1;
    }
    for (size_t i = 0; i < events->list.count; i++)
        events->list.items[i].is_traced = is_trace;
    put_default_first(events, plan, default_name);
    return PROFIO_OK;
}

enum profio_status pprof_plan_events(struct pprof_events *events, const struct pprof_file *file,
                                     struct profio_error *error)
{
    struct value_type *types = calloc(file->sample_types.count, sizeof *types);
    struct plan plan = {.types = types, .type_count = file->sample_types.count};
    enum profio_status status = fail_memory_unless(types, error);
    for (size_t i = 0; status == PROFIO_OK && i < plan.type_count; i++)
        status = read_type(file, file->sample_types.items[i], &types[i], error);
    if (status == PROFIO_OK)
        status = make_events(events, file, &plan, error);
    free(types);
    return status;
}

static int64_t object_size(const struct pprof_sample *sample)
{
    for (size_t i = 0; i < sample->labels.count; i++)
        if (piece_is(sample->labels.items[i].key, "bytes"))
            return sample->labels.items[i].number;
    return 0;
}

/* Go samples an object with the chance 1 - exp(-size / rate), divides by that and rounds down. A
 * merged profile may have lost up to a byte for each sample. Returns 0 unless a whole number of
 * samples gives these bytes. */
static uint64_t count_heap_samples(uint64_t bytes, int64_t size, uint64_t rate)
{
    if (size <= 0)
        return 0;
    double each = (double)size / -expm1(-(double)size / (double)rate);
    double count = round((double)bytes / each), shortfall = count * each - (double)bytes;
    double rounding = (double)bytes * 1e-9;
    return shortfall >= -rounding && shortfall <= count + rounding ? (uint64_t)count : 0;
}

uint64_t pprof_count_samples(const struct pprof_events *events, const struct pprof_event *event,
                             const struct pprof_sample *sample)
{
    uint64_t weight = sample->values.items[event->column],
             basis = sample->values.items[event->count_column];
    switch (event->counting) {
    case COUNT_IN_COLUMN:
        return basis;
    case COUNT_BY_PERIOD:
        return weight % event->period == 0 ? weight / event->period : 0;
    case COUNT_BY_HEAP:
        return weight > 0 ? count_heap_samples(basis, object_size(sample), events->heap_rate) : 0;
    default:
        return weight > 0;
    }
}

void pprof_check_events(struct pprof_events *events, const struct pprof_sample *sample)
{
    for (size_t i = 0; i < events->list.count; i++) {
        struct pprof_event *event = &events->list.items[i];
        uint64_t weight = sample->values.items[event->column], product,
                 count = pprof_count_samples(events, event, sample);
        if (count == 0 && weight > 0)
            event->counting = COUNT_UNKNOWN;
        if (__builtin_mul_overflow(count, event->period, &product) || product != weight)
            event->period = 0;
        event->is_weighted |= weight != count;
        event->is_traced |= count > 0 && weight == 0;
    }
}

static bool is_plain_word(struct text_piece word)
{
    return word.length <= LONGEST_UNIT &&
           piece_has_only(word, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_-");
}

/* NULL when memory runs out. */
static const char *unit_of(const struct pprof_event *event, struct arena *arena)
{
    if (piece_is(event->unit, "nanoseconds"))
        return "ns";
    if (!piece_is(event->unit, "count"))
        return is_plain_word(event->unit)
                   ? arena_copy_text(arena, event->unit.text, event->unit.length)
                   : "units";
    return event->counting == COUNT_IN_COLUMN && !event->is_weighted && !event->is_traced &&
                   event->period == 0
               ? "samples"
               : "events";
}

enum profio_status pprof_emit_events(struct pprof_events *events, struct source *source,
                                     struct profio_error *error)
{
    enum profio_status status = PROFIO_OK;
    for (size_t i = 0; status == PROFIO_OK && i < events->list.count; i++) {
        struct pprof_event *event = &events->list.items[i];
        bool lacks_counts = event->counting == COUNT_UNKNOWN || event->is_traced;
        struct profio_event draft = {
            .name = event->name.length > 0
                        ? arena_copy_text(&source->arena, event->name.text, event->name.length)
                        : "value",
            .unit = unit_of(event, &source->arena),
            .sampled = true,
            .period = lacks_counts ? 0 : event->period,
            .lacks_sample_counts = lacks_counts};
        status = draft.name && draft.unit
                     ? source_emit_event(source, &draft, NULL, &event->defined, error)
                     : fail_memory(error);
    }
    return status;
}

bool pprof_events_interrupt(const struct pprof_events *events)
{
    for (size_t i = 0; i < events->list.count; i++) {
        const struct pprof_event *event = &events->list.items[i];
        if (event->counting != COUNT_IN_COLUMN && event->counting != COUNT_BY_PERIOD)
            return false;
    }
    return events->heap_rate == 0;
}
