/* The first pass over a log: it finds the valid records and notes their times. */
#include "formats/pmclog/chains.h"

#include <string.h>

#include "base/error.h"
#include "base/text.h"

struct scan {
    struct pmclog_log *log;
    struct bytes bytes;
    size_t unknown_records, first_unknown;
    struct table processes; /* pid to struct process_start */
};

struct process_start {
    bool is_attached, executes;
};

/* Skips what stands at `offset` in place of a record, up to where reading can resume. Returns false
 * when memory runs out. */
static bool skip_damage(struct scan *scan, size_t *position)
{
    size_t offset = *position;
    const struct pmclog_layout *layout = &scan->log->layout;
    size_t resume = *position = pmclog_resume(layout, scan->bytes, offset + 1, scan->bytes.size);
    size_t size = resume - offset;
    struct pmclog_header header;
    bool has_header = pmclog_read_header(layout, scan->bytes, offset, &header);
    bool ends_log = resume == scan->bytes.size || pmclog_starts_log(scan->bytes, resume);
    struct source *source = scan->log->source;
    if (ends_log && has_header && header.length > size)
        return source_warn_of_damage(source, "truncated", offset, size,
                                     "the log is cut inside a record of %zu bytes", header.length);
    if (ends_log && size < 4)
        return source_warn_of_damage(source, "truncated", offset, size,
                                     "the log is cut inside a record's header");

    return source_warn_of_damage(source, "damaged", offset, size, "%s",
                                 has_header ? "damaged record"
                                            : "damaged data in place of a record");
}

static bool is_sample(enum pmclog_type type)
{
    return type == PMCLOG_CALLCHAIN || type == PMCLOG_PCSAMPLE;
}

/* A cheap test for a record that is longer than it should be. Stale bytes can hold old records, so
 * only what the kernel always writes is searched. */
static bool may_hide_records(const struct scan *scan, size_t offset,
                             const struct pmclog_entry *entry)
{
    const struct pmclog_layout *layout = &scan->log->layout;
    const uint8_t *end = scan->bytes.data + offset + entry->header.length;
    if (!pmclog_length_is_usual(layout->family, &entry->header))
        return true;
    switch (entry->header.type) {
    case PMCLOG_CALLCHAIN:
        return layout->address_bytes == layout->address_room &&
               memchr(end - cursor_left(&entry->pcs), PMCLOG_MAGIC, cursor_left(&entry->pcs));
    case PMCLOG_PMCATTACH:
    case PMCLOG_PROCEXEC:
    case PMCLOG_MAP_IN:
        return (size_t)((const char *)end - entry->path) > strlen(entry->path) + 12;
    default:
        return false;
    }
}

/* A record holds damage if valid records start inside it. With no header behind it, it also does
 * if it is of no known type, or is a sample that no counter could have taken. */
static bool is_intact(const struct scan *scan, size_t offset, const struct pmclog_entry *entry)
{
    const struct pmclog_log *log = scan->log;
    size_t end = offset + entry->header.length;
    struct pmclog_header next;
    bool is_followed = end == scan->bytes.size ||
                       pmclog_read_header(&log->layout, scan->bytes, end, &next) ||
                       pmclog_starts_log(scan->bytes, end);
    if (is_followed)
        return !may_hide_records(scan, offset, entry) ||
               !pmclog_hides_records(&log->layout, scan->bytes, offset, end);
    if (pmclog_resume(&log->layout, scan->bytes, offset + 1, end) < end)
        return false;
    if (!is_sample(entry->header.type))
        return pmclog_length_is_usual(log->layout.family, &entry->header);
    return entry->depth > 0 && (table_count(&log->counters) == 0 ||
                                table_find(&log->counters, &entry->pmcid, sizeof entry->pmcid));
}

static bool note_allocation(struct pmclog_log *log, size_t offset, uint32_t pmcid)
{
    struct pmclog_counter *counter = pmclog_counter(log, pmcid);
    if (counter && counter->first_allocation == 0)
        counter->first_allocation = offset + 1;
    return counter != NULL;
}

/* pmcstat starts a command by attaching to a child of its own, which then executes it. The file may
 * have the two records in either order. */
static bool note_start(struct scan *scan, const struct pmclog_entry *entry)
{
    struct process_start *start =
        table_get(&scan->processes, &entry->pid, sizeof entry->pid, sizeof *start, NULL);
    if (!start)
        return false;
    *(entry->header.type == PMCLOG_PMCATTACH ? &start->is_attached : &start->executes) = true;
    scan->log->has_attachment |= start->is_attached;
    scan->log->starts_command |= start->is_attached && start->executes;
    return true;
}

static uint64_t process_changed_by(const struct pmclog_entry *entry)
{
    switch (entry->header.type) {
    case PMCLOG_PROCFORK:
        return (uint32_t)entry->child;
    case PMCLOG_PROCEXEC:
    case PMCLOG_MAP_IN:
    case PMCLOG_MAP_OUT:
    case PMCLOG_THR_CREATE:
    case PMCLOG_PROC_CREATE:
        return entry->pid == PMCLOG_KERNEL_PID ? EVERY_PROCESS : (uint32_t)entry->pid;
    case PMCLOG_SYSEXIT:
    case PMCLOG_THR_EXIT:
    case PMCLOG_PROCEXIT:
    case PMCLOG_DROPNOTIFY:
        return NO_PROCESS;
    default:
        return EVERY_PROCESS;
    }
}

static bool note_record(struct scan *scan, size_t offset, const struct pmclog_entry *entry)
{
    struct pmclog_log *log = scan->log;
    enum pmclog_type type = entry->header.type;
    /* With one time for all, the merge keeps file order. */
    uint64_t time = pmclog_is_sorted(log) ? entry->counter : 0;
    if (log->clock_hz && !log->identity.has_initialize)
        log->time_zero = MIN_OF(log->time_zero, entry->counter);
    if (type == PMCLOG_UNKNOWN && scan->unknown_records++ == 0)
        scan->first_unknown = offset;
    if (is_sample(type) || type == PMCLOG_PROCCSW || type == PMCLOG_UNKNOWN)
        return merge_add_sample(&log->merge, offset, entry->header.length, time);
    if ((type == PMCLOG_PMCALLOCATE || type == PMCLOG_PMCALLOCATEDYN) &&
        !note_allocation(log, offset, entry->pmcid))
        return false;
    if ((type == PMCLOG_PMCATTACH || type == PMCLOG_PROCEXEC) && !note_start(scan, entry))
        return false;
    log->merge.exits += type == PMCLOG_SYSEXIT || type == PMCLOG_PROCEXIT;
    return type == PMCLOG_INITIALIZE ||
           merge_add_change(&log->merge, offset, time, process_changed_by(entry));
}

static bool warn_of_unknown(const struct scan *scan)
{
    struct source *source = scan->log->source;
    return scan->unknown_records == 0 ||
           source_warn(source, "unknown-records",
                       "offset %zu: skipped %zu record%s of unknown type, the first one here",
                       scan->first_unknown, scan->unknown_records, plural(scan->unknown_records));
}

/* In the middle of a file, what only resembles an INITIALIZE, or is one but cut, is damage. */
static bool starts_next_log(const struct scan *scan, size_t offset)
{
    struct pmclog_identity identity;
    if (!pmclog_starts_log(scan->bytes, offset) ||
        pmclog_identify(scan->log->source, offset, &identity, NULL) == PROFIO_ERROR_DAMAGED)
        return false;
    return !identity.has_initialize ||
           (identity.layout.major >= 1 && identity.layout.major <= PMCLOG_HIGHEST_LIKELY_MAJOR);
}

/* Whether the record needs no test for the start of another log. Family B's INITIALIZE has the
 * type number of family A's MAPPINGCHANGE, but neither of its kinds. */
static bool continues_log(const struct pmclog_entry *entry)
{
    return is_sample(entry->header.type) ||
           (entry->header.type == PMCLOG_MAPPINGCHANGE &&
            (entry->flags == PMCLOG_MAPPING_INSERTED || entry->flags == PMCLOG_MAPPING_DELETED));
}

enum profio_status pmclog_scan(struct pmclog_log *log, struct profio_error *error)
{
    struct scan scan = {.log = log, .bytes = log->source->bytes};
    size_t offset = log->identity.first_record;
    size_t start = log->identity.preamble_end;
    bool ok = true;
    if (!log->identity.has_initialize)
        ok = source_warn_of_damage(
            log->source, "damaged", start, offset - start,
            "the start of the log is lost, with the version and perhaps events and mappings");
    else if (offset > start)
        ok = source_warn_of_damage(log->source, "damaged", start, offset - start,
                                   "other data ahead of the log");

    struct run_search chains = pmclog_search_chains(log);
    while (ok && (ok = pmclog_take_chains(log, &chains, &offset)) && offset < scan.bytes.size) {
        struct pmclog_entry entry;
        bool decoded = pmclog_decode(&log->layout, scan.bytes, offset, &entry);
        bool is_first = offset == log->identity.first_record;
        if (!is_first && !(decoded && continues_log(&entry)) && starts_next_log(&scan, offset))
            break;
        if (!decoded || (entry.header.type == PMCLOG_INITIALIZE && !is_first) ||
            !is_intact(&scan, offset, &entry)) {
            ok = skip_damage(&scan, &offset);
            continue;
        }
        ok = note_record(&scan, offset, &entry);
        source_mark_read(log->source, &log->source->input, offset, entry.header.length);
        offset += entry.header.length;
    }
    run_search_end(&chains);
    table_free(&scan.processes);
    if (!ok || !warn_of_unknown(&scan))
        return fail_memory(error);
    log->end = offset;
    merge_start(&log->merge);
    return PROFIO_OK;
}
