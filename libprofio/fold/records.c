/* Folds a reader's records into a profile. */
#include "fold/builder.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/error.h"
#include "base/hash.h"
#include "base/names.h"
#include "base/text.h"
#include "fold/running_totals.h"
#include "formats/reader.h"
#include "model/filter.h"

/* What the capture lost of no one event is taken to be of all its events alike. */
static void end_runs(const struct builder *builder)
{
    const struct capture_event *events = builder->capture_events.items;
    double read = 0, lost = (double)MAX_OF(builder->capture->lost, 0);
    for (size_t i = 0; i < builder->capture_events.count; i++)
        read += (double)events[i].run->read;
    for (size_t i = 0; read > 0 && i < builder->capture_events.count; i++) {
        struct event_run *run = events[i].run;
        run->lost += lost * (double)run->read / read;
        run->is_quiet = run->read == 0 && run->lost == 0;
    }
}

static bool end_capture(struct builder *builder)
{
    const struct profio_capture *capture = builder->capture;
    if (capture)
        end_runs(builder);
    struct warnings *warnings = &builder->profile->warnings;
    uint64_t drops = builder->uncounted_drops;
    builder->uncounted_drops = 0;
    builder->capture = NULL;
    task_names_free(&builder->task_names);
    table_free(&builder->processes);
    table_free(&builder->running_totals);
    return !capture ||
           ((drops == 0 || warnings_add(warnings, "lost-samples", NOTICE, NULL,
                                        "%s: the target dropped records %" PRIu64
                                        " time%s and did not count them",
                                        capture->path, drops, plural(drops))) &&
            (capture->lost <= 0 ||
             warnings_add(warnings, "lost-samples", NOTICE, NULL,
                          "%s: the target dropped %" PRId64 " record%s of any event", capture->path,
                          capture->lost, plural((uint64_t)capture->lost))));
}

static bool start_capture(struct builder *builder, const struct profio_capture *capture)
{
    struct arena *arena = &builder->profile->arena;
    struct profio_capture *copy = end_capture(builder) ? arena_alloc(arena, sizeof *copy) : NULL;
    if (!copy)
        return false;
    *copy = *capture;
    builder->capture = copy;
    builder->is_linux = text_compare(capture->system, "Linux") == 0;
    builder->capture_events.count = 0;
    images_start_capture(builder->images, copy);
    return text_keep(arena, &copy->path) && text_keep(arena, &copy->version) &&
           text_keep(arena, &copy->cpu) && text_keep(arena, &copy->release) &&
           text_keep(arena, &copy->host) && text_keep(arena, &copy->kallsyms) &&
           details_keep(arena, &copy->details) &&
           vector_push(&builder->profile->shared.captures, copy) &&
           locations_start_capture(&builder->locations);
}

/* NULL when memory runs out. */
static struct profile_event *add_event(struct builder *builder, const struct profio_event *event,
                                       enum profio_hooks hooks)
{
    struct profile_event added = {.event = *event, .ledger.lost = PROFIO_UNKNOWN};
    struct arena *arena = &builder->profile->arena;
    added.event.hooks = hooks;
    added.event.name = names_claim(&builder->event_names, event->name);
    if (!added.event.name || !text_keep(arena, &added.event.name) ||
        !details_keep(arena, &added.event.details))
        return NULL;
    added.totals.selected = filter_keeps_event(builder->filter, added.event.name);
    return profile_add_event(builder->profile, &added);
}

static struct run_key run_key_of(const struct builder *builder, const struct profile_event *event)
{
    return (struct run_key){(uint32_t)builder->profile->shared.captures.count - 1,
                            (uint32_t)event->event.index};
}

/* NULL when memory runs out. */
static struct event_run *start_run(struct builder *builder, const struct profile_event *event,
                                   const struct profio_event *defined)
{
    struct run_key key = run_key_of(builder, event);
    struct event_run *run =
        table_get(&builder->profile->shared.runs, &key, sizeof key, sizeof *run, NULL);
    if (run)
        *run = (struct event_run){.first_sample_ns = INT64_MAX,
                                  .scope = defined->scope,
                                  .busy_rate = defined->busy_rate,
                                  .frequency_hz = defined->frequency_hz,
                                  .weights_include_lost = defined->weights_include_lost};
    return run;
}

static bool define_event(struct builder *builder, const struct profio_event *defined)
{
    enum profio_hooks hooks = builder_has(builder, PROFIO_KEEP_HOOK_COST) && defined->hooks
                                  ? PROFIO_HOOKS_UNMEASURED
                                  : defined->hooks;
    const char *key =
        arena_format(&builder->events.arena, "%d %s %s %s", defined->sampled, defined->unit,
                     defined->conditions ? defined->conditions : "-", defined->name);
    struct merged_event *merged =
        key ? table_get(&builder->events, key, strlen(key), sizeof *merged, NULL) : NULL;
    if (!merged || (!merged->event && !(merged->event = add_event(builder, defined, hooks))))
        return false;
    struct profile_event *event = merged->event;
    event->captures = (event->captures + builder->profile->shared.captures.count) * HASH_FACTOR;
    if (defined->counts_lost)
        event->ledger.lost = MAX_OF(event->ledger.lost, 0);
    merged->has_uncounted_losses |= !defined->counts_lost;
    event->event.counts_lost |= defined->counts_lost;
    event->event.hooks = event->event.hooks == hooks ? hooks : PROFIO_HOOKS_MIXED;
    event->event.samples_all &= defined->samples_all;
    struct event_run *run = start_run(builder, event, defined);
    return run && vector_push(&builder->capture_events, (struct capture_event){event, run});
}

static struct event_run *run_of(const struct builder *builder, const struct profio_record *record)
{
    return builder->capture_events.items[record->event->index].run;
}

static struct profile_event *event_of(const struct builder *builder,
                                      const struct profio_record *record)
{
    return builder->capture_events.items[record->event->index].event;
}

/* Made on first use. NULL when memory runs out. */
static struct process *process_of(struct builder *builder, int64_t pid)
{
    struct process *process =
        table_get(&builder->processes, &pid, sizeof pid, sizeof *process, NULL);
    if (process)
        process->pid = pid;
    return process;
}

static struct recent_task *enter_task(struct builder *builder, const struct profio_record *record,
                                      struct recent_task *task)
{
    struct shared_tables *shared = &builder->profile->shared;
    bool merges = builder_has(builder, PROFIO_MERGE_TASKS);
    struct profio_thread named = task_names_find(&builder->task_names, record->pid, record->tid),
                         thread = merges ? (struct profio_thread){PROFIO_UNKNOWN, PROFIO_UNKNOWN,
                                                                  NULL, NULL}
                                         : named;
    struct process *process = process_of(builder, record->pid);
    const void *thread_entry = table_get(&shared->threads, &thread, sizeof thread, 0, NULL);
    if (!process || !thread_entry)
        return NULL;
    struct context context = {
        merges ? PROFIO_UNKNOWN : record->cpu, table_index(thread_entry),
        builder_has(builder, PROFIO_KEEP_CAPTURES) ? (uint32_t)shared->captures.count - 1 : 0};
    const void *context_entry = table_get(&shared->contexts, &context, sizeof context, 0, NULL);
    if (!context_entry)
        return NULL;
    *task = (struct recent_task){record->pid,
                                 record->tid,
                                 record->cpu,
                                 builder->generation,
                                 process,
                                 named.comm,
                                 table_index(context_entry)};
    return task;
}

/* NULL when memory runs out. */
static inline const struct recent_task *task_of(struct builder *builder,
                                                const struct profio_record *record)
{
    uint64_t hash =
        hash_mix((uint64_t)record->pid << 24 ^ (uint64_t)record->cpu << 48 ^ (uint64_t)record->tid,
                 HASH_FACTOR);
    struct recent_task *task = &builder->recent_tasks[hash % RECENT_TASKS];
    bool is_right = task->generation == builder->generation && task->pid == record->pid &&
                    task->tid == record->tid && task->cpu == record->cpu;
    return is_right ? task : enter_task(builder, record, task);
}

static bool is_kept(const struct builder *builder, const struct profio_record *record,
                    const struct recent_task *task)
{
    return !builder->filter || (event_of(builder, record)->totals.selected &&
                                filter_keeps(builder->filter, record, task->comm));
}

static bool count_stack(struct builder *builder, const struct profio_record *record,
                        const struct recent_task *task, struct repeats amount, uint64_t hook_weight)
{
    struct queued_sample *queued = sample_queue_next(&builder->queue);
    queued->sample = record->as.sample;
    if (builder_has(builder, PROFIO_SKIP_ADDRESSES))
        queued->sample = (struct profio_sample){.kernel = record->as.sample.kernel};
    queued->sample.hook_weight = hook_weight;
    queued->amount = amount;
    queued->time_ns = record->time_ns;
    queued->process = task->process;
    queued->event = (uint32_t)event_of(builder, record)->event.index;
    queued->context = task->context;
    return sample_queue_add(builder);
}

/* All that a sample stands for. A weight that is too large becomes UINT64_MAX. */
static struct repeats amount_of(const struct profio_sample *sample, struct repeats repeats)
{
    if (repeats.weight > 0)
        return repeats;
    if (__builtin_mul_overflow(sample->weight, repeats.count, &repeats.weight))
        repeats.weight = UINT64_MAX;
    repeats.squared_weights = (double)sample->weight * (double)repeats.weight;
    return repeats;
}

static bool leave_out(struct builder *builder, const struct profio_record *record,
                      const struct recent_task *task, struct repeats amount)
{
    if (!builder_has(builder, PROFIO_KEEP_CAPTURES) ||
        !filter_keeps_time(builder->filter, record->time_ns))
        return true;
    double weight = (double)amount.weight;
    return profile_add_filtered_load(
        builder->profile,
        (struct load_key){run_key_of(builder, event_of(builder, record)), record->cpu, record->tid},
        (struct load){(double)amount.count, weight,
                      task_is_idle(builder->capture, record->pid, task->comm) ? weight : 0});
}

static enum profio_status add_sample(struct builder *builder, const struct profio_record *record,
                                     struct profio_error *error)
{
    const struct profio_sample *sample = &record->as.sample;
    struct repeats amount = amount_of(sample, *builder->repeats);
    struct profile_event *event = event_of(builder, record);
    if (event->ledger.read == 0)
        event->event.period = record->event->period;
    if (event->event.period != record->event->period)
        event->event.period = 0;
    event->ledger.read += amount.count;
    struct event_run *run = run_of(builder, record);
    run->read += amount.count;
    run->first_sample_ns = MIN_OF(run->first_sample_ns, record->time_ns);
    event->has_chains |= sample->callers && !builder_has(builder, PROFIO_SKIP_ADDRESSES);
    const struct recent_task *task = task_of(builder, record);
    if (!task)
        return fail_memory(error);
    if (!is_kept(builder, record, task))
        return fail_memory_unless(leave_out(builder, record, task, amount), error);
    if (sample->depth > MAX_DEPTH)
        return fail(error, PROFIO_ERROR_LIMIT, builder->capture->path,
                    "a call chain of %zu addresses; the limit is %d", sample->depth, MAX_DEPTH);
    if (amount.weight > INT64_MAX - event->totals.weight - event->totals.hook_weight)
        return fail(error, PROFIO_ERROR_LIMIT, builder->capture->path,
                    "the weights of %s add up to more than 2^63; its period must be damaged",
                    event->event.name);
    uint64_t hook_weight = builder_has(builder, PROFIO_KEEP_HOOK_COST) ? 0 : sample->hook_weight;
    amount.weight -= hook_weight;
    event->totals.hook_weight += hook_weight;
    event->totals.weight += amount.weight;
    if (!count_stack(builder, record, task, amount, hook_weight))
        return fail_memory(error);
    struct profio_profile *profile = builder->profile;
    return profile_sums_samples(profile, &event->event)
               ? profile_sum_sample(profile, (uint32_t)event->event.index, task->context,
                                    timed_sample_of(profile, NO_ID, sample->kernel, record->time_ns,
                                                    amount.weight),
                                    hook_weight, error)
               : PROFIO_OK;
}

static enum profio_status add_reading(struct builder *builder, const struct profio_record *record,
                                      struct profio_error *error)
{
    struct profio_profile *profile = builder->profile;
    const struct recent_task *task = task_of(builder, record);
    if (!task)
        return fail_memory(error);
    struct timed_reading timed = {record->as.reading,
                                  record->time_ns,
                                  (uint32_t)profile->shared.captures.count - 1,
                                  (uint32_t)event_of(builder, record)->event.index,
                                  task->context,
                                  false};
    struct profio_reading *reading = &timed.reading;
    if (builder_has(builder, PROFIO_SUM_READINGS) &&
        !running_totals_add(&builder->running_totals, record, task->process->births,
                            &reading->value))
        return fail_memory(error);
    if (!is_kept(builder, record, task))
        return PROFIO_OK;
    if (builder_has(builder, PROFIO_KEEP_HOOK_COST))
        reading->hook_value = reading->hook_ns = 0;
    reading->value -= MIN_OF(reading->hook_value, reading->value);
    reading->duration_ns -= (int64_t)reading->hook_ns;
    timed.adds_nothing = reading->kind == PROFIO_READING_TOTAL && reading->value == 0 &&
                         record->as.reading.value > 0;
    if (reading->region &&
        !(reading->region = table_intern(&profile->shared.names, reading->region)))
        return fail_memory(error);
    return profile_add_reading(profile, &timed, error);
}

static void add_lost(struct builder *builder, const struct profio_record *record)
{
    if (record->as.lost == PROFIO_UNKNOWN) {
        builder->uncounted_drops++;
        return;
    }
    int64_t *lost =
        record->event ? &event_of(builder, record)->ledger.lost : &builder->capture->lost;
    *lost = MAX_OF(*lost, 0);
    int64_t added = MIN_OF(record->as.lost, INT64_MAX - *lost);
    *lost += added;
    if (record->event)
        run_of(builder, record)->lost += (double)added;
}

static enum profio_status check_capture(const struct builder *builder, struct profio_error *error)
{
    if (builder->profile->readings.interval_ns && !builder->profile->readings.finds_interval &&
        !builder->capture->timed)
        return capture_check_timed(builder->capture, "make a time series", error);
    return filter_check_capture(builder->filter, builder->capture, error);
}

/* NULL when memory runs out. */
static struct space *space_of(struct builder *builder, int64_t pid, bool kernel)
{
    if (kernel)
        return &builder->locations.kernel;
    struct process *process = process_of(builder, pid);
    return process ? &process->space : NULL;
}

static bool add_map(struct builder *builder, const struct profio_record *record)
{
    struct space *space = space_of(builder, record->pid, record->as.map.kernel);
    if (record->as.map.anchor == PROFIO_ANCHOR_KERNEL) {
        builder->locations.kernel_is_mapped = true;
        builder->locations.assumed_kernel = NULL;
        if (!images_check_kallsyms(builder->images, &record->as.map,
                                   &builder->locations.kallsyms_is_stale))
            return false;
    }
    return space && images_map(builder->images, space, record);
}

static bool add_unmap(struct builder *builder, const struct profio_record *record)
{
    struct space *space = space_of(builder, record->pid, record->as.unmap.kernel);
    return space &&
           space_unmap(&builder->images->pool, space, record->as.unmap.start, record->as.unmap.end);
}

static bool add_fork(struct builder *builder, struct process *child, int64_t parent_id)
{
    struct process *parent = process_of(builder, parent_id);
    if (!parent)
        return false;
    child->births++;
    child->former = (struct space){0};
    space_fork(&parent->space, &child->space);
    return !builder->images->has_generated_code ||
           space_set_apart(&builder->images->pool, &child->space);
}

static bool add_exec(struct builder *builder, struct process *process,
                     const struct profio_exec *exec)
{
    process->former = exec->path ? (struct space){0} : process->space;
    process->space = (struct space){0};
    return !exec->path || builder_has(builder, PROFIO_SKIP_ADDRESSES) ||
           images_exec(builder->images, &process->space, exec);
}

/* Looking up the task also adds it to the profile, even if it is never sampled. */
static bool add_task_change(struct builder *builder, const struct profio_record *record)
{
    builder->generation++;
    const struct recent_task *task =
        task_names_update(&builder->task_names, record, &builder->profile->shared.names)
            ? task_of(builder, record)
            : NULL;
    if (!task || record->kind == PROFIO_RECORD_NAME)
        return task != NULL;
    return record->kind == PROFIO_RECORD_FORK ? add_fork(builder, task->process, record->as.parent)
                                              : add_exec(builder, task->process, &record->as.exec);
}

static enum profio_status check_limits(const struct builder *builder,
                                       const struct profio_record *record,
                                       struct profio_error *error)
{
    if (table_count(&builder->events) > MAX_EVENTS)
        return fail(error, PROFIO_ERROR_LIMIT, builder->capture->path,
                    "with the earlier captures it makes " TOO_MANY_EVENTS, MAX_EVENTS);
    if (!builder->images->pool.is_crowded)
        return PROFIO_OK;
    char owner[32] = "the kernel";
    if (record->pid != PROFIO_UNKNOWN)
        snprintf(owner, sizeof owner, "process %" PRId64, record->pid);
    return fail(error, PROFIO_ERROR_LIMIT, builder->capture->path,
                "%s has more mappings at once than the limit of %d", owner, MAX_MAPPINGS);
}

static enum profio_status add_record(struct builder *builder, const struct profio_record *record,
                                     struct profio_error *error)
{
    if (record->kind == PROFIO_RECORD_SAMPLE)
        return add_sample(builder, record, error);
    if (!sample_queue_flush(builder))
        return fail_memory(error);
    bool ok = true;
    switch (record->kind) {
    case PROFIO_RECORD_CAPTURE:
        builder->generation++;
        return start_capture(builder, record->as.capture) ? check_capture(builder, error)
                                                          : fail_memory(error);
    case PROFIO_RECORD_EVENT:
        ok = define_event(builder, record->event);
        break;
    case PROFIO_RECORD_READING:
        return add_reading(builder, record, error);
    case PROFIO_RECORD_LOST:
        add_lost(builder, record);
        break;
    case PROFIO_RECORD_MAP:
        ok = builder_has(builder, PROFIO_SKIP_ADDRESSES) || add_map(builder, record);
        break;
    case PROFIO_RECORD_UNMAP:
        ok = add_unmap(builder, record);
        break;
    case PROFIO_RECORD_EXEC:
    case PROFIO_RECORD_FORK:
    case PROFIO_RECORD_NAME:
        ok = add_task_change(builder, record);
        break;
    default:
        break;
    }
    return ok ? check_limits(builder, record, error) : fail_memory(error);
}

/* How far one reader has come. */
struct reader_state {
    bool has_started, is_repeat;
    size_t offset; /* of the bytes of its latest capture */
};

/* False when memory runs out. */
static bool check_for_repeat(struct builder *builder, struct profio_reader *reader,
                             struct reader_state *state)
{
    struct capture_origin origin = reader_capture_origin(reader);
    if (state->has_started && state->offset == origin.offset)
        return true;
    const char *earlier;
    if (!seen_captures_add(&builder->seen, reader, &earlier))
        return false;
    *state = (struct reader_state){true, earlier != NULL, origin.offset};
    return !earlier ||
           warnings_add(&builder->profile->warnings, "repeated-capture", NOTICE, NULL,
                        "%s holds the same capture as %s, so it counts once", origin.name, earlier);
}

enum profio_status profio_profile_add(struct profio_profile *profile, struct profio_reader *reader,
                                      struct profio_error *error)
{
    struct builder *builder = profile->builder;
    if (!builder)
        return fail(error, PROFIO_ERROR_ARGUMENT, NULL, "the profile is already finished");
    if (!builder_has(builder, PROFIO_KEEP_SAMPLES))
        reader_relax_order(reader);
    if (!builder_has(builder, PROFIO_KEEP_SAMPLES) && !builder->profile->readings.interval_ns &&
        !filter_needs_times(builder->filter))
        reader_group_samples(reader);
    builder->repeats = reader_repeats(reader);
    const struct profio_record *record;
    enum profio_status status;
    struct reader_state state = {0};
    while ((status = profio_reader_next(reader, &record, error)) == PROFIO_OK) {
        if (UNLIKELY(record->kind == PROFIO_RECORD_CAPTURE) &&
            !check_for_repeat(builder, reader, &state))
            return fail_memory(error);
        if (!state.has_started)
            break;
        if (state.is_repeat)
            continue;
        status = add_record(builder, record, error);
        if (status != PROFIO_OK)
            return status;
        builder->capture->duration_ns = MAX_OF(builder->capture->duration_ns, record->time_ns);
    }
    if (status != PROFIO_OK && status != PROFIO_END)
        return status;
    if (!state.has_started)
        return fail(error, PROFIO_ERROR_ARGUMENT, NULL, "the reader has already been read from");
    if (!builder->capture)
        return PROFIO_OK; /* it held only repeats, whose damage has been reported */

    const struct profio_warning *warning;
    for (size_t i = 0; (warning = profio_reader_warning(reader, i)) != NULL; i++)
        if (!warnings_copy(&profile->warnings, warning))
            return fail_memory(error);
    return fail_memory_unless(sample_queue_flush(builder) && end_capture(builder), error);
}
