/* From perf's records to the event model. */
#include "formats/perf/perf.h"
#include "formats/perf/sample.h"

struct profio_record *perf_draft(struct perf *perf, enum profio_record_kind kind,
                                 const struct perf_origin *origin)
{
    struct profio_record *record = source_draft(perf->source, kind);
    uint64_t start = perf->counts.first_time;
    record->pid = origin->pid;
    record->tid = origin->tid;
    record->cpu = origin->cpu;
    if (perf->source->capture.timed)
        record->time_ns =
            (int64_t)MIN_OF(origin->time > start ? origin->time - start : 0, INT64_MAX);
    return record;
}

/* Drafts a record of the whole process. */
static struct profio_record *draft_for_process(struct perf *perf, enum profio_record_kind kind,
                                               struct perf_origin origin)
{
    origin.tid = PROFIO_UNKNOWN;
    return perf_draft(perf, kind, &origin);
}

bool perf_emit_name(struct perf *perf, const struct perf_origin *origin, const char *name)
{
    const char **kept =
        table_get(&perf->names, &origin->tid, sizeof origin->tid, sizeof *kept, NULL);
    if (!kept)
        return false;
    *kept = name;
    if (!name || origin->tid == PROFIO_UNKNOWN)
        return true;
    if (origin->tid == origin->pid) {
        draft_for_process(perf, PROFIO_RECORD_NAME, *origin)->as.name = name;
        if (!source_emit(perf->source))
            return false;
    }
    perf_draft(perf, PROFIO_RECORD_NAME, origin)->as.name = name;
    return source_emit(perf->source);
}

static bool translate_comm(struct perf *perf, struct perf_record *record, struct perf_origin origin)
{
    origin.pid = perf_take_id(&record->body);
    origin.tid = perf_take_id(&record->body);
    if (record->misc & MISC_COMM_EXEC) {
        draft_for_process(perf, PROFIO_RECORD_EXEC, origin)->as.exec = (struct profio_exec){0};
        if (!source_emit(perf->source))
            return false;
    }
    return perf_emit_name(perf, &origin, perf_take_last_text(&record->body));
}

/* A task starts with the name of the thread that made it. perf also writes a fork for each task
 * that was already running, and then gives its own name and mappings. */
static bool translate_fork(struct perf *perf, struct perf_record *record, struct perf_origin origin)
{
    struct cursor *body = &record->body;
    origin.pid = perf_take_id(body);
    int64_t parent = perf_take_id(body);
    origin.tid = perf_take_id(body);
    int64_t parent_thread = perf_take_id(body);
    if (record->type == PERF_EXIT) {
        origin.tid = origin.tid == origin.pid ? PROFIO_UNKNOWN : origin.tid;
        perf_draft(perf, PROFIO_RECORD_EXIT, &origin);
        return source_emit(perf->source);
    }
    if (record->misc & MISC_FORK_LISTED || (perf->is_sorted && origin.time == 0))
        return true;
    if (origin.pid != parent) {
        draft_for_process(perf, PROFIO_RECORD_FORK, origin)->as.parent = parent;
        if (!source_emit(perf->source))
            return false;
    }
    const char *const *name = table_find(&perf->names, &parent_thread, sizeof parent_thread);
    return perf_emit_name(perf, &origin, name ? *name : NULL);
}

static bool emit_marker(struct perf *perf, const struct perf_origin *origin, const char *name)
{
    struct profio_record *record = perf_draft(perf, PROFIO_RECORD_MARKER, origin);
    record->event = origin->event ? origin->event->defined : NULL;
    record->as.name = name;
    record->details = details_of(&perf->details);
    return source_emit(perf->source);
}

bool perf_is_final_loss_count(const struct perf_record *record, const struct perf_origin *origin)
{
    return origin->time == 0 && origin->event && origin->event->read_format & READS_LOST &&
           !(record->misc & MISC_LOST_TO_FILTER);
}

/* Since 6.1 perf ends with each event's count of drops, which includes those that the kernel has
 * reported for whole buffers. */
static bool translate_lost(struct perf *perf, struct perf_record *record, struct perf_origin origin)
{
    bool is_overflow = record->type == PERF_LOST;
    cursor_take(&record->body, is_overflow ? 8 : 0);
    uint64_t count = cursor_u64(&record->body);
    if (is_overflow ? perf->counts.has_final_losses : record->misc & MISC_LOST_TO_FILTER) {
        details_add_count(&perf->details, "records", count);
        return emit_marker(perf, &origin, is_overflow ? "overflow" : "filtered");
    }
    origin.pid = origin.tid = PROFIO_UNKNOWN;
    struct profio_record *lost = perf_draft(perf, PROFIO_RECORD_LOST, &origin);
    if (origin.time == 0)
        lost->time_ns = PROFIO_UNKNOWN;
    lost->event = is_overflow ? perf->sole_event : origin.event ? origin.event->defined : NULL;
    lost->as.lost = (int64_t)MIN_OF(count, INT64_MAX);
    return source_emit(perf->source);
}

bool perf_translate(struct perf *perf, struct perf_record *record)
{
    if (record->type == PERF_SAMPLE)
        return perf_translate_sample(perf, record);
    if (record->type == PERF_STAT)
        return perf_translate_stat(perf, record);
    struct perf_origin origin = perf_take_origin(perf, record);
    perf->details.count = 0;
    switch (record->type) {
    case PERF_MMAP:
    case PERF_MMAP2:
    case PERF_KSYMBOL:
        return perf_translate_mapping(perf, record, origin);
    case PERF_COMM:
        return translate_comm(perf, record, origin);
    case PERF_FORK:
    case PERF_EXIT:
        return translate_fork(perf, record, origin);
    case PERF_LOST:
    case PERF_LOST_SAMPLES:
        return translate_lost(perf, record, origin);
    case PERF_SWITCH:
    case PERF_SWITCH_CPU_WIDE:
        return perf_translate_wait(perf, record, &origin);
    case PERF_THROTTLE:
    case PERF_UNTHROTTLE:
        return emit_marker(perf, &origin,
                           record->type == PERF_THROTTLE ? "throttle" : "unthrottle");
    default:
        return true;
    }
}
