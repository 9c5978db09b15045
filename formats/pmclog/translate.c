#include "formats/pmclog/translate.h"

#include <stdio.h>
#include <string.h>

#include "base/error.h"
#include "base/text.h"
#include "formats/pmclog/catalog.h"
#include "formats/pmclog/sample.h"

enum {
    NANOSECOND_WRAP = 1 << 28,
    SHORTEST_BUILD_ID = 8 /* digits */
};

struct step {
    struct pmclog_log *log;
    struct pmclog_storage *storage;
    const struct pmclog_entry *entry;
    int64_t time_ns;
};

/* Most pmclog records give exactly one record. A function named draft_... fills that in and leaves
 * it to its caller to emit. */
static struct profio_record *draft(const struct step *step, enum profio_record_kind kind)
{
    struct profio_record *record = source_draft(step->log->source, kind);
    record->time_ns = step->time_ns;
    return record;
}

static struct profio_record *draft_marker(const struct step *step, const char *name)
{
    struct profio_record *record = draft(step, PROFIO_RECORD_MARKER);
    record->as.name = name;
    record->details = details_of(&step->storage->details);
    return record;
}

static void add_pmcid(const struct step *step, struct profio_record *record)
{
    if (step->log->source->is_verbatim)
        details_add_hex(&step->storage->details, "pmcid", step->entry->pmcid);
    record->details = details_of(&step->storage->details);
}

static int64_t thread_of(const struct step *step)
{
    return step->log->layout.family == FAMILY_B ? step->entry->tid : PROFIO_UNKNOWN;
}

/* Family A drops the top bits of its nanoseconds. Time is taken not to run backwards. */
static uint64_t restore_stamp(struct pmclog_log *log, const struct pmclog_entry *entry)
{
    uint64_t second = (uint64_t)entry->seconds * NS_PER_SECOND;
    uint64_t stamp = second + entry->nanoseconds;
    while (stamp < log->last_stamp && stamp + NANOSECOND_WRAP < second + NS_PER_SECOND)
        stamp += NANOSECOND_WRAP;
    log->last_stamp = stamp;
    return stamp;
}

static int64_t time_of(struct pmclog_log *log, const struct pmclog_entry *entry)
{
    if (log->layout.family == FAMILY_A) {
        uint64_t stamp = restore_stamp(log, entry);
        return stamp > log->time_zero ? (int64_t)(stamp - log->time_zero) : 0;
    }
    if (log->clock_hz == 0)
        return PROFIO_UNKNOWN;
    return ticks_to_ns(MAX_OF(entry->counter, log->time_zero) - log->time_zero, log->clock_hz);
}

/* Without a clock rate, records are read in file order. The kernel writes execs and mappings at
 * once and other records later, so the cycle counts of a process's latest exec and mapping show
 * which records came too late. */
struct latest_loads {
    uint64_t exec_counter, map_counter, map_start;
};

static bool note_load(const struct step *step)
{
    const struct pmclog_entry *entry = step->entry;
    if (step->log->layout.family == FAMILY_A || step->log->clock_hz != 0)
        return true;
    struct latest_loads *loads =
        table_get(&step->log->loads, &entry->pid, sizeof entry->pid, sizeof *loads, NULL);
    if (loads && entry->header.type == PMCLOG_PROCEXEC)
        loads->exec_counter = entry->counter;
    else if (loads)
        *loads = (struct latest_loads){loads->exec_counter, entry->counter, entry->start};
    return loads != NULL;
}

static bool is_older_than_exec(const struct step *step, int32_t pid)
{
    const struct latest_loads *loads = table_find(&step->log->loads, &pid, sizeof pid);
    return loads && loads->exec_counter > step->entry->counter;
}

/* Whether a MAP_OUT would remove a mapping that is newer than itself. */
static bool is_older_than_mapping(const struct step *step)
{
    const struct pmclog_entry *entry = step->entry;
    const struct latest_loads *loads =
        table_find(&step->log->loads, &entry->pid, sizeof entry->pid);
    return loads && loads->map_counter > entry->counter && loads->map_start >= entry->start &&
           loads->map_start < entry->end;
}

/* The sysctl kern.build_id gives whole bytes in hex. Any other text is ignored. */
static const char *kernel_build_id(const struct pmclog_log *log)
{
    const char *id = log->identity.preamble.kernel_build_id;
    size_t digits = strspn(id, "0123456789abcdefABCDEF");
    bool is_valid = !id[digits] && digits >= SHORTEST_BUILD_ID && digits % 2 == 0;
    return is_valid && id[strspn(id, "0")] ? id : NULL;
}

/* Stands in for a lost mapping of the kernel, so that its build id still counts. The address need
 * only lie below the kernel, except on PowerPC, where it would have to be exact. */
static bool map_unlisted_kernel(const struct step *step, uint64_t pc)
{
    struct pmclog_log *log = step->log;
    const char *build_id = kernel_build_id(log);
    log->kernel_assumed = true;
    if (!build_id || log->source->is_verbatim || text_compare(log->architecture, "powerpc") == 0)
        return true;
    draft(step, PROFIO_RECORD_MAP)->as.map = (struct profio_map){.path = "kernel",
                                                                 .anchor = PROFIO_ANCHOR_KERNEL,
                                                                 .address = pc >> 31 << 31,
                                                                 .kernel = true,
                                                                 .build_id = build_id};
    return source_emit(log->source);
}

static bool translate_sample(const struct step *step, const struct pmclog_counter *counter)
{
    const struct pmclog_entry *entry = step->entry;
    struct pmclog_storage *storage = step->storage;
    struct profio_sample sample;
    pmclog_read_sample(step->log, entry, counter, storage->pcs, &storage->details, &sample);
    if (sample.kernel && sample.depth > 0 && !step->log->kernel_seen &&
        !step->log->kernel_assumed && !map_unlisted_kernel(step, sample.pcs[0]))
        return false;

    struct profio_record *record = draft(step, PROFIO_RECORD_SAMPLE);
    record->as.sample = sample;
    record->event = counter->event;
    record->pid = entry->pid;
    if (entry->header.type == PMCLOG_PCSAMPLE) {
        record->cpu = pmclog_counter_cpu(step->log, entry->pmcid);
        details_add_text(&storage->details, "record", "pcsample");
    } else {
        record->cpu = entry->flags >> 16;
        record->tid = thread_of(step);
    }
    add_pmcid(step, record);
    step->log->late_records += !sample.kernel && is_older_than_exec(step, entry->pid);
    return source_emit(step->log->source);
}

static void draft_count(const struct step *step, const struct pmclog_counter *counter)
{
    bool is_delta = step->entry->header.type == PMCLOG_PROCCSW;
    struct profio_record *record = draft(step, PROFIO_RECORD_READING);
    record->event = counter->event;
    record->pid = step->entry->pid;
    add_pmcid(step, record);
    record->tid = is_delta ? thread_of(step) : PROFIO_UNKNOWN;
    record->as.reading =
        reading_of(is_delta ? PROFIO_READING_DELTA : PROFIO_READING_TOTAL, step->entry->value);
}

/* `counter` is NULL for the short form, which says neither what nor how much was lost. */
static void draft_drop(const struct step *step, const struct pmclog_counter *counter)
{
    struct profio_record *record = draft(step, PROFIO_RECORD_LOST);
    record->as.lost = PROFIO_UNKNOWN;
    if (counter) {
        details_add_hex(&step->storage->details, "reasons", step->entry->flags);
        record->details = details_of(&step->storage->details);
        record->event = counter->event;
        record->cpu = step->entry->cpu;
        record->as.lost = (int64_t)step->entry->value;
    }
}

static void draft_allocation(const struct step *step, const struct pmclog_counter *counter)
{
    const struct pmclog_entry *entry = step->entry;
    details_add_hex(&step->storage->details, "pmcid", entry->pmcid);
    details_add_hex(&step->storage->details, "flags", entry->flags);
    if (step->log->layout.family == FAMILY_B)
        details_add_count(&step->storage->details, "rate", entry->value);
    if (entry->header.type == PMCLOG_PMCALLOCATEDYN)
        details_add_text(&step->storage->details, "record", "allocatedyn");
    struct profio_record *record = draft_marker(step, "allocate");
    record->event = counter->event;
    record->cpu = pmclog_counter_cpu(step->log, entry->pmcid);
}

/* For the records that refer to a counter. */
static enum profio_status translate_counted(const struct step *step, struct profio_error *error)
{
    enum pmclog_type type = step->entry->header.type;
    bool allocates = type == PMCLOG_PMCALLOCATE || type == PMCLOG_PMCALLOCATEDYN, defined;
    struct pmclog_counter *counter;
    enum profio_status status = (allocates ? pmclog_allocate : pmclog_find_counter)(
        step->log, step->entry, &counter, &defined, error);
    if (status != PROFIO_OK)
        return status;
    if (defined) {
        draft(step, PROFIO_RECORD_EVENT)->event = counter->event;
        if (!source_emit(step->log->source))
            return fail_memory(error);
    }

    if (allocates)
        draft_allocation(step, counter);
    else if (type == PMCLOG_PROCCSW || type == PMCLOG_PROCEXIT)
        draft_count(step, counter);
    else if (type == PMCLOG_DROPNOTIFY)
        draft_drop(step, counter);
    else
        return fail_memory_unless(translate_sample(step, counter), error);
    return fail_memory_unless(source_emit(step->log->source), error);
}

static struct profio_record *draft_name(const struct step *step, const char *name)
{
    struct profio_record *record = draft(step, PROFIO_RECORD_NAME);
    record->pid = step->entry->pid;
    record->as.name = name;
    return record;
}

static bool translate_attachment(const struct step *step)
{
    const struct pmclog_entry *entry = step->entry;
    struct source *source = step->log->source;
    details_add_hex(&step->storage->details, "pmcid", entry->pmcid);
    details_add_text(&step->storage->details, "path", entry->path);
    draft_marker(step, entry->path ? "attach" : "detach")->pid = entry->pid;
    if (!entry->path)
        return source_emit(source);
    if (!source_emit(source))
        return false;
    draft_name(step, text_base_name(entry->path));
    /* Version 1 has no mapping records, so this is the only record of a program that was already
     * running. */
    if (step->log->layout.major == 1) {
        if (!source_emit(source))
            return false;
        struct profio_record *record = draft(step, PROFIO_RECORD_MAP);
        record->pid = entry->pid;
        record->as.map = (struct profio_map){.path = entry->path, .anchor = PROFIO_ANCHOR_NONE};
    }
    return source_emit(source);
}

/* FreeBSD links programs below this and loads the run-time linker above it. */
static uint64_t lowest_linker_address(const struct pmclog_log *log)
{
    bool is_mips64 = log->layout.address_bytes == 8 && text_compare(log->architecture, "mips") == 0;
    return is_mips64 ? 0x140000000 : 0x20000000;
}

static void draft_exec(const struct step *step)
{
    const struct pmclog_entry *entry = step->entry;
    struct pmclog_log *log = step->log;
    struct profio_record *record = draft(step, PROFIO_RECORD_EXEC);
    struct profio_exec *exec = &record->as.exec;
    record->pid = entry->pid;
    if (!entry->short_form)
        add_pmcid(step, record);
    *exec = (struct profio_exec){.path = entry->path, .anchor = PROFIO_ANCHOR_NONE};
    if (log->layout.major >= 10) {
        exec->anchor = PROFIO_ANCHOR_BIAS;
        exec->address = entry->end;
        exec->linker_bias = entry->start;
    } else if (!entry->short_form) {
        exec->anchor = PROFIO_ANCHOR_ENTRY;
        exec->address = entry->start;
    }
    if (exec->anchor == PROFIO_ANCHOR_BIAS ? exec->linker_bias != exec->address
                                           : exec->address >= lowest_linker_address(log)) {
        exec->linker = "/libexec/ld-elf.so.1";
        exec->compat_linker = log->layout.address_room == 8 ? "/libexec/ld-elf32.so.1" : NULL;
    }
}

static void draft_fork(const struct step *step)
{
    const struct pmclog_entry *entry = step->entry;
    /* Applied now, it would give the child its parent's program in place of its own. */
    if (is_older_than_exec(step, entry->child)) {
        details_add_count(&step->storage->details, "parent", (uint32_t)entry->pid);
        draft_marker(step, "late-fork")->pid = entry->child;
        return;
    }
    step->log->late_records += is_older_than_exec(step, entry->pid);
    struct profio_record *record = draft(step, PROFIO_RECORD_FORK);
    record->pid = entry->child;
    record->as.parent = entry->pid;
}

static struct profio_record *set_mapping_pid(struct profio_record *record, int32_t pid)
{
    record->pid = pid == PMCLOG_KERNEL_PID ? PROFIO_UNKNOWN : pid;
    return record;
}

static void draft_unmap(const struct step *step)
{
    const struct pmclog_entry *entry = step->entry;
    if (is_older_than_mapping(step)) {
        step->log->late_records++;
        details_add_hex(&step->storage->details, "start", entry->start);
        details_add_hex(&step->storage->details, "end", entry->end);
        set_mapping_pid(draft_marker(step, "late-unmap"), entry->pid);
        return;
    }
    struct profio_record *record = set_mapping_pid(draft(step, PROFIO_RECORD_UNMAP), entry->pid);
    record->as.unmap =
        (struct profio_unmap){entry->start, entry->end, entry->pid == PMCLOG_KERNEL_PID};
}

static void draft_map(const struct step *step)
{
    const struct pmclog_entry *entry = step->entry;
    struct profio_record *record = set_mapping_pid(draft(step, PROFIO_RECORD_MAP), entry->pid);
    bool kernel = entry->pid == PMCLOG_KERNEL_PID;
    /* The kernel is listed first, and again for each further counter; the rest are modules. */
    struct pmclog_log *log = step->log;
    if (kernel && !log->kernel_seen && !text_ends_with(entry->path, ".ko")) {
        log->kernel_seen = true;
        log->kernel_start = entry->start;
    }
    bool is_kernel = log->kernel_seen && entry->start == log->kernel_start;
    record->as.map =
        (struct profio_map){.path = entry->path,
                            .anchor = !kernel     ? PROFIO_ANCHOR_CODE
                                      : is_kernel ? PROFIO_ANCHOR_KERNEL
                                                  : PROFIO_ANCHOR_START,
                            .address = entry->start,
                            .page_size = entry->page_shift >= 12 && entry->page_shift <= 30
                                             ? (uint64_t)1 << entry->page_shift
                                             : 0,
                            .kernel = kernel,
                            .build_id = kernel && is_kernel ? kernel_build_id(log) : NULL};
}

static void draft_task_name(const struct step *step)
{
    struct profio_record *record = draft_name(step, step->entry->name);
    if (step->entry->header.type == PMCLOG_THR_CREATE)
        record->tid = step->entry->tid;
    details_add_hex(&step->storage->details, "flags", step->entry->flags);
    record->details = details_of(&step->storage->details);
}

static enum profio_status translate_entry(const struct step *step, struct profio_error *error)
{
    const struct pmclog_entry *entry = step->entry;
    switch (entry->header.type) {
    case PMCLOG_CALLCHAIN:
    case PMCLOG_PCSAMPLE:
    case PMCLOG_PROCCSW:
    case PMCLOG_PROCEXIT:
    case PMCLOG_PMCALLOCATE:
    case PMCLOG_PMCALLOCATEDYN:
        return translate_counted(step, error);
    case PMCLOG_DROPNOTIFY:
        if (!entry->short_form)
            return translate_counted(step, error);
        draft_drop(step, NULL);
        break;
    case PMCLOG_PROCEXEC:
        draft_exec(step);
        break;
    case PMCLOG_PMCATTACH:
    case PMCLOG_PMCDETACH:
        return fail_memory_unless(translate_attachment(step), error);
    case PMCLOG_PROCFORK:
        draft_fork(step);
        break;
    case PMCLOG_SYSEXIT:
        draft(step, PROFIO_RECORD_EXIT)->pid = entry->pid;
        break;
    case PMCLOG_THR_EXIT:
        draft(step, PROFIO_RECORD_EXIT)->tid = entry->tid;
        break;
    case PMCLOG_MAP_IN:
        draft_map(step);
        break;
    case PMCLOG_MAP_OUT:
        draft_unmap(step);
        break;
    case PMCLOG_MAPPINGCHANGE:
        if (entry->flags == PMCLOG_MAPPING_INSERTED)
            draft_map(step);
        else
            draft_unmap(step);
        break;
    case PMCLOG_THR_CREATE:
    case PMCLOG_PROC_CREATE:
        draft_task_name(step);
        break;
    case PMCLOG_USERDATA:
        details_add_count(&step->storage->details, "value", entry->value);
        draft_marker(step, "userdata");
        break;
    case PMCLOG_CLOSELOG: /* other CPUs' buffers still follow */
        draft_marker(step, "closelog");
        break;
    default:
        details_add_count(&step->storage->details, "record_type", entry->header.type_number);
        details_add_count(&step->storage->details, "length", entry->header.length);
        draft_marker(step, "unknown");
        break;
    }
    return fail_memory_unless(source_emit(step->log->source), error);
}

enum profio_status pmclog_translate(struct pmclog_log *log, const struct merged_record *record,
                                    struct pmclog_storage *storage, struct profio_error *error)
{
    storage->details.count = 0;
    bool is_copy = record->copy.size > 0;
    if (!pmclog_decode(&log->layout, is_copy ? record->copy : log->source->bytes,
                       is_copy ? 0 : record->offset, &storage->entry))
        return fail_at(error, PROFIO_ERROR_DAMAGED, log->source->name, record->offset,
                       "the file changed while it was read");
    struct step step = {log, storage, &storage->entry, time_of(log, &storage->entry)};
    enum pmclog_type type = storage->entry.header.type;
    if ((type == PMCLOG_PROCEXEC || type == PMCLOG_MAP_IN) && !note_load(&step))
        return fail_memory(error);
    return translate_entry(&step, error);
}

bool pmclog_translate_start(const struct pmclog_log *log, struct pmclog_storage *storage)
{
    const struct pmclog_preamble *preamble = &log->identity.preamble;
    struct detail_list *details = &storage->details;
    details->count = 0;
    if (log->identity.has_initialize) {
        details_add_hex(details, "version_word", log->version);
        details_add_hex(details, "cpu_type", log->cpu_type);
    }
    details_add_text(details, "cpuid", log->cpuid);
    if (log->clock_hz)
        details_add_count(details, "clock_hz", log->clock_hz);
    details_add_text(details, "cpu_model", preamble->cpu_model);
    details_add_text(details, "os_release", preamble->os_release);
    details_add_text(details, "kernel_build_id", preamble->kernel_build_id);
    details_add_text(details, "requested_event", preamble->event);

    snprintf(storage->version, sizeof storage->version, "%u.%u", (unsigned)(log->version >> 24),
             (unsigned)(log->version >> 16 & 0xff));
    struct profio_capture capture = {
        .version = log->identity.has_initialize ? storage->version : NULL,
        .cpu = pmclog_cpu_name(log->cpu_type),
        .architecture = log->architecture,
        .addresses_cut = log->layout.address_bytes < log->layout.address_room,
        .big_endian = log->layout.big_endian,
        .timed = log->layout.family == FAMILY_A || log->clock_hz != 0,
        .address_bytes = log->layout.address_bytes,
        /* Only x86 stamps its records with a counter that runs at the processor's rate. */
        .nominal_hz = pmclog_cpu_is_x86(log->cpu_type) ? log->clock_hz : 0,
    };
    details_add_text(details, "os_release", log->facts->release);
    struct profio_capture *started = source_start_capture(log->source, &capture, details);
    if (started)
        started->start_time = log->start_time;
    return started != NULL;
}
