/* Chrome's trace events: a counter for each series, an instant for each sample, and a slice for
 * each wait. */
#include <inttypes.h>
#include <string.h>

#include "model/time_filter.h"
#include "views/core/waiters.h"
#include "views/counters/counters.h"
#include "writers/exports/export.h"
#include "writers/exports/firefox.h"

enum {
    NS_PER_MICROSECOND = 1000,
    MOST_STEPS = 200000 /* of all events, past which no counter repeats a 0 */
};

struct trace {
    struct json json;
    const struct profio_profile *profile;
    struct table names; /* of the processes and threads that have been given one */
};

static int64_t pid_of(int64_t pid)
{
    return pid == PROFIO_UNKNOWN ? WHOLE_SYSTEM : pid;
}

static void open_event(struct trace *trace, const char *phase, const char *name, int64_t pid,
                       int64_t tid, uint64_t time_ns)
{
    struct cells *cells = &trace->json.cells;
    json_open(&trace->json, NULL, '{');
    cells_text(cells, "ph", phase);
    cells_text(cells, "name", name);
    cells_signed(cells, "pid", pid_of(pid));
    cells_signed(cells, "tid", tid == PROFIO_UNKNOWN ? pid_of(pid) : tid);
    cells_real(cells, "ts", (double)time_ns / NS_PER_MICROSECOND);
}

static void close_event(struct trace *trace)
{
    json_close(&trace->json);
    json_close(&trace->json);
}

/* `tid` is unknown for a process. Viewers keep the last name. */
static void name_task(struct trace *trace, int64_t pid, int64_t tid, const char *name)
{
    int64_t key[] = {pid, tid};
    const char **last = table_get(&trace->names, key, sizeof key, sizeof *last, NULL);
    if (!writer_require(trace->json.writer, last) || !name || *last == name)
        return;
    *last = name;
    open_event(trace, "M", tid == PROFIO_UNKNOWN ? "process_name" : "thread_name", pid, tid, 0);
    json_open(&trace->json, "args", '{');
    cells_text(&trace->json.cells, "name", name);
    close_event(trace);
}

static const struct tally *take_point(const struct counter_row *row, size_t *next,
                                      uint32_t interval)
{
    static const struct tally none;
    const struct counter_point *point =
        row && *next < row->points.count ? row->points.items[*next] : NULL;
    if (!point || point->interval != interval)
        return &none;
    ++*next;
    return &point->figures.tally;
}

static uint32_t next_interval(const struct counter_row *row, size_t next, uint32_t otherwise)
{
    return row && next < row->points.count
               ? MIN_OF(((const struct counter_point *)row->points.items[next])->interval,
                        otherwise)
               : otherwise;
}

/* Every event has both keys, since some viewers fix the series at the first. */
static void put_sample_counter(struct trace *trace, const struct profio_counters *counters,
                               const struct counter_row *first)
{
    const struct counter_row *kernel = first->kind == SERIES_KERNEL_SAMPLES ? first : NULL;
    const struct counter_row *user = kernel ? first->next : first;
    size_t next_kernel = 0, next_user = 0;
    const char *name = arena_format(&trace->names.arena, "%s samples", first->totals->event->name);
    if (!writer_require(trace->json.writer, name))
        return;
    bool is_sparse = (uint64_t)counters->intervals * trace->profile->events.count > MOST_STEPS;
    for (uint32_t i = 0; i <= counters->intervals; i++) {
        uint32_t busy =
            next_interval(kernel, next_kernel, next_interval(user, next_user, counters->intervals));
        open_event(trace, "C", name, PROFIO_UNKNOWN, PROFIO_UNKNOWN,
                   i * trace->profile->readings.interval_ns);
        json_open(&trace->json, "args", '{');
        cells_count(&trace->json.cells, "kernel", take_point(kernel, &next_kernel, i)->readings);
        cells_count(&trace->json.cells, "user", take_point(user, &next_user, i)->readings);
        close_event(trace);
        if (is_sparse && busy > i)
            i = busy - 1;
    }
}

static void put_value(struct trace *trace, const struct counter_row *row, const char *name,
                      uint32_t interval, const struct tally *tally, bool estimates)
{
    open_event(trace, "C", name, row->group->place.pid, PROFIO_UNKNOWN,
               interval * trace->profile->readings.interval_ns);
    json_open(&trace->json, "args", '{');
    if (counter_is_level(row) || estimates)
        cells_real(&trace->json.cells, "value", estimates ? tally->estimate : tally_average(tally));
    else
        cells_count(&trace->json.cells, "value", tally->value);
    close_event(trace);
}

/* A counter keeps its value until the next, so a gap in the deltas needs a 0. */
static void put_reading_counter(struct trace *trace, const struct counter_row *row, bool estimates)
{
    const struct profio_place *place = &row->group->place;
    char name[1024] = "";
    text_append(name, sizeof name, "", "%.400s%s", row->totals->event->name,
                estimates ? " (estimate)" : "");
    if (place->cpu != PROFIO_UNKNOWN)
        text_append(name, sizeof name, ", ", "cpu %" PRId64, place->cpu);
    if (place->hw_thread != PROFIO_UNKNOWN)
        text_append(name, sizeof name, ", ", "thread %" PRId64, place->hw_thread);
    if (place->comm)
        text_append(name, sizeof name, ", ", "%.64s", place->comm);
    if (place->region)
        text_append(name, sizeof name, ", ", "region %s", place->region);
    name_task(trace, place->pid, PROFIO_UNKNOWN, place->comm);
    for (size_t i = 0; i < row->points.count; i++) {
        const struct counter_point *point = row->points.items[i];
        const struct counter_point *next =
            i + 1 < row->points.count ? row->points.items[i + 1] : NULL;
        put_value(trace, row, name, point->interval, &point->figures.tally, estimates);
        if (!counter_is_level(row) && (!next || next->interval > point->interval + 1))
            put_value(trace, row, name, point->interval + 1, &(struct tally){0}, estimates);
    }
}

static void put_counters(struct trace *trace, const struct profio_counters *samples,
                         const struct profio_counters *readings)
{
    for (size_t i = 0; i < trace->profile->events.count; i++) {
        if (samples->first_rows[i])
            put_sample_counter(trace, samples, samples->first_rows[i]);
        for (const struct counter_row *row = readings->first_rows[i]; row; row = row->next) {
            put_reading_counter(trace, row, false);
            if (row->figures.tally.covered_ns > row->figures.tally.counted_ns)
                put_reading_counter(trace, row, true);
        }
    }
}

/* A wait has a length, and a sample has none. */
static void put_sample(struct trace *trace, const struct timed_sample *sample,
                       const struct profio_event *event, struct time_range times)
{
    const struct profio_profile *profile = trace->profile;
    const struct stack *stack = sample_stack(profile, sample);
    const struct context *context = stack_context(profile, stack);
    const struct profio_thread *thread = context_thread(profile, context);
    const struct profio_function *function = stack_activity(profile, stack);
    uint64_t weight = event->measures_waits ? (uint64_t)(times.end - times.start) : sample->weight;
    name_task(trace, thread->pid, PROFIO_UNKNOWN, thread->comm);
    name_task(trace, thread->pid, thread->tid, thread->tid == PROFIO_UNKNOWN ? NULL : thread->name);
    open_event(trace, event->measures_waits ? "X" : "i", function->label, thread->pid, thread->tid,
               (uint64_t)times.start);
    if (event->measures_waits)
        cells_real(&trace->json.cells, "dur", (double)weight / NS_PER_MICROSECOND);
    else
        cells_text(&trace->json.cells, "s", "t");
    cells_text(&trace->json.cells, "cat", event->name);
    json_open(&trace->json, "args", '{');
    cells_text(&trace->json.cells, "image", function->image);
    cells_signed(&trace->json.cells, "cpu", context->cpu);
    cells_count(&trace->json.cells, "weight", weight);
    if (context->tags)
        cells_text(&trace->json.cells, "tags", context->tags);
    close_event(trace);
}

/* A trace's costs go into counters. Only its calls become instant events. */
static void put_samples(struct trace *trace)
{
    const struct profio_profile *profile = trace->profile;
    for (size_t i = 0; i < profile->samples.count && writer_goes_on(trace->json.writer); i++) {
        const struct timed_sample *sample = &profile->samples.items[i];
        const struct profio_event *event =
            &profile_event(profile, stack_key(sample_stack(profile, sample))->event)->event;
        struct wait wait = {sample->time_ns, sample->weight};
        struct time_range times = {sample->time_ns, sample->time_ns};
        if (sample->time_ns < 0 || (!event->sampled && !event->counts_calls))
            continue;
        if (!event->measures_waits)
            put_sample(trace, sample, event, times);
        while (event->measures_waits &&
               wait_take_piece(&wait, profile_window(profile, sample->capture), &times))
            put_sample(trace, sample, event, times);
    }
}

static enum profio_status export_trace(const struct export_job *job)
{
    const struct profio_profile *profile = job->profile;
    struct profio_counters *samples = NULL, *readings = NULL;
    enum profio_status status = PROFIO_OK;
    for (size_t i = 0; status == PROFIO_OK && i < profile->shared.captures.count; i++)
        status = capture_check_timed(profile->shared.captures.items[i], "make a trace", job->error);
    if (status == PROFIO_OK)
        status = counters_create_of_samples(profile, &samples, job->error);
    if (status == PROFIO_OK)
        status = profio_counters_create(profile, PROFIO_COUNTERS_BY_PLACE, &readings, job->error);
    if (status == PROFIO_OK) {
        struct trace trace = {json_start(job->writer, JSON_ONE_LINE), profile, {0}};
        json_open(&trace.json, NULL, '{');
        json_open(&trace.json, "traceEvents", '[');
        name_task(&trace, PROFIO_UNKNOWN, PROFIO_UNKNOWN, "whole system");
        put_counters(&trace, samples, readings);
        put_samples(&trace);
        json_close(&trace.json);
        writer_require(job->writer, firefox_put_profile(&trace.json, profile));
        json_close(&trace.json);
        table_free(&trace.names);
    }
    profio_counters_free(samples);
    profio_counters_free(readings);
    return status;
}

const struct result_writers trace_writers = {.export_profile = export_trace};
