#include "formats/bperf/trace.h"

#include <inttypes.h>

#include "base/error.h"
#include "base/text.h"

enum {
    LONGEST_PREEMPTION = 1 << 26, /* in events */
    MAX_EVENTS_IN_A_TICK = 64,
    CALLS_SUM = 0,
    FIRST_COST_SUM = 1
};

struct open_region {
    const char *name;
    uint64_t sums[BPERF_MAX_COSTS], hook_sums[BPERF_MAX_COSTS];
};

struct bperf_thread {
    uint32_t id;
    uint64_t generation;
    struct bperf_calls calls;
    struct bperf_path path;
    struct bperf_meter meter;
    VECTOR(struct open_region) regions;
};

enum profio_status bperf_trace_start(struct bperf_trace *trace, const struct bperf_counter *mode,
                                     bool counts_lost, struct profio_error *error)
{
    struct source *source = trace->source;
    trace->tree.sum_count = FIRST_COST_SUM + 1 + trace->counters;
    struct profio_event calls = {
        .name = "calls", .unit = "events", .counts_lost = counts_lost, .counts_calls = true};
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
    for (unsigned i = 0; status == PROFIO_OK && i <= trace->counters; i++)
        trace->costs[i]->hooks =
            trace->hooks.is_measured[i] ? PROFIO_HOOKS_MEASURED : PROFIO_HOOKS_UNMEASURED;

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

/* Converts both ends to nanoseconds, and not their difference, so that rounding errors do not add
 * up. */
static uint64_t cost_between(const struct bperf_trace *trace, unsigned cost, const uint64_t *before,
                             const uint64_t *after)
{
    if (cost == 0 && trace->clock_hz)
        return (uint64_t)(time_of(trace, after[0]) - time_of(trace, before[0]));
    return after[cost] - before[cost];
}

static bool time_goes_back(const struct bperf_trace *trace, uint64_t from, uint64_t to)
{
    bool may_go_back = !trace->layout.is_from_shim || trace->time_mask > UINT32_MAX;
    return may_go_back && ((to - from) & trace->time_mask) > trace->time_mask / 2 + 1;
}

/* A counter has gone back if it seems to have advanced by nearly its whole range, in far too little
 * time for that. */
static inline bool counter_goes_back(const struct bperf_trace *trace,
                                     const struct bperf_entry *from, const struct bperf_entry *to,
                                     unsigned stored)
{
    uint32_t back = bperf_difference(&trace->core, to->counters[stored], from->counters[stored]);
    return UNLIKELY(back - 1 < LONGEST_PREEMPTION - 1) && !trace->layout.is_from_shim &&
           bperf_difference(&trace->core, from->counters[stored], to->counters[stored]) /
                   MAX_EVENTS_IN_A_TICK >
               (uint32_t)(to->time - from->time);
}

/* Broadcom's hook claims its slot before it reads the time and the counters. If it is preempted in
 * between, it has later readings than the next entry, and gets that one's instead. */
static void restore_order(struct bperf_trace *trace, struct bperf_entry *entry,
                          const struct bperf_entry *next)
{
    const struct bperf_entry *last = &trace->meter.last;
    if (!next || !trace->meter.has_last || time_goes_back(trace, last->time, next->time))
        return;
    bool is_late = time_goes_back(trace, entry->time, next->time), has_changed = is_late;
    for (unsigned i = 0, stored = trace->first_counter; i < trace->counters; i++, stored++) {
        if (is_late || (counter_goes_back(trace, entry, next, stored) &&
                        !counter_goes_back(trace, last, next, stored))) {
            entry->counters[stored] = next->counters[stored];
            has_changed = true;
        }
    }
    entry->time = is_late ? next->time : entry->time;
    trace->late += has_changed;
}

/* Adds the differences since the previous entry to the meter. Returns false if no stretch ends at
 * this entry. */
static bool advance(const struct bperf_trace *trace, struct bperf_meter *meter,
                    const struct bperf_entry *entry, uint64_t *backward)
{
    bool goes_back = meter->has_last && time_goes_back(trace, meter->last.time, entry->time);
    bool ends_stretch = meter->has_last && !goes_back;
    if (ends_stretch)
        meter->sums[0] +=
            MIN_OF((entry->time - meter->last.time) & trace->time_mask, INT64_MAX - meter->sums[0]);
    for (unsigned i = 0, stored = trace->first_counter; ends_stretch && i < trace->counters;
         i++, stored++) {
        if (counter_goes_back(trace, &meter->last, entry, stored))
            goes_back = true;
        else
            meter->sums[1 + i] += bperf_difference(&trace->core, meter->last.counters[stored],
                                                   entry->counters[stored]);
    }
    *backward += goes_back;
    meter->last = *entry;
    meter->has_last = true;
    return ends_stretch;
}

static struct profio_record *draft(const struct bperf_trace *trace, enum profio_record_kind kind,
                                   const struct profio_event *event, uint32_t thread)
{
    struct profio_record *record = source_draft(trace->source, kind);
    record->event = event;
    record->pid = trace->pid;
    record->tid = thread;
    record->time_ns = bperf_trace_now(trace);
    return record;
}

/* The chain's lists are innermost first. */
static struct profio_record *draft_sample(const struct bperf_trace *trace, size_t sum,
                                          uint32_t thread, const uint64_t *functions,
                                          const uint64_t *sites, size_t depth)
{
    bool kernel = !trace->is_user && depth > 0 && functions[0] >> (8 * trace->layout.word - 1);
    struct profio_record *record =
        draft(trace, PROFIO_RECORD_SAMPLE,
              sum == CALLS_SUM ? trace->calls : trace->costs[sum - FIRST_COST_SUM], thread);
    struct profio_sample *sample = &record->as.sample;
    *sample = blank_sample;
    sample->pcs = functions;
    sample->depth = depth;
    sample->kernel_depth = kernel ? depth : 0;
    sample->kernel = kernel;
    sample->traced = true;
    sample->callers = PROFIO_CALLERS_UNWOUND;
    sample->call_sites = trace->layout.is_from_shim ? sites : NULL;
    return record;
}

static bool emit_sample(struct bperf_trace *trace, size_t sum, const struct bperf_thread *thread,
                        uint64_t weight, uint64_t hook_weight)
{
    const struct bperf_calls *calls = &thread->calls;
    size_t top = bperf_calls_top(calls), depth = MIN_OF(calls->depth, (size_t)BPERF_LONGEST_CHAIN);
    trace->has_cut_chains |= depth < calls->depth;
    trace->sampled_sums |= 1u << sum;
    struct profio_record *record =
        draft_sample(trace, sum, thread->id, calls->functions + top, calls->own_sites + top, depth);
    record->as.sample.weight = weight;
    record->as.sample.hook_weight = hook_weight;
    return source_emit(trace->source);
}

/* An event's first sample is always emitted, as its time is needed. */
static inline bool add_sample(struct bperf_trace *trace, size_t sum, struct bperf_thread *thread,
                              uint64_t weight, uint64_t hook_weight)
{
    if (!(trace->source->grouped & GROUP_COUNTS) || !(trace->sampled_sums >> sum & 1) ||
        thread->calls.depth > BPERF_LONGEST_CHAIN)
        return emit_sample(trace, sum, thread, weight, hook_weight);
    struct bperf_node *node =
        bperf_call_tree_node(&trace->tree, &thread->path, &thread->calls, thread->id);
    if (node)
        bperf_sum_add(&node->sums[sum], weight, hook_weight);
    trace->latest_summed = trace->meter.sums[0];
    return node != NULL;
}

bool bperf_trace_emit_sum(struct bperf_trace *trace, bool *has_more)
{
    size_t index, depth = 0;
    const struct bperf_node *node = bperf_call_tree_take(&trace->tree, &index);
    *has_more = node != NULL;
    trace->source->repeats = node ? node->sums[index].repeats : (struct repeats){.count = 1};
    if (!node)
        return true;
    for (const struct bperf_node *call = node; call->caller; call = call->caller, depth++) {
        trace->functions[depth] = call->function;
        trace->sites[depth] = call->site;
    }
    struct profio_record *record =
        draft_sample(trace, index, node->thread, trace->functions, trace->sites, depth);
    record->time_ns = time_of(trace, trace->latest_summed);
    record->as.sample.hook_weight = node->sums[index].hook_weight;
    return source_emit(trace->source);
}

static bool marks_end(const struct bperf_entry *entry)
{
    return entry->kind == BPERF_STOP && entry->function == 0;
}

/* `before` has the meter's sums at the start of the stretch. */
static bool charge_stretch(struct bperf_trace *trace, struct bperf_meter *meter,
                           struct bperf_thread *charged_thread, const uint64_t *before,
                           bool is_last)
{
    const struct bperf_calls *calls = &charged_thread->calls;
    uint64_t weights[BPERF_MAX_COSTS] = {0}, parts[BPERF_MAX_COSTS] = {0};
    for (unsigned cost = 0; cost <= trace->counters; cost++)
        weights[cost] = cost_between(trace, cost, before, meter->sums);
    if (trace->hooks.is_any_measured &&
        !bperf_hooks_divide(&trace->hooks,
                            calls->depth > 0 ? calls->functions[bperf_calls_top(calls)] : 0,
                            weights, trace->counters + 1, parts))
        return false;
    for (unsigned cost = 0; cost <= trace->counters; cost++) {
        meter->hook_sums[cost] += parts[cost];
        if (trace->has_calls && (calls->depth > 0 || (weights[cost] > 0 && !is_last)) &&
            !add_sample(trace, FIRST_COST_SUM + cost, charged_thread, weights[cost], parts[cost]))
            return false;
    }
    return true;
}

/* Returns the meter that measures the entry's thread, or NULL when memory runs out. */
static const struct bperf_meter *end_stretch(struct bperf_trace *trace, struct bperf_thread *thread,
                                             const struct bperf_entry *entry)
{
    struct bperf_meter *meter = trace->times_each_thread ? &thread->meter : &trace->meter;
    struct bperf_thread *charged_thread = trace->times_each_thread ? thread : trace->last_thread;
    uint64_t before[BPERF_MAX_COSTS], ignored = 0;
    memcpy(before, meter->sums, sizeof before);
    if (trace->times_each_thread)
        advance(trace, &trace->meter, entry, &ignored);
    if (advance(trace, meter, entry, &trace->backward) &&
        !charge_stretch(trace, meter, charged_thread, before, marks_end(entry)))
        return NULL;
    trace->last_thread = thread;
    return meter;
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
        thread->calls.depth = thread->regions.count = 0;
        thread->meter.has_last = false;
    }
    return bperf_calls_make_room(&thread->calls) ? thread : NULL;
}

static const char *region_name(const struct bperf_trace *trace, uint64_t id)
{
    const char **name = table_find(&trace->region_names, &id, sizeof id);
    return name ? *name : NULL;
}

static bool start_region(struct bperf_trace *trace, struct bperf_thread *thread,
                         const struct bperf_meter *meter, uint64_t id)
{
    struct open_region region = {region_name(trace, id), {0}, {0}};
    memcpy(region.sums, meter->sums, sizeof region.sums);
    memcpy(region.hook_sums, meter->hook_sums, sizeof region.hook_sums);
    trace->open_regions++;
    return !region.name || vector_push(&thread->regions, region);
}

/* Regions may overlap without nesting. */
static bool stop_region(struct bperf_trace *trace, struct bperf_thread *thread,
                        const struct bperf_meter *meter, uint64_t id)
{
    const char *name = region_name(trace, id);
    size_t place = thread->regions.count, end = place - MIN_OF(place, (size_t)BPERF_LONGEST_CHAIN);
    while (place > end && thread->regions.items[place - 1].name != name)
        place--;
    if (place == end) {
        trace->stray_stops++;
        return true;
    }
    struct open_region *region = &thread->regions.items[place - 1];
    for (unsigned cost = 0; cost <= trace->counters; cost++) {
        struct profio_reading reading =
            reading_of(PROFIO_READING_DELTA, cost_between(trace, cost, region->sums, meter->sums));
        reading.region = name;
        reading.hook_value = meter->hook_sums[cost] - region->hook_sums[cost];
        if (trace->clock_hz) {
            reading.duration_ns = (int64_t)cost_between(trace, 0, region->sums, meter->sums);
            reading.hook_ns = meter->hook_sums[0] - region->hook_sums[0];
        }
        draft(trace, PROFIO_RECORD_READING, trace->costs[cost], thread->id)->as.reading = reading;
        if (!source_emit(trace->source))
            return false;
    }
    memmove(region, region + 1, (thread->regions.count-- - place) * sizeof *region);
    trace->open_regions--;
    return true;
}

/* Nothing shows when during a stretch the calls that have no exit ended. For the shim's tables, the
 * stretch is charged to the calls that lasted through it. For Broadcom's it is charged to the
 * innermost call, as Broadcom's own reports do. */
bool bperf_trace_add(struct bperf_trace *trace, struct bperf_entry *entry,
                     const struct bperf_entry *next)
{
    restore_order(trace, entry, next);
    struct bperf_thread *thread = thread_of(trace, entry->thread);
    if (!thread)
        return false;
    struct bperf_calls *calls = &thread->calls;
    size_t exited = entry->kind == BPERF_EXIT ? bperf_calls_open_at_exit(calls, entry) : 0;
    size_t open = exited ? exited : calls->depth;
    if (entry->kind == BPERF_ENTER && trace->layout.is_from_shim)
        open = bperf_calls_open_at_enter(calls, entry);
    trace->abandoned += calls->depth - open;
    calls->depth = trace->layout.is_from_shim ? open : calls->depth;
    const struct bperf_meter *meter = end_stretch(trace, thread, entry);
    if (!meter)
        return false;
    calls->depth = open - (exited > 0);
    if (!entry->is_interrupt)
        trace->interrupted = thread;
    else if (entry->kind == BPERF_EXIT && calls->depth == 0 && trace->interrupted)
        trace->last_thread = trace->interrupted;

    switch (entry->kind) {
    case BPERF_ENTER:
        bperf_path_shorten(&thread->path, calls->depth);
        bperf_calls_push(calls, entry);
        return !trace->calls || add_sample(trace, CALLS_SUM, thread, 1, 0);
    case BPERF_EXIT:
        trace->stray_exits += exited == 0;
        return true;
    case BPERF_START:
        return start_region(trace, thread, meter, entry->function);
    default:
        if (!marks_end(entry))
            return stop_region(trace, thread, meter, entry->function);
        calls->depth = 0;
        return true;
    }
}

void bperf_trace_break(struct bperf_trace *trace)
{
    trace->generation++;
    trace->meter.has_last = false;
}

bool bperf_trace_warn(const struct bperf_trace *trace)
{
    struct source *source = trace->source;
    bool ok = true;
    if (trace->late > 0)
        ok &= source_warn(source, "uncertain-order",
                          "%" PRIu64 " hook%s read the time or the counters too late, as after "
                          "preemption; each takes the next entry's readings",
                          trace->late, plural(trace->late));
    if (trace->backward > 0)
        ok &= source_warn(source, "uncertain-order",
                          "a counter or the time goes back, or the time on by more than half its "
                          "range, in %" PRIu64
                          " place%s; those steps count as 0, so the totals are not exact",
                          trace->backward, plural(trace->backward));
    size_t unfinished = 0;
    for (size_t i = 0; trace->times_each_thread && i < table_count(&trace->threads); i++)
        unfinished += ((const struct bperf_thread *)table_at(&trace->threads, i))->calls.depth > 0;
    if (unfinished > 0)
        ok &=
            source_warn(source, "partial-capture",
                        "%zu thread%s never left %s last call, whose time is therefore not counted",
                        unfinished, plural(unfinished), unfinished == 1 ? "its" : "their");
    if (trace->abandoned > 0)
        ok &= source_warn(source, "partial-capture",
                          "%" PRIu64 " call%s ended with no exit, as by a longjmp or an exception; "
                          "the stretch around each such end is not divided exactly",
                          trace->abandoned, plural(trace->abandoned));
    if (trace->has_cut_chains)
        ok &= source_warn(
            source, "partial-capture",
            "more than %d calls were open at times; the outer ones then miss their totals",
            BPERF_LONGEST_CHAIN);
    if (trace->stray_exits > 0)
        ok &= source_warn(source, "partial-capture",
                          "left out %" PRIu64 " exit%s from calls whose entry is not in the table",
                          trace->stray_exits, plural(trace->stray_exits));
    if (trace->stray_stops + trace->open_regions > 0)
        ok &=
            source_warn(source, "partial-capture",
                        "left out %" PRIu64 " start%s of regions with no stop in the same thread, "
                        "and %" PRIu64 " stop%s with no start",
                        trace->open_regions, plural(trace->open_regions), trace->stray_stops,
                        plural(trace->stray_stops));
    return ok;
}

void bperf_trace_free(struct bperf_trace *trace)
{
    for (size_t i = 0; i < table_count(&trace->threads); i++) {
        struct bperf_thread *thread = table_at(&trace->threads, i);
        bperf_calls_free(&thread->calls);
        free(thread->path.nodes.items);
        free(thread->regions.items);
    }
    table_free(&trace->tree.nodes);
    table_free(&trace->hooks.carried);
    table_free(&trace->threads);
    table_free(&trace->region_names);
    table_free(&trace->names);
}
