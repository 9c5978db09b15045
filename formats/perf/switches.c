#include "formats/perf/switches.h"

#include "base/sort.h"
#include "formats/perf/perf.h"
#include "formats/perf/sample.h"

void perf_read_tracing_data(struct perf *perf, struct bytes data)
{
    struct switch_layout layout;
    if (!perf_find_switch_layout(data, &layout))
        return;
    perf->switches.layout = layout;
    for (size_t i = 0; i < perf->events.list.count; i++) {
        struct perf_event *event = perf->events.list.items[i];
        event->marks_switches |= event->type == TYPE_TRACEPOINT && event->config == layout.id &&
                                 event->sample_type & HAS_RAW;
    }
}

static struct perf_switch switch_at(const struct perf_record *record,
                                    const struct perf_origin *origin, enum switch_kind kind)
{
    return (struct perf_switch){.key = {origin->time, record->offset},
                                .tid = origin->tid < 0 ? 0 : (uint32_t)origin->tid,
                                .kind = kind};
}

/* `event` is NULL for a record. A CPU's own records are in order in the file. */
static bool note_cpu(struct perf_switches *switches, int64_t cpu, const struct perf_event *event,
                     struct perf_switch *added)
{
    int64_t key[] = {cpu, event ? event->index : -1};
    bool is_new = false;
    if (!table_get(&switches->seen_cpus, key, sizeof key, 0, &is_new))
        return false;
    added->is_first_on_cpu = is_new;
    return true;
}

bool perf_note_switch_record(struct perf *perf, const struct perf_record *record,
                             const struct perf_origin *origin)
{
    struct perf_switches *switches = &perf->switches;
    struct perf_switch added =
        switch_at(record, origin, record->misc & MISC_SWITCH_OUT ? SWITCH_OUT : SWITCH_IN);
    added.cause = record->misc & MISC_SWITCH_PREEMPTED ? STOP_PREEMPTED : STOP_BLOCKED;
    switches->has_records = true;
    switches->has_preemptions |= added.cause == STOP_PREEMPTED;
    return note_cpu(switches, origin->cpu, NULL, &added) &&
           (added.tid == 0 || vector_push(&switches->list, added));
}

static uint64_t take_field(struct cursor *raw, struct trace_field field)
{
    raw->position = 0;
    cursor_take(raw, field.offset);
    return field.size == 4 ? cursor_u32(raw) : cursor_u64(raw);
}

/* False if the sample is too short for the fields. */
static bool read_fields(const struct switch_layout *layout, struct cursor raw,
                        struct perf_switch *added)
{
    uint64_t state = take_field(&raw, layout->state);
    added->cause = state & layout->dead_states      ? STOP_DEAD
                   : state & layout->stopped_states ? STOP_BLOCKED
                                                    : STOP_PREEMPTED;
    added->previous = (uint32_t)take_field(&raw, layout->previous);
    added->next = (uint32_t)take_field(&raw, layout->next);
    return !raw.failed;
}

bool perf_note_switch_sample(struct perf *perf, struct perf_record record,
                             struct perf_sample sample)
{
    const struct perf_event *event = sample.origin.event;
    bool is_traced = event->type == TYPE_TRACEPOINT;
    struct perf_switch added =
        switch_at(&record, &sample.origin, is_traced ? SWITCH_TRACED : SWITCH_COUNTED);
    added.event = event->index;
    return (is_traced &&
            !read_fields(&perf->switches.layout, perf_raw_field(&record, &sample), &added)) ||
           (note_cpu(&perf->switches, sample.origin.cpu, event, &added) &&
            vector_push(&perf->switches.list, added));
}

static bool add_task_change(struct perf *perf, struct merge_key key)
{
    struct perf_record record = perf_record_at(&perf->parts, key.offset, perf->big_endian);
    bool is_exec = record.type == PERF_COMM && record.misc & MISC_COMM_EXEC;
    if (!is_exec && record.type != PERF_FORK && record.type != PERF_EXIT)
        return true;
    cursor_take(&record.body, is_exec ? 4 : 8);
    return vector_push(
        &perf->switches.list,
        (struct perf_switch){.key = key,
                             .tid = cursor_u32(&record.body),
                             .kind = record.type == PERF_EXIT ? SWITCH_EXIT : SWITCH_BIRTH});
}

bool perf_complete_switches(struct perf *perf)
{
    for (size_t i = 0; perf->switches.has_records && i < perf->merge.changes.count; i++)
        if (!add_task_change(perf, perf->merge.changes.items[i].key))
            return false;
    vector_sort_by(&perf->switches.list, struct perf_switch, key.time, merge_compare_keys);
    return true;
}
