/* The first pass: finds the valid records, takes in those that describe the recording, and hands
 * the rest to the merge. */
#include <inttypes.h>

#include "base/error.h"
#include "base/spool.h"
#include "base/text.h"
#include "formats/perf/header.h"
#include "formats/perf/plain_samples.h"
#include "formats/perf/sample.h"

enum {
    RECORDS_TO_TRUST = 3,
    MAX_UNKNOWN_IN_A_ROW = 16
};

struct scan {
    struct perf *perf;
    struct profio_error *error;
    struct perf_part part; /* a copy, since the list grows */
    struct spool compressed;
    struct plain_samples plain;
    bool has_begun; /* the first of the kernel's records was seen */
    uint64_t unknown;
    uint32_t first_unknown;
};

static bool is_known(uint32_t type)
{
    return (type >= PERF_MMAP && type <= PERF_LAST_OF_KERNEL) ||
           (type >= PERF_FIRST_OF_TOOL && type <= PERF_LAST_OF_TOOL) ||
           (type >= PERF_FIRST_OF_SIMPLEPERF && type <= PERF_LAST_OF_SIMPLEPERF);
}

/* The kernel pads its records to whole words. */
static bool looks_valid(const struct perf_record *record)
{
    return !record->body.failed && is_known(record->type) &&
           (record->size % 8 == 0 || record->type >= PERF_FIRST_OF_TOOL);
}

static struct perf_record record_at(const struct scan *scan, size_t offset)
{
    return perf_record_in(scan->part.bytes, offset, scan->perf->big_endian);
}

/* Two kinds of record are followed by data that their size leaves out. Older versions of simpleperf
 * do count their tracing data. */
static uint64_t whole_size(struct perf_record record)
{
    uint64_t more = record.type == PERF_AUXTRACE       ? cursor_u64(&record.body)
                    : record.type == PERF_TRACING_DATA ? cursor_u32(&record.body)
                                                       : 0;
    if (record.type == PERF_TRACING_DATA && more <= cursor_left(&record.body))
        return record.size;
    return record.size + MIN_OF(more, INT64_MAX);
}

/* Whether `wanted` valid records, or the end, can be reached from `offset` by their sizes. */
static bool reaches_valid_records(const struct scan *scan, size_t offset, unsigned wanted,
                                  unsigned most_unknown)
{
    size_t end = scan->part.bytes.size;
    while (wanted > 0 && offset < end) {
        struct perf_record record = record_at(scan, offset);
        if (record.body.failed || whole_size(record) > end - offset)
            return false;
        if (looks_valid(&record))
            wanted--;
        else if (is_known(record.type) || most_unknown-- == 0)
            return false;
        offset += (size_t)whole_size(record);
    }
    return true;
}

static size_t find_next_valid(const struct scan *scan, size_t offset)
{
    while (offset < scan->part.bytes.size &&
           !reaches_valid_records(scan, offset, RECORDS_TO_TRUST, 0))
        offset++;
    return offset;
}

static bool warn(struct scan *scan, const char *code, size_t offset, size_t skipped,
                 const char *cause)
{
    return source_warn_of_file(scan->perf->source, scan->part.name, code, offset, skipped, cause);
}

/* Whether the records can be sorted by time is decided by the events that come before the kernel's
 * first record. */
static void decide_if_sorted(struct perf *perf)
{
    perf->is_sorted = perf->events.list.count > 0;
    for (size_t i = 0; i < perf->events.list.count; i++) {
        const struct perf_event *event = perf->events.list.items[i];
        perf->is_sorted &= event->sample_type & HAS_TIME && event->trailer_size > 0;
    }
}

static inline bool schedule(struct scan *scan, const struct perf_record *record, uint64_t time)
{
    struct perf *perf = scan->perf;
    return merge_add_sample(&perf->merge, record->offset, record->size, perf->is_sorted ? time : 0);
}

/* A record that affects a single process starts with its id. */
static uint64_t process_changed_by(const struct perf_record *record)
{
    struct cursor body = record->body;
    body.position = 0;
    switch (record->type) {
    case PERF_MMAP:
    case PERF_MMAP2:
        return perf_mode_of(record) == PERF_MODE_KERNEL ? EVERY_PROCESS : cursor_u32(&body);
    case PERF_COMM:
    case PERF_FORK:
        return cursor_u32(&body);
    case PERF_KSYMBOL:
        return EVERY_PROCESS;
    default:
        return NO_PROCESS;
    }
}

/* Schedules a record that samples must be ordered against. */
static bool schedule_change(struct scan *scan, const struct perf_record *record, uint64_t time)
{
    struct perf *perf = scan->perf;
    uint64_t process = process_changed_by(record);
    perf->merge.exits += record->type == PERF_EXIT;
    return merge_add_change(&perf->merge, record->offset, perf->is_sorted ? time : 0, process) &&
           (!perf->events.has_off_cpu ||
            table_get(&perf->processes, &process, sizeof process, 0, NULL));
}

static bool scan_sample(struct scan *scan, struct perf_record *record)
{
    struct perf *perf = scan->perf;
    struct perf_event *event = perf_event_of_sample(perf, record);
    struct perf_sample sample;
    perf->counts.strays += !event;
    if (!event || !perf_read_sample(perf, record, event, &sample)) {
        record->body.failed = event != NULL;
        return true;
    }
    perf_note_period(event, sample.counters.count == 0 ? sample.period : 0);
    perf->counts.samples++;
    perf->counts.has_idle |= sample.origin.pid == 0;
    perf_note_time(&perf->counts, sample.is_sum_of_run ? 0 : sample.origin.time);
    return (!UNLIKELY(event->marks_switches) || perf_note_switch_sample(perf, *record, sample)) &&
           schedule(scan, record, sample.origin.time);
}

static bool scan_kernel_record(struct scan *scan, struct perf_record *record)
{
    struct perf *perf = scan->perf;
    struct perf_origin origin = perf_take_origin(perf, record);
    struct cursor *body = &record->body;
    bool is_change = true, ok = true;
    switch (record->type) {
    case PERF_MMAP:
    case PERF_MMAP2:
    case PERF_KSYMBOL:
        ok = perf_note_mapping(perf, record, &origin);
        break;
    case PERF_COMM:
        cursor_u64(body);
        perf_take_last_text(body);
        break;
    case PERF_FORK:
    case PERF_EXIT:
        cursor_take(body, 16);
        break;
    case PERF_LOST:
        cursor_take(body, 16);
        perf->counts.has_overflowed = true;
        break;
    case PERF_LOST_SAMPLES:
        cursor_u64(body);
        perf->counts.has_final_losses |= perf_is_final_loss_count(record, &origin);
        break;
    case PERF_THROTTLE:
        perf->counts.throttles++;
        if (origin.event)
            origin.event->is_throttled = true;
        break;
    case PERF_UNTHROTTLE:
        break;
    case PERF_SWITCH:
    case PERF_SWITCH_CPU_WIDE:
        ok = body->failed || perf_note_switch_record(perf, record, &origin);
        is_change = false;
        break;
    case PERF_DEFERRED_CHAIN:
        ok = perf_note_deferred_chain(perf, record, &origin);
        is_change = false;
        break;
    default:
        /* It emits nothing, and adding it keeps a stretch of samples in one piece. */
        is_change = false;
    }
    if (!ok || body->failed)
        return ok;
    perf_note_time(&perf->counts, origin.time);
    return (is_change ? schedule_change : schedule)(scan, record, origin.time);
}

static enum profio_status scan_attr(struct scan *scan, struct cursor *body)
{
    struct cursor start = *body;
    cursor_u32(&start);
    uint32_t size = cursor_u32(&start);
    struct bytes attr = {NULL, size ? size : FIRST_ATTR_SIZE};
    attr.data = cursor_take(body, attr.size);
    body->failed |= attr.size < FIRST_ATTR_SIZE;
    return body->failed ? PROFIO_OK : perf_add_event(scan->perf, attr, *body, scan->error);
}

static enum profio_status scan_compressed(struct scan *scan, struct perf_record *record)
{
    struct cursor *body = &record->body;
    uint64_t size = record->type == PERF_COMPRESSED2 ? cursor_u64(body) : cursor_left(body);
    const uint8_t *data = cursor_take(body, size);
    body->failed |= scan->part.is_decompressed;
    return body->failed ? PROFIO_OK
                        : spool_write(&scan->compressed, data, (size_t)size, scan->error);
}

static void scan_tracing_data(struct scan *scan, struct perf_record *record)
{
    bool follows = whole_size(*record) > record->size;
    uint32_t size = cursor_u32(&record->body);
    size_t start = record->offset - (size_t)scan->part.base +
                   (follows ? record->size : RECORD_HEADER_SIZE + record->body.position);
    perf_read_tracing_data(scan->perf, bytes_part(scan->part.bytes, start, size));
}

static bool may_change_events(uint32_t type)
{
    return type == PERF_ATTR || type == PERF_EVENT_TYPE || type == PERF_TRACING_DATA ||
           type == PERF_EVENT_UPDATE || type == PERF_FURTHER_IDS || type == PERF_FEATURE;
}

static enum profio_status scan_tool_record(struct scan *scan, struct perf_record *record)
{
    if (may_change_events(record->type))
        run_search_end(&scan->plain.search);
    struct perf *perf = scan->perf;
    struct cursor *body = &record->body;
    bool ok = true;
    switch (record->type) {
    case PERF_ATTR:
        return scan_attr(scan, body);
    case PERF_EVENT_TYPE:
        ok = perf_name_by_config(perf, body);
        break;
    case PERF_TRACING_DATA:
        scan_tracing_data(scan, record);
        break;
    case PERF_EVENT_UPDATE:
        perf_update_event(perf, body);
        break;
    case PERF_FURTHER_IDS:
        ok = perf_add_further_ids(perf, body);
        break;
    case PERF_BUILD_ID:
        ok = perf_note_build_id(perf, record);
        break;
    case PERF_FEATURE: {
        uint64_t feature = cursor_u64(body);
        ok = body->failed || cursor_left(body) == 0 || perf_read_feature(perf, feature, body);
        break;
    }
    case PERF_COMPRESSED:
    case PERF_COMPRESSED2:
        return scan_compressed(scan, record);
    case PERF_AUXTRACE:
        perf->counts.trace_bytes += cursor_u64(body);
        break;
    case PERF_STAT:
    case PERF_STAT_ROUND:
    case PERF_THREAD_MAP:
    case PERF_CPU_MAP:
        ok = perf_note_stat(perf, record) &&
             (record->type != PERF_STAT || body->failed || schedule(scan, record, 0));
        break;
    default:
        break;
    }
    return fail_memory_unless(ok, scan->error);
}

static enum profio_status scan_record(struct scan *scan, struct perf_record *record)
{
    size_t offset = record->offset;
    record->offset += (size_t)scan->part.base;
    if (!scan->has_begun && record->type < PERF_FIRST_OF_TOOL) {
        scan->has_begun = true;
        decide_if_sorted(scan->perf);
    }
    bool is_sample = record->type == PERF_SAMPLE;
    enum profio_status status =
        record->type >= PERF_FIRST_OF_TOOL
            ? scan_tool_record(scan, record)
            : fail_memory_unless(is_sample ? scan_sample(scan, record)
                                           : scan_kernel_record(scan, record),
                                 scan->error);
    if (status != PROFIO_OK || !record->body.failed)
        return status;
    const char *cause = is_sample ? "a sample is too short for its fields"
                                  : "a record does not hold what its type calls for";
    return fail_memory_unless(warn(scan, "damaged", offset, record->size, cause), scan->error);
}

/* Whether the bytes at `offset` are the start of a record whose end is missing. */
static bool is_cut_at(const struct scan *scan, size_t offset)
{
    struct perf_record record = record_at(scan, offset);
    size_t left = scan->part.bytes.size - offset;
    return left < RECORD_HEADER_SIZE || (is_known(record.type) && whole_size(record) > left);
}

/* Moves `position` to where reading can go on. The contents of a truncated record can look like
 * records, but those would not reach exactly to the end. */
static bool skip_damage(struct scan *scan, size_t *position)
{
    size_t offset = *position, next = find_next_valid(scan, offset + 1),
           end = scan->part.bytes.size;
    bool is_cut = is_cut_at(scan, offset) &&
                  (next == end || !reaches_valid_records(scan, next, UINT32_MAX, 0));
    *position = is_cut ? end : next;
    if (!is_cut)
        return warn(scan, "damaged", offset, next - offset, "no sound record starts here");
    const char *cause =
        scan->part.end_reason ? scan->part.end_reason : "the data ends within a record";
    scan->part.end_reason = NULL;
    return warn(scan, "truncated", offset, end - offset, cause);
}

static enum profio_status scan_records(struct scan *scan)
{
    size_t offset = scan->part.start, end = scan->part.bytes.size;
    bool ok = true;
    while (ok && (ok = perf_take_plain_samples(&scan->plain, &offset)) && offset < end) {
        struct perf_record record = record_at(scan, offset);
        uint64_t size = whole_size(record);
        if (looks_valid(&record) && size <= end - offset) {
            enum profio_status status = scan_record(scan, &record);
            if (status != PROFIO_OK)
                return status;
            perf_mark_read(scan->perf, record.offset, (size_t)size);
            offset += (size_t)size;
        } else if (!is_known(record.type) &&
                   reaches_valid_records(scan, offset, 1, MAX_UNKNOWN_IN_A_ROW)) {
            scan->first_unknown = scan->unknown++ ? scan->first_unknown : record.type;
            offset += record.size;
        } else {
            ok = skip_damage(scan, &offset);
        }
    }
    if (ok && scan->part.end_reason)
        ok = warn(scan, scan->part.is_decompressed ? "damaged" : "truncated", end, 0,
                  scan->part.end_reason);
    return fail_memory_unless(ok, scan->error);
}

static enum profio_status scan_part(struct scan *scan, size_t index)
{
    scan->part = scan->perf->parts.list.items[index];
    scan->compressed = spool_start(scan->part.name, 0);

    struct input compressed = {0};
    enum profio_status status =
        spool_finish(&scan->compressed, scan_records(scan), &compressed, scan->error);
    run_search_end(&scan->plain.search);
    if (status == PROFIO_OK && compressed.bytes.size > 0)
        status = perf_add_decompressed(scan->perf, scan->part.name, &compressed, scan->error);
    input_close(&compressed);
    return status;
}

enum profio_status perf_scan(struct perf *perf, struct profio_error *error)
{
    struct source *source = perf->source;
    struct scan scan = {.perf = perf, .error = error};
    scan.plain = (struct plain_samples){.perf = perf, .part = &scan.part};
    for (size_t i = 0; i < perf->parts.list.count; i++) {
        enum profio_status status = scan_part(&scan, i);
        if (status != PROFIO_OK)
            return status;
    }
    if (scan.unknown > 0 &&
        !source_warn(source, "unknown-records",
                     "skipped %" PRIu64 " record%s of unknown type, such as %" PRIu32, scan.unknown,
                     plural(scan.unknown), scan.first_unknown))
        return fail_memory(error);
    if (perf->events.list.count == 0)
        return fail_at(error, PROFIO_ERROR_DAMAGED, source->name, source->bytes.size,
                       "the data ends before it describes any event");
    perf_sort_modules(&perf->maps);
    merge_start(&perf->merge);
    return PROFIO_OK;
}
