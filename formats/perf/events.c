#include "formats/perf/events.h"

#include "base/error.h"
#include "base/text.h"
#include "formats/perf/perf.h"

enum {
    BRANCH_TYPE_OFFSET = 72,
    MAX_STACK_OFFSET = 108,
    EVENT_NAME_ROOM = 64
};

enum update {
    UPDATE_UNIT,
    UPDATE_SCALE,
    UPDATE_NAME
};

static size_t size_of_fields(const struct perf_event *event, unsigned fields)
{
    return 8 * (size_t)__builtin_popcount((unsigned)event->sample_type & fields);
}

/* A big-endian compiler fills bit fields from the top bit down. */
static uint32_t take_flags(struct cursor *cursor)
{
    uint64_t word = cursor_u64(cursor);
    uint32_t flags = 0;
    for (unsigned i = 0; i < 32; i++)
        flags |= (uint32_t)(word >> (cursor->big_endian ? 63 - i : i) & 1) << i;
    return flags;
}

/* Later versions only add to the end, so a field that is missing reads as 0. */
static void read_attr(struct perf_event *event, struct bytes attr, bool big_endian)
{
    struct cursor cursor = cursor_at(attr, 0, big_endian);
    event->type = cursor_u32(&cursor);
    cursor_u32(&cursor); /* its size */
    event->config = cursor_u64(&cursor);
    event->period_or_frequency = cursor_u64(&cursor);
    event->sample_type = cursor_u64(&cursor);
    event->read_format = cursor_u64(&cursor);
    event->flags = take_flags(&cursor);
    cursor = cursor_at(attr, BRANCH_TYPE_OFFSET, big_endian);
    event->branch_type = cursor_u64(&cursor);
    event->user_registers = cursor_u64(&cursor);
    cursor = cursor_at(attr, MAX_STACK_OFFSET, big_endian);
    event->max_stack = cursor_u16(&cursor);

    event->ip_offset = size_of_fields(event, HAS_IDENTIFIER);
    event->tid_offset = event->ip_offset + size_of_fields(event, HAS_IP);
    event->time_offset = event->tid_offset + size_of_fields(event, HAS_TID);
    event->cpu_offset =
        event->time_offset + size_of_fields(event, HAS_TIME | HAS_ADDR | HAS_ID | HAS_STREAM_ID);
    event->period_offset = event->cpu_offset + size_of_fields(event, HAS_CPU);
    event->fixed_size = event->period_offset + size_of_fields(event, HAS_PERIOD);
    if (event->flags & ATTR_SAMPLE_ID_ALL)
        event->trailer_size = size_of_fields(event, HAS_TID | HAS_TIME | HAS_ID | HAS_STREAM_ID |
                                                        HAS_CPU | HAS_IDENTIFIER);
}

/* perf ensures that the id is at the same place in the records of all events. */
static void locate_ids(struct perf_events *events)
{
    const struct perf_event *first = events->list.items[0];
    bool is_fixed = first->sample_type & HAS_IDENTIFIER;
    events->has_ids = events->list.count > 1 && (is_fixed || first->sample_type & HAS_ID);
    events->id_offset =
        is_fixed ? 0 : size_of_fields(first, HAS_IP | HAS_TID | HAS_TIME | HAS_ADDR);
    events->id_distance = is_fixed ? 8 : size_of_fields(first, HAS_ID | HAS_STREAM_ID | HAS_CPU);
}

enum profio_status perf_add_event(struct perf *perf, struct bytes attr, struct cursor ids,
                                  struct profio_error *error)
{
    struct perf_events *events = &perf->events;
    if (events->list.count >= MAX_EVENTS)
        return fail(error, PROFIO_ERROR_LIMIT, perf->source->name, TOO_MANY_EVENTS, MAX_EVENTS);
    struct perf_event *event = arena_alloc(&perf->source->arena, sizeof *event);
    if (!event || !vector_push(&events->list, event))
        return fail_memory(error);
    read_attr(event, attr, perf->big_endian);
    event->index = (uint16_t)(events->list.count - 1);
    event->marks_switches =
        event->type == TYPE_SOFTWARE && event->config == SOFTWARE_CONTEXT_SWITCHES;
    locate_ids(events);
    events->read_counters |= (event->sample_type & HAS_READ) != 0;
    events->copy_stacks |= (event->sample_type & HAS_STACK_USER) != 0;
    /* An id that is already in use shows a damaged list, which could be as long as the file, so
     * reading stops there. */
    for (bool added = true; added && cursor_left(&ids) >= 8;) {
        uint64_t id = cursor_u64(&ids);
        struct perf_event **owner =
            table_get(&events->by_id, &id, sizeof id, sizeof *owner, &added);
        if (!owner)
            return fail_memory(error);
        *owner = *owner ? *owner : event;
    }
    return PROFIO_OK;
}

void perf_name_event(struct perf *perf, struct perf_event *event, const char *name)
{
    event->name = name;
    event->is_off_cpu = event->type == TYPE_SOFTWARE && event->config == SOFTWARE_BPF_OUTPUT &&
                        text_starts_with(name, "offcpu-time");
    perf->events.has_off_cpu |= event->is_off_cpu;
}

bool perf_add_further_ids(struct perf *perf, struct cursor *body)
{
    struct perf_events *events = &perf->events;
    for (uint64_t count = cursor_u64(body); count > 0 && !body->failed; count--) {
        uint64_t index = cursor_u64(body), id = cursor_u64(body);
        body->failed |= index >= events->list.count;
        if (body->failed)
            break;
        struct perf_event **owner = table_get(&events->by_id, &id, sizeof id, sizeof *owner, NULL);
        if (!owner)
            return false;
        if (!*owner)
            *owner = events->list.items[index];
    }
    return true;
}

/* In a pipe the name has no NUL if it fills its last word. */
bool perf_name_by_config(struct perf *perf, struct cursor *cursor)
{
    uint64_t config = cursor_u64(cursor);
    size_t room = MIN_OF(cursor_left(cursor), (size_t)EVENT_NAME_ROOM);
    const char *name = (const char *)cursor_take(cursor, room);
    size_t length = name ? strnlen(name, room) : 0;
    for (size_t i = 0; length > 0 && i < perf->events.list.count; i++) {
        struct perf_event *event = perf->events.list.items[i];
        if (event->type != TYPE_TRACEPOINT || event->config != config || event->name)
            continue;
        event->name = arena_copy_text(&perf->source->arena, name, length);
        if (!event->name)
            return false;
    }
    return true;
}

void perf_update_event(struct perf *perf, struct cursor *body)
{
    uint64_t kind = cursor_u64(body);
    struct perf_event *event = perf_event_of_id(perf, cursor_u64(body));
    if (event && kind == UPDATE_SCALE) {
        uint64_t bits = cursor_u64(body);
        memcpy(&event->scale, &bits, sizeof bits);
    } else if (event && (kind == UPDATE_UNIT || kind == UPDATE_NAME)) {
        const char *text = perf_take_last_text(body);
        if (*text && kind == UPDATE_NAME)
            perf_name_event(perf, event, text);
        else if (*text)
            event->unit = text;
    }
}

struct perf_event *perf_event_of_id(const struct perf *perf, uint64_t id)
{
    struct perf_event *const *owner = table_find(&perf->events.by_id, &id, sizeof id);
    return owner ? *owner : NULL;
}

/* Returns the event of a kernel record other than a sample, or NULL if its id is unknown. */
static struct perf_event *event_of(const struct perf *perf, const struct perf_record *record)
{
    const struct perf_events *events = &perf->events;
    struct perf_event *first = events->list.count > 0 ? events->list.items[0] : NULL;
    if (!first || !events->has_ids || first->trailer_size == 0)
        return first;
    struct cursor cursor = record->body;
    cursor_take(&cursor, (uint64_t)cursor.size - events->id_distance);
    uint64_t id = cursor_u64(&cursor);
    /* Records that perf synthesizes have the id 0, and the first event's layout. */
    return id == 0 ? first : perf_event_of_id(perf, id);
}

struct perf_origin perf_take_origin(const struct perf *perf, struct perf_record *record)
{
    struct perf_origin origin = {event_of(perf, record), PROFIO_UNKNOWN, PROFIO_UNKNOWN,
                                 PROFIO_UNKNOWN, 0};
    const struct perf_event *layout = origin.event                  ? origin.event
                                      : perf->events.list.count > 0 ? perf->events.list.items[0]
                                                                    : NULL;
    struct cursor *body = &record->body, trailer = *body;
    body->failed |= layout && layout->trailer_size > body->size;
    if (!layout || layout->trailer_size == 0 || body->failed)
        return origin;
    trailer.position = body->size -= layout->trailer_size;
    if (layout->sample_type & HAS_TID) {
        origin.pid = perf_take_id(&trailer);
        origin.tid = perf_take_id(&trailer);
    }
    origin.time = layout->sample_type & HAS_TIME ? cursor_u64(&trailer) : 0;
    origin.time = origin.time == UINT64_MAX ? 0 : origin.time;
    cursor_take(&trailer, size_of_fields(layout, HAS_ID | HAS_STREAM_ID));
    if (layout->sample_type & HAS_CPU && origin.time != 0)
        origin.cpu = perf_take_id(&trailer);
    return origin;
}

uint64_t perf_time_of(const struct perf *perf, struct perf_record *record)
{
    if (!perf->is_sorted)
        return 0;
    if (record->type != PERF_SAMPLE)
        return record->type < PERF_FIRST_OF_TOOL ? perf_take_origin(perf, record).time : 0;
    const struct perf_event *event = perf_event_of_sample(perf, record);
    if (!event || !(event->sample_type & HAS_TIME))
        return 0;
    cursor_take(&record->body, event->time_offset);
    return cursor_u64(&record->body);
}
