/* FreeBSD's hwpmc log. A file may hold several logs end to end, and each is a capture. */
#include <inttypes.h>
#include <string.h>

#include "base/error.h"
#include "base/text.h"
#include "formats/order/batch.h"
#include "formats/pmclog/catalog.h"
#include "formats/pmclog/sample.h"
#include "formats/pmclog/survey.h"
#include "formats/pmclog/translate.h"

enum {
    NEWEST_MAJOR = 10
};

#define END_OF_YEAR_9999 253402300799u

struct pmclog_reader {
    struct pack_facts facts;
    struct pmclog_log log;
    struct pmclog_storage storage;
};

static size_t peek(void *context, size_t offset, uint64_t *time)
{
    const struct pmclog_log *log = context;
    struct cursor cursor = cursor_at(log->source->bytes, offset, log->layout.big_endian);
    size_t length = cursor_u32(&cursor) & 0xffff;
    cursor_take(&cursor, 4);
    *time = pmclog_is_sorted(log) ? cursor_u64(&cursor) : 0;
    return MAX_OF(length, 4u); /* moves on even if the file has changed since the scan */
}

static void mark_read(void *context, size_t offset, size_t size)
{
    struct source *source = ((struct pmclog_log *)context)->source;
    source_mark_read(source, &source->input, offset, size);
}

static void release(const void *context, size_t start, size_t end)
{
    input_release(&((const struct pmclog_log *)context)->source->input, start, end);
}

struct log_bytes {
    struct bytes bytes;
    bool big_endian;
};

/* Summarizes a record of family B. All bytes after the header identify a call chain. */
static ALWAYS_INLINE bool summarize(const void *context, size_t offset,
                                    struct sample_summary *summary)
{
    const struct log_bytes *log = context;
    const uint8_t *record = log->bytes.data + offset;
    size_t left = log->bytes.size - offset; /* the file may have changed since the scan */
    size_t header_size = pmclog_header_size(FAMILY_B);
    summary->size = header_size;
    if (UNLIKELY(left < header_size))
        return false;
    uint32_t word = load_u32(record, log->big_endian);
    size_t size = summary->size = MAX_OF(word & 0xffff, header_size);
    summary->time = load_u64(record + 8, log->big_endian);
    if (size > left || size < 2 * header_size || (word >> 16 & 0xff) != PMCLOG_CALLCHAIN)
        return false;
    summary->record = record;
    summary->process = load_u32(record + header_size, log->big_endian);
    summary->chain_start = header_size;
    summary->chain_size = size - header_size;
    return true;
}

static bool group_stretch(const void *context, const struct merge_stretch *stretch,
                          struct batch *batch)
{
    const struct pmclog_log *log = context;
    return log->layout.big_endian
               ? batch_add_stretch(batch, stretch, summarize,
                                   &(struct log_bytes){log->source->bytes, true})
               : batch_add_stretch(batch, stretch, summarize,
                                   &(struct log_bytes){log->source->bytes, false});
}

static void free_log(struct pmclog_log *log)
{
    merge_free(&log->merge);
    table_free(&log->counters);
    table_free(&log->kinds);
    table_free(&log->owners);
    table_free(&log->loads);
    table_free(&log->index_names);
}

/* Takes the target and the clock from the first record, which is INITIALIZE unless that is lost. */
static void read_first_record(struct pmclog_log *log)
{
    struct pmclog_entry first = {0};
    pmclog_decode(&log->layout, log->source->bytes, log->identity.first_record, &first);
    bool initialized = log->identity.has_initialize;
    log->version = first.version;
    log->cpu_type = initialized ? first.cpu_type : PMCLOG_NO_CPU_TYPE;
    unsigned machine = log->identity.preamble.machine;
    log->architecture = pmclog_architecture(log->cpu_type, machine);
    log->is_arm64 = pmclog_is_arm64(log->cpu_type, machine);
    if (log->layout.family == FAMILY_A) {
        log->start_time = first.seconds;
        log->time_zero = (uint64_t)first.seconds * NS_PER_SECOND + first.nanoseconds;
        log->last_stamp = log->time_zero;
        return;
    }
    if (initialized)
        memcpy(log->cpuid, first.name, sizeof log->cpuid);
    log->start_time = initialized && first.wall_seconds <= END_OF_YEAR_9999
                          ? (int64_t)first.wall_seconds
                          : PROFIO_UNKNOWN;
    log->time_zero = first.counter;
    log->clock_hz = log->source->settings.clock_hz;
    if (log->clock_hz == 0 && first.clock_hz <= MAX_CLOCK_HZ)
        log->clock_hz = first.clock_hz;
}

static enum profio_status start_log(struct pmclog_reader *reader, struct source *source,
                                    size_t offset, struct profio_error *error)
{
    struct pmclog_log *log = &reader->log;
    free_log(log);
    *log = (struct pmclog_log){
        .source = source,
        .facts = &reader->facts,
        .merge =
            merge_of((struct merge_callbacks){peek, mark_read, NULL, release}, log, source->jobs)};

    enum profio_status status = pmclog_identify(source, offset, &log->identity, error);
    if (status != PROFIO_OK)
        return status;
    log->layout = log->identity.layout;
    pmclog_survey(source->bytes, log->identity.first_record, source->settings.address_bytes,
                  &log->layout);
    bool ok = log->layout.major <= NEWEST_MAJOR ||
              source_warn(source, "newer-version",
                          "pmclog version %u is newer than any that profio knows; read as %d",
                          log->layout.major, NEWEST_MAJOR);
    read_first_record(log);

    /* Samples are grouped only in a sorted log. In any other, the time or the validity of a sample
     * depends on those before it. */
    log->merge.format.group_stretch = pmclog_is_sorted(log) ? group_stretch : NULL;
    if (!ok || !pmclog_warn_of_addresses(log) || !pmclog_translate_start(log, &reader->storage))
        return fail_memory(error);
    status = pmclog_scan(log, error);
    source->capture_start = offset;
    source->capture_end = log->end;
    /* pmcstat reads only the first log of a file. */
    return status == PROFIO_OK && offset == 0 ? fail_memory_unless(pmclog_name_indexes(log), error)
                                              : status;
}

static bool warn_of_late_records(struct pmclog_log *log)
{
    return log->late_records == 0 ||
           source_warn(
               log->source, "uncertain-order",
               "%" PRIu64
               " record%s may be older than an exec or a mapping that the file has first, so "
               "some samples may be misnamed; the log has no clock rate to order it by. If the "
               "CPUs share a counter, give --set clock_hz=N",
               log->late_records, plural(log->late_records));
}

static enum profio_status step(void *state, struct profio_error *error)
{
    struct pmclog_reader *reader = state;
    struct pmclog_log *log = &reader->log;
    struct merged_record next;
    enum profio_status status =
        merge_next(&log->merge, log->source->order, &next, &log->source->repeats, error);
    if (status == PROFIO_OK) {
        status = pmclog_translate(log, &next, &reader->storage, error);
        merge_step_over(&log->merge, reader->storage.entry.header.length);
        return status;
    }
    if (status != PROFIO_END)
        return status;
    if (!warn_of_late_records(log))
        return fail_memory(error);
    return log->end < log->source->bytes.size ? start_log(reader, log->source, log->end, error)
                                              : PROFIO_END;
}

static enum profio_status open_reader(struct source *source, void *state,
                                      struct profio_error *error)
{
    struct pmclog_reader *reader = state;
    enum profio_status status = pack_facts_read(&reader->facts, source, error);
    return status == PROFIO_OK ? start_log(reader, source, 0, error) : status;
}

static void close_reader(void *state)
{
    struct pmclog_reader *reader = state;
    free_log(&reader->log);
    pack_facts_free(&reader->facts);
}

const struct format pmclog_format = {
    .about = {"pmclog", "logs of the hwpmc driver, as pmcstat writes them"},
    .probe = pmclog_probe,
    .state_size = sizeof(struct pmclog_reader),
    .open = open_reader,
    .step = step,
    .close = close_reader,
    .passes = 2,
};
