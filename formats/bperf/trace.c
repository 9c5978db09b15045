#include "formats/bperf/trace.h"

#include <inttypes.h>

#include "base/error.h"
#include "base/text.h"

enum {
    FIRST_CAPACITY = 8,
    DEEPEST = 1 << 14
};

struct open_region {
    const char *name;
    uint64_t sums[BPERF_MOST_COSTS];
};

/* The open calls lie at the end of their arrays, innermost first, as a sample wants them. */
struct bperf_thread {
    uint32_t id;
    uint64_t generation;
    uint64_t *functions, *call_sites;
    size_t depth, capacity;
    struct bperf_meter meter;
    VECTOR(struct open_region) regions;
};

enum profio_status bperf_trace_start(struct bperf_trace *trace, const struct bperf_counter *mode,
                                     bool counts_lost, struct profio_error *error)
{
    struct source *source = trace->source;
    struct profio_event calls = {.name = "calls", .unit = "events", .counts_lost = counts_lost};
    struct profio_event time = {
        .name = "time", .unit = trace->clock_hz ? "ns" : "ticks", .counts_lost = counts_lost};
    enum profio_status status = trace->has_calls
                                    ? source_emit_event(source, &calls, NULL, &trace->calls, error)
                                    : PROFIO_OK;
    if (status == PROFIO_OK)
        status = source_emit_event(source, &time, NULL, &trace->costs[0], error);
    for (unsigned i = 0; status == PROFIO_OK && i < trace->counters; i++)
        status =
            bperf_emit_counter(source, mode, i, NULL, counts_lost, &trace->costs[1 + i], error);
    trace->pid = PROFIO_UNKNOWN;
    return status;
}

bool bperf_trace_name_region(struct bperf_trace *trace, uint64_t id, const char *name)
{
    const char **known = table_get(&trace->region_names, &id, sizeof id, sizeof *known, NULL);
    return known && (*known = table_intern(&trace->names, name)) != NULL;
}

static int64_t time_of(const struct bperf_trace *trace, uint64_t ticks)
{
    return trace->clock_hz ? ticks_to_ns(ticks, trace->clock_hz) : PROFIO_UNKNOWN;
}

int64_t bperf_trace_now(const struct bperf_trace *trace)
{
    return time_of(trace, trace->meter.sums[0]);
}

/* Converts the ends and not the difference, so that no rounding adds up. */
static uint64_t cost_between(const struct bperf_trace *trace, unsigned cost, const uint64_t *before,
                             const uint64_t *after)
{
    if (cost == 0 && trace->clock_hz)
        return (uint64_t)(time_of(trace, after[0]) - time_of(trace, before[0]));
    return after[cost] - before[cost];
}

/* False if no stretch ends at the entry. Broadcom's hook claims its slot before it reads the time,
 * so after preemption two neighbours can be out of order. The shim's never are. */
static bool advance(const struct bperf_trace *trace, struct bperf_meter *meter,
                    const struct bperf_entry *entry, uint64_t *backward)
{
    uint64_t ticks = (entry->time - meter->last.time) & trace->time_mask;
    bool may_go_back = !trace->layout.is_shims || trace->time_mask > UINT32_MAX;
    bool goes_back = meter->has_last && may_go_back && ticks > trace->time_mask / 2 + 1;
    bool ends_stretch = meter->has_last && !goes_back;
    *backward += goes_back;
    if (ends_stretch)
        meter->sums[0] += MIN_OF(ticks, INT64_MAX - meter->sums[0]);
    for (unsigned i = 0, stored = trace->first_counter; ends_stretch && i < trace->counters;
         i++, stored++)
        meter->sums[1 + i] +=
            bperf_difference(&trace->core, meter->last.counters[stored], entry->counters[stored]);
    meter->last = *entry;
    meter->has_last = true;
    return ends_stretch;
}

static struct profio_record *emit(const struct bperf_trace *trace, enum profio_record_kind kind,
                                  const struct profio_event *event,
                                  const struct bperf_thread *thread)
{
    struct profio_record *record = source_emit(trace->source, kind);
    record->event = event;
    record->pid = trace->pid;
    record->tid = thread->id;
    record->time_ns = bperf_trace_now(trace);
    return record;
}

static void emit_sample(const struct bperf_trace *trace, const struct profio_event *event,
                        const struct bperf_thread *thread, uint64_t weight)
{
    size_t top = thread->capacity - thread->depth;
    bool kernel = !trace->is_user && thread->depth > 0 &&
                  thread->functions[top] >> (8 * trace->layout.word - 1);
    emit(trace, PROFIO_RECORD_SAMPLE, event, thread)->as.sample = (struct profio_sample){
        .pcs = thread->functions + top,
        .depth = thread->depth,
        .kernel_depth = kernel ? thread->depth : 0,
        .kernel = kernel,
        .traced = true,
        .weight = weight,
        .call_sites = trace->layout.is_shims ? thread->call_sites + top : NULL};
}

/* Returns the meter that measures the entry's thread. */
static const struct bperf_meter *end_stretch(struct bperf_trace *trace, struct bperf_thread *thread,
                                             const struct bperf_entry *entry)
{
    struct bperf_meter *meter = trace->times_each_thread ? &thread->meter : &trace->meter;
    const struct bperf_thread *runner = trace->times_each_thread ? thread : trace->last_thread;
    uint64_t before[BPERF_MOST_COSTS], ignored = 0;
    memcpy(before, meter->sums, sizeof before);
    if (trace->times_each_thread)
        advance(trace, &trace->meter, entry, &ignored);
    bool has_stretch = advance(trace, meter, entry, &trace->backward) && trace->has_calls;
    for (unsigned cost = 0; has_stretch && cost <= trace->counters; cost++) {
        uint64_t weight = cost_between(trace, cost, before, meter->sums);
        if (weight > 0 || runner->depth > 0)
            emit_sample(trace, trace->costs[cost], runner, weight);
    }
    trace->last_thread = thread;
    return meter;
}

static bool make_room(struct bperf_thread *thread)
{
    if (thread->depth < thread->capacity)
        return true;
    size_t old = thread->capacity, capacity = MAX_OF(2 * old, (size_t)FIRST_CAPACITY);
    uint64_t *both = calloc(2 * capacity, sizeof *both);
    if (!both)
        return false;
    if (old > 0) {
        memcpy(both + capacity - old, thread->functions, old * sizeof *both);
        memcpy(both + 2 * capacity - old, thread->call_sites, old * sizeof *both);
    }
    free(thread->functions);
    thread->functions = both;
    thread->call_sites = both + capacity;
    thread->capacity = capacity;
    return true;
}

static struct bperf_thread *thread_of(struct bperf_trace *trace, uint32_t id)
{
    struct bperf_thread *thread = trace->last_thread;
    if (!thread || thread->id != id)
        thread = table_get(&trace->threads, &id, sizeof id, sizeof *thread, NULL);
    if (!thread)
        return NULL;
    thread->id = id;
    if (thread->generation != trace->generation) {
        thread->generation = trace->generation;
        thread->depth = thread->regions.count = 0;
        thread->meter.has_last = false;
    }
    return make_room(thread) ? thread : NULL;
}

static void enter(struct bperf_trace *trace, struct bperf_thread *thread,
                  const struct bperf_entry *entry)
{
    size_t top = thread->capacity - ++thread->depth;
    thread->functions[top] = entry->function;
    thread->call_sites[top] = entry->call_site;
    if (trace->calls)
        emit_sample(trace, trace->calls, thread, 1);
}

/* A longjmp leaves calls without their exits. */
static void leave(struct bperf_trace *trace, struct bperf_thread *thread, uint64_t function)
{
    for (size_t depth = thread->depth; depth > 0; depth--) {
        if (thread->functions[thread->capacity - depth] == function) {
            thread->depth = depth - 1;
            return;
        }
    }
    trace->stray_exits++;
}

static const char *region_name(const struct bperf_trace *trace, uint64_t id)
{
    const char **name = table_find(&trace->region_names, &id, sizeof id);
    return name ? *name : NULL;
}

static bool start_region(struct bperf_trace *trace, struct bperf_thread *thread,
                         const struct bperf_meter *meter, uint64_t id)
{
    struct open_region region = {region_name(trace, id), {0}};
    memcpy(region.sums, meter->sums, sizeof region.sums);
    trace->open_regions++;
    return !region.name || vector_push(&thread->regions, region);
}

/* Regions may overlap without nesting. */
static void stop_region(struct bperf_trace *trace, struct bperf_thread *thread,
                        const struct bperf_meter *meter, uint64_t id)
{
    const char *name = region_name(trace, id);
    size_t place = thread->regions.count;
    while (place > 0 && thread->regions.items[place - 1].name != name)
        place--;
    if (place == 0) {
        trace->stray_stops++;
        return;
    }
    struct open_region *region = &thread->regions.items[place - 1];
    for (unsigned cost = 0; cost <= trace->counters; cost++) {
        struct profio_reading reading =
            reading_of(PROFIO_READING_DELTA, cost_between(trace, cost, region->sums, meter->sums));
        reading.region = name;
        if (trace->clock_hz)
            reading.duration_ns = (int64_t)cost_between(trace, 0, region->sums, meter->sums);
        emit(trace, PROFIO_RECORD_READING, trace->costs[cost], thread)->as.reading = reading;
    }
    memmove(region, region + 1, (thread->regions.count-- - place) * sizeof *region);
    trace->open_regions--;
}

enum profio_status bperf_trace_add(struct bperf_trace *trace, const struct bperf_entry *entry,
                                   struct profio_error *error)
{
    struct bperf_thread *thread = thread_of(trace, entry->thread);
    if (!thread)
        return fail_memory(error);
    if ((entry->kind == BPERF_ENTER && thread->depth == DEEPEST) ||
        (entry->kind == BPERF_START && thread->regions.count == DEEPEST))
        return fail(error, PROFIO_ERROR_LIMIT, trace->source->name,
                    "a thread has more than %d open %s", DEEPEST,
                    entry->kind == BPERF_ENTER ? "calls" : "regions");
    const struct bperf_meter *meter = end_stretch(trace, thread, entry);
    if (entry->kind == BPERF_ENTER)
        enter(trace, thread, entry);
    else if (entry->kind == BPERF_EXIT)
        leave(trace, thread, entry->function);
    else if (entry->kind == BPERF_STOP)
        stop_region(trace, thread, meter, entry->function);
    else if (!start_region(trace, thread, meter, entry->function))
        return fail_memory(error);
    return PROFIO_OK;
}

void bperf_trace_break(struct bperf_trace *trace)
{
    trace->generation++;
    trace->meter.has_last = false;
}

void bperf_trace_warn(const struct bperf_trace *trace)
{
    struct source *source = trace->source;
    if (trace->backward > 0)
        warnings_add(&source->warnings, "uncertain-order", NOTICE, NULL,
                     "%s: time goes back, or on by more than half its range, %" PRIu64
                     " time%s; those stretches are left out",
                     source->name, trace->backward, plural(trace->backward));
    if (trace->stray_exits > 0)
        warnings_add(&source->warnings, "partial-capture", NOTICE, NULL,
                     "%s: left out %" PRIu64 " exit%s from calls whose entry is not in the table",
                     source->name, trace->stray_exits, plural(trace->stray_exits));
    if (trace->stray_stops + trace->open_regions > 0)
        warnings_add(&source->warnings, "partial-capture", NOTICE, NULL,
                     "%s: left out %" PRIu64 " start%s of regions with no stop in the same thread, "
                     "and %" PRIu64 " stop%s with no start",
                     source->name, trace->open_regions, plural(trace->open_regions),
                     trace->stray_stops, plural(trace->stray_stops));
}

void bperf_trace_free(struct bperf_trace *trace)
{
    for (size_t i = 0; i < table_count(&trace->threads); i++) {
        struct bperf_thread *thread = table_at(&trace->threads, i);
        free(thread->functions);
        free(thread->regions.items);
    }
    table_free(&trace->threads);
    table_free(&trace->region_names);
    table_free(&trace->names);
}
