/* Emits what the scan found: the capture, its events, and warnings about the recording. */
#include <inttypes.h>

#include "base/error.h"
#include "base/text.h"
#include "formats/perf/catalog.h"
#include "formats/perf/folder.h"
#include "formats/perf/user_state.h"

enum {
    LONGEST_PLAN_IN_SPANS = 10
};

/* Each row matches the start of the machine's name from uname. The first match counts. */
static const struct uname_prefix {
    const char *start, *architecture;
    unsigned address_bytes;
} machines[] = {
    {"x86_64", "x86", 8},    {"i386", "x86", 4},    {"i486", "x86", 4},      {"i586", "x86", 4},
    {"i686", "x86", 4},      {"aarch64", "arm", 8}, {"arm64", "arm", 8},     {"arm", "arm", 4},
    {"mips64", "mips", 8},   {"mips", "mips", 4},   {"ppc64", "powerpc", 8}, {"ppc", "powerpc", 4},
    {"riscv64", "riscv", 8}, {"riscv", "riscv", 4},
};

/* Under linux32, a 64-bit kernel gives the name of a 32-bit machine. */
static void describe_machine(const struct perf *perf, struct profio_capture *capture)
{
    const char *name = perf->facts.machine;
    const struct uname_prefix *machine = NULL;
    for (size_t i = 0; name && !machine && i < COUNT_OF(machines); i++)
        machine = text_starts_with(name, machines[i].start) ? &machines[i] : NULL;
    capture->architecture = machine ? machine->architecture : NULL;
    capture->address_bytes = perf->maps.has_wide_addresses ? 8
                             : machine                     ? machine->address_bytes
                             : perf->maps.kernel.address   ? 4
                                                           : 0;
}

static bool is_timed(const struct perf *perf)
{
    for (size_t i = 0; i < perf->events.list.count; i++) {
        const struct perf_event *event = perf->events.list.items[i];
        if (event->has_samples && !(event->sample_type & HAS_TIME))
            return false;
    }
    return perf->counts.last_time > 0 || perf->stat.rounds.count > 0;
}

/* A copy that kept the modification time of its original seems to have been written before it was
 * created. */
static bool has_own_times(const struct input *input)
{
    return input->created_ns > 0 && input->created_ns <= input->written_ns;
}

/* `perf record` makes its file before it starts to record, so one that was written in less time
 * than it covers is a copy. */
static bool is_rewritten(const struct perf *perf)
{
    const struct input *input = &perf->source->input;
    const char *subcommand = perf->facts.subcommand;
    if (!subcommand || strcmp(subcommand, "record") != 0)
        return subcommand != NULL;
    return has_own_times(input) &&
           (uint64_t)(input->written_ns - input->created_ns) + FILE_TIME_TICK_NS <
               perf->counts.last_time - perf->counts.first_time;
}

static uint64_t wall_time(const struct perf_facts *facts, uint64_t time)
{
    return facts->wall_ns + (time - facts->clock_ns);
}

/* The times come from the recorded clock, or else from the creation time of the file that `perf
 * record` made. */
static void set_wall_times(const struct perf *perf, struct profio_capture *capture)
{
    const struct perf_facts *facts = &perf->facts;
    const struct input *input = &perf->source->input;
    if (facts->wall_ns && perf->counts.first_time) {
        uint64_t start = wall_time(facts, perf->counts.first_time);
        capture->start_time = (int64_t)(start / NS_PER_SECOND);
        capture->not_before_ns = (int64_t)(start & INT64_MAX);
        capture->ended_ns = (int64_t)(wall_time(facts, perf->counts.last_time) & INT64_MAX);
    } else if (facts->subcommand && !capture->is_rewritten && has_own_times(input)) {
        capture->not_before_ns = input->created_ns;
    }
}

/* Intel's processors state it in their name, as in "Xeon(R) CPU E5-2650 v4 @ 2.20GHz". */
static uint64_t nominal_hz(const char *cpu)
{
    const char *at = cpu && text_ends_with(cpu, "GHz") ? strstr(cpu, "@ ") : NULL;
    int64_t billionths = 0;
    return at && text_to_ns(at + 2, strlen(at + 2) - strlen("GHz"), &billionths)
               ? (uint64_t)billionths
               : 0;
}

/* A very long sleep is meant to be interrupted. The times of an original file show whether it was.
 * In a copy, the records must span a fair part of it. */
static int64_t planned_ns(const struct perf *perf)
{
    const struct input *input = &perf->source->input;
    int64_t planned = perf->facts.sleep_ns;
    uint64_t span = perf->counts.last_time - perf->counts.first_time;
    if (has_own_times(input) && !is_rewritten(perf) &&
        input->written_ns - input->created_ns > FILE_TIME_TICK_NS)
        return input->written_ns - input->created_ns >= planned - FILE_TIME_TICK_NS ? planned : 0;
    return span >= (uint64_t)planned / LONGEST_PLAN_IN_SPANS ? planned : 0;
}

static bool start_capture(struct perf *perf)
{
    const struct perf_facts *facts = &perf->facts;
    const struct perf_counts *counts = &perf->counts;
    struct profio_capture draft = {.version = facts->version,
                                   .cpu = facts->cpu ? facts->cpu : facts->machine,
                                   .big_endian = perf->big_endian,
                                   .timed = is_timed(perf),
                                   .system = "Linux",
                                   .release = facts->release,
                                   .host = facts->host,
                                   .nominal_hz = nominal_hz(facts->cpu),
                                   .cpu_count = perf->stat.cpus.count,
                                   .planned_ns = planned_ns(perf),
                                   .is_rewritten = is_rewritten(perf),
                                   .has_callers_in_calls = facts->is_simpleperf};
    if (!perf_find_kallsyms(perf->source, &draft.kallsyms))
        return false;
    describe_machine(perf, &draft);
    /* A file that was cut has lost the machine's name. Its kernel's address still shows PowerPC. */
    perf->may_be_powerpc = facts->machine ? text_compare(draft.architecture, "powerpc") == 0
                                          : perf->maps.kernel.address >> 60 == 0xc;
    struct detail_list details = {0};
    details_add_text(&details, "form",
                     perf->is_pipe     ? "pipe"
                     : perf->is_folder ? "folder"
                                       : "file");
    details_add_text(&details, "host", facts->host);
    details_add_text(&details, "os_release", facts->release);
    details_add_text(&details, "machine", facts->machine);
    details_add_text(&details, "cpuid", facts->cpuid);
    if (counts->first_time)
        details_add_count(&details, "time_zero_ns", counts->first_time);
    details_add_text(&details, "command", facts->command);
    struct profio_capture *capture = source_start_capture(perf->source, &draft, &details);
    if (!capture)
        return false;
    set_wall_times(perf, capture);
    if (draft.timed && counts->last_time)
        capture->duration_ns = (int64_t)MIN_OF(counts->last_time - counts->first_time, INT64_MAX);
    return true;
}

static bool is_tracking_event(const struct perf_event *event)
{
    return event->type == TYPE_SOFTWARE && event->config == SOFTWARE_DUMMY && !event->has_samples &&
           event->readings == 0;
}

static bool warn_of_unused(struct perf *perf, const struct perf_event *event)
{
    struct source *source = perf->source;
    const struct {
        bool is_there;
        const char *what;
    } parts[] = {
        {event->sample_type & HAS_BRANCH_STACK && !perf_records_calls(event),
         "its branch records are not used"},
        {event->type == TYPE_TRACEPOINT && event->sample_type & HAS_RAW && !event->marks_switches,
         "the fields of the tracepoint are unused"},
        {event->sample_type & HAS_AUX, "the hardware trace in its samples is not decoded"}};
    bool ok = true;
    for (size_t i = 0; event->has_samples && i < COUNT_OF(parts); i++)
        if (parts[i].is_there)
            ok &= source_warn(source, "unused-data", "%s has its sampled addresses, but %s",
                              event->defined->name, parts[i].what);
    if (event->sample_type > KNOWN_SAMPLE_FIELDS)
        ok &= source_warn(source, "newer-version",
                          "the samples of %s have fields that profio does not know, and takes to "
                          "follow the call chain",
                          event->defined->name);
    return ok;
}

/* perf has the kernel enable the counters of a command that it starts when that executes. Its map
 * of threads, which versions before 4.15 lack, has the id -1 for the whole system. */
static enum profio_scope find_scope(const struct perf *perf)
{
    const struct perf_event *first = perf->events.list.items[0];
    for (size_t i = 0; i < perf->events.list.count; i++)
        if (((const struct perf_event *)perf->events.list.items[i])->flags & ATTR_ENABLE_ON_EXEC)
            return PROFIO_SCOPE_COMMAND;
    struct cursor threads = perf->stat.threads;
    bool is_system = threads.size > 0 ? cursor_u64(&threads) >= UINT32_MAX
                                      : perf->counts.has_idle || first->sample_type & HAS_CPU;
    return is_system ? PROFIO_SCOPE_SYSTEM : PROFIO_SCOPE_PROCESS;
}

/* The kernel's own count of drops is for a buffer, which all events share. */
static enum profio_status define_events(struct perf *perf, struct profio_error *error)
{
    size_t count = 0;
    enum profio_scope scope = find_scope(perf);
    bool is_hybrid = perf_has_several_core_kinds(&perf->events);
    for (size_t i = 0; i < perf->events.list.count; i++)
        count += !is_tracking_event(perf->events.list.items[i]);
    for (size_t i = 0; i < perf->events.list.count; i++) {
        struct perf_event *event = perf->events.list.items[i];
        if (is_tracking_event(event))
            continue;
        struct detail_list details = {0};
        struct profio_event *defined,
            draft = perf_describe_event(event, &perf->source->arena, &details);
        draft.counts_lost =
            draft.sampled && !(event->flags & ATTR_WRITE_BACKWARD) &&
            (count == 1 || perf->counts.has_final_losses || !perf->counts.has_overflowed);
        draft.scope = scope;
        draft.samples_all &= perf->source->damage.reported == 0;
        draft.core_kind = is_hybrid ? perf_core_kind(event) : 0;
        enum profio_status status =
            draft.name ? source_emit_event(perf->source, &draft, NULL, &defined, error)
                       : fail_memory(error);
        if (status != PROFIO_OK)
            return status;
        event->defined = defined;
        perf->sole_event = count == 1 ? defined : NULL;
        if (!warn_of_unused(perf, event))
            return fail_memory(error);
    }
    return perf_derive_waits(perf, scope, error);
}

static bool warn_of_recording(struct perf *perf)
{
    struct source *source = perf->source;
    bool ok = true;
    const struct perf_counts *counts = &perf->counts;
    if (counts->strays > 0)
        ok &= warnings_add(&source->warnings, "damaged", SEVERE, NULL,
                           "%s: skipped %" PRIu64 " sample%s whose id is that of no event",
                           source->name, counts->strays, plural(counts->strays));
    if (counts->trace_bytes > 0)
        ok &= source_warn(source, "unused-data",
                          "%" PRIu64
                          " bytes of hardware trace are not decoded; `perf inject --itrace` "
                          "makes samples of them",
                          counts->trace_bytes);
    if (counts->throttles > 0)
        ok &=
            source_warn(source, "throttled",
                        "the kernel paused the sampling %" PRIu64 " time%s, so busy stretches are "
                        "undercounted; record at a lower rate",
                        counts->throttles, plural(counts->throttles));
    if (perf->maps.are_cut)
        ok &=
            source_warn(source, "partial-capture",
                        "perf gave up on listing the mappings of a process, so some of its samples "
                        "may be unresolved; record with a longer --proc-map-timeout");
    const struct perf_event *first = perf->events.list.items[0];
    if (first->flags & ATTR_WRITE_BACKWARD)
        ok &= source_warn(source, "partial-capture",
                          "was recorded with --overwrite, which keeps only the latest samples");
    bool has_several_buffers = table_count(&perf->events.by_id) > perf->events.list.count;
    if (!perf->is_sorted && counts->samples > 0 && has_several_buffers)
        ok &= source_warn(source, "uncertain-order",
                          "not all records have times, so they are read as they lie, and a sample "
                          "may meet the mappings of another moment");
    return ok;
}

enum profio_status perf_start(struct perf *perf, struct profio_error *error)
{
    enum profio_status status =
        start_capture(perf) ? define_events(perf, error) : fail_memory(error);
    if (status != PROFIO_OK)
        return status;
    struct perf_origin idle = {.cpu = PROFIO_UNKNOWN};
    bool ok = warn_of_recording(perf) && (perf->counts.samples == 0 || perf_emit_kernel(perf)) &&
              (!perf->counts.has_idle || perf_emit_name(perf, &idle, "swapper"));
    return fail_memory_unless(ok, error);
}
