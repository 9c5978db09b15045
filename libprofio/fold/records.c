/* Folds a reader's records into a profile. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/error.h"
#include "base/hash.h"
#include "base/text.h"
#include "fold/captures.h"
#include "fold/running_totals.h"
#include "formats/reader.h"
#include "model/filter.h"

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

static const struct named_task *named_task_of(const struct builder *builder)
{
    return builder->named.record ? builder->named.record->task : NULL;
}

static bool intern(struct builder *builder, const char **text)
{
    return !*text || (*text = table_intern(&builder->profile->shared.names, *text));
}

static bool note_names(struct builder *builder, const struct profio_thread *thread)
{
    struct profio_thread names = {0, 0, thread->comm, thread->name};
    return !filter_needs_names(builder->filter) ||
           table_get(&builder->met_names, &names, sizeof names, 0, NULL);
}

/* Where tasks are merged, the cause of a wait still stays apart. */
static struct named_task merged_task(const char *tags)
{
    bool is_cause =
        tags && (text_ends_with(tags, BLOCKED_TAG) || text_ends_with(tags, PREEMPTED_TAG));
    return (struct named_task){unknown_task.thread, is_cause ? tags : NULL};
}

static struct recent_task *enter_task(struct builder *builder, const struct profio_record *record,
                                      const char *tags, struct recent_task *task)
{
    struct shared_tables *shared = &builder->profile->shared;
    bool merges = builder_has(builder, PROFIO_MERGE_TASKS);
    const struct named_task *given = named_task_of(builder);
    struct named_task own =
        given ? *given
              : (struct named_task){task_names_find(&builder->task_names, record->pid, record->tid),
                                    tags};
    if ((given && !(intern(builder, &own.thread.comm) && intern(builder, &own.thread.name))) ||
        !intern(builder, &own.tags) || !note_names(builder, &own.thread))
        return NULL;
    struct named_task kept = merges ? merged_task(own.tags) : own;
    /* The mappings of a file with names are those of all its tasks. */
    struct process *process = process_of(builder, given ? PROFIO_UNKNOWN : record->pid);
    const void *thread_entry =
        table_get(&shared->threads, &kept.thread, sizeof kept.thread, 0, NULL);
    if (!process || !thread_entry)
        return NULL;
    struct context context = {
        merges ? PROFIO_UNKNOWN : record->cpu, table_index(thread_entry),
        builder_has(builder, PROFIO_KEEP_CAPTURES) ? (uint32_t)shared->captures.count - 1 : 0,
        kept.tags, NULL};
    const void *context_entry = table_get(&shared->contexts, &context, sizeof context, 0, NULL);
    if (!context_entry)
        return NULL;
    *task = (struct recent_task){
        .pid = record->pid,
        .tid = record->tid,
        .cpu = record->cpu,
        .generation = builder->generation,
        .named = given,
        .tags = tags,
        .process = process,
        .comm = own.thread.comm,
        .context = table_index(context_entry),
        .is_wanted = filter_keeps_task(builder->filter, &own.thread, record->cpu, true) &&
                     filter_keeps_tags(builder->filter, own.tags)};
    return task;
}

/* NULL when memory runs out. */
static inline const struct recent_task *
task_of(struct builder *builder, const struct profio_record *record, const char *tags)
{
    uint64_t hash = hash_mix((uint64_t)record->pid << 24 ^ (uint64_t)record->cpu << 48 ^
                                 (uint64_t)record->tid ^ (uintptr_t)tags,
                             HASH_FACTOR);
    struct recent_task *task = &builder->recent_tasks[hash % RECENT_TASKS];
    bool is_right = task->generation == builder->generation && task->pid == record->pid &&
                    task->tid == record->tid && task->cpu == record->cpu && task->tags == tags &&
                    task->named == named_task_of(builder);
    return is_right ? task : enter_task(builder, record, tags, task);
}

static bool is_wanted(const struct builder *builder, const struct profio_record *record,
                      const struct recent_task *task)
{
    return event_of(builder, record)->totals.selected && task->is_wanted;
}

static const struct time_window *window_of(const struct builder *builder)
{
    return profile_window(builder->profile, (uint32_t)builder->profile->windows.count - 1);
}

static bool keeps_time(const struct builder *builder, int64_t time_ns)
{
    return !filter_needs_times(builder->filter) || window_holds(window_of(builder), time_ns);
}

/* Cuts a wait down to the filter's times. False if a sample lies outside them. */
static bool narrow_sample(const struct builder *builder, const struct profio_event *event,
                          int64_t *time_ns, struct repeats *amount)
{
    if (!event->measures_waits || !filter_needs_times(builder->filter))
        return keeps_time(builder, *time_ns);
    struct wait wait = {*time_ns, amount->weight};
    bool is_kept = wait_narrow(&wait, recorded_window_of(builder), window_of(builder));
    *time_ns = wait.start;
    amount->weight = wait.ns;
    amount->squared_weights = (double)wait.ns * (double)wait.ns;
    return is_kept;
}

static bool count_stack(struct builder *builder, const struct profio_record *record,
                        const struct recent_task *task, int64_t time_ns, struct repeats amount,
                        uint64_t hook_weight)
{
    struct queued_sample *queued = sample_queue_next(&builder->queue);
    queued->sample = record->as.sample;
    if (builder_has(builder, PROFIO_SKIP_ADDRESSES))
        queued->sample = (struct profio_sample){.kernel = record->as.sample.kernel};
    queued->sample.hook_weight = hook_weight;
    queued->amount = amount;
    queued->time_ns = time_ns;
    queued->process = task->process;
    queued->event = (uint32_t)event_of(builder, record)->event.index;
    queued->context = task->context;
    if (UNLIKELY(builder->named.record)) {
        queued->ending = builder->named.record->ending;
        queued->marks = builder->named.record->marks;
    }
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
    if (!builder_has(builder, PROFIO_KEEP_CAPTURES))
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
    struct event_run *run = run_of(builder, record);
    note_period(event, run, record->event->period);
    if (amount.count > INT64_MAX - event->ledger.read)
        return fail(error, PROFIO_ERROR_LIMIT, builder->capture->path,
                    "the samples of %s add up to more than 2^63", event->event.name);
    event->ledger.read += amount.count;
    run->read += amount.count;
    if (!saved_capture_of(builder))
        run->first_sample_ns = MIN_OF(run->first_sample_ns, record->time_ns);
    run->has_chains |= sample->callers != PROFIO_CALLERS_NONE;
    event->has_chains |= sample->callers && !builder_has(builder, PROFIO_SKIP_ADDRESSES);
    const struct recent_task *task = task_of(builder, record, sample->tags);
    if (!task)
        return fail_memory(error);
    int64_t time_ns = record->time_ns;
    if (builder->filter && !narrow_sample(builder, record->event, &time_ns, &amount))
        return PROFIO_OK;
    if (builder->filter &&
        !(is_wanted(builder, record, task) && filter_keeps_mode(builder->filter, sample->kernel)))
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
    if (!count_stack(builder, record, task, time_ns, amount, hook_weight))
        return fail_memory(error);
    struct profio_profile *profile = builder->profile;
    return profile_sums_samples(profile, &event->event)
               ? profile_sum_sample(
                     profile, (uint32_t)event->event.index, task->context,
                     timed_sample_of(profile, NO_ID, sample->kernel, time_ns, amount.weight),
                     amount.count, hook_weight, error)
               : PROFIO_OK;
}

static enum profio_status add_reading(struct builder *builder, const struct profio_record *record,
                                      struct profio_error *error)
{
    struct profio_profile *profile = builder->profile;
    const struct recent_task *task = task_of(builder, record, NULL);
    if (!task)
        return fail_memory(error);
    struct timed_reading timed = {
        record->as.reading,
        record->time_ns,
        (uint32_t)profile->shared.captures.count - 1,
        (uint32_t)event_of(builder, record)->event.index,
        task->context,
        (uint32_t)(builder->named.record ? 0 : builder->repeats->count - 1),
        false};
    struct profio_reading *reading = &timed.reading;
    /* A saved reading is already what it adds to the earlier ones. */
    if (builder_has(builder, PROFIO_SUM_READINGS) && !builder->named.record &&
        !running_totals_add(&builder->running_totals, record, task->process->births,
                            &reading->value))
        return fail_memory(error);
    if (builder->filter &&
        (!is_wanted(builder, record, task) || filter_needs_modes(builder->filter) ||
         !keeps_time(builder, record->time_ns)))
        return PROFIO_OK;
    if (builder_has(builder, PROFIO_KEEP_HOOK_COST))
        reading->hook_value = reading->hook_ns = 0;
    reading->value -= MIN_OF(reading->hook_value, reading->value);
    reading->duration_ns -= (int64_t)reading->hook_ns;
    timed.adds_nothing = builder->named.record
                             ? builder->named.record->adds_nothing
                             : reading->kind == PROFIO_READING_TOTAL && reading->value == 0 &&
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
    if (!record->event)
        return;
    struct event_run *run = run_of(builder, record);
    run->lost += (double)added;
    run->own_lost = MAX_OF(run->own_lost, 0) + added;
}

static bool add_marker(struct builder *builder, const struct profio_record *record)
{
    if (text_compare(record->as.name, "overflow") != 0 || record->details.count == 0)
        return true;
    int64_t count = (int64_t)MIN_OF(record->details.items[0].number, INT64_MAX);
    return note_loss(builder, (struct loss){record->time_ns, record->cpu, count});
}

static enum profio_status check_capture(const struct builder *builder, struct profio_error *error)
{
    const struct saved_capture *saved = saved_capture_of(builder);
    const struct readings *readings = &builder->profile->readings;
    if (saved && saved->is_repaired && builder_has(builder, PROFIO_NO_REPAIR))
        return fail(error, PROFIO_ERROR_ABSENT, builder->capture->saved_in,
                    "cannot take the call chains as they were recorded: they were repaired when "
                    "the profile was saved; use the capture, or save it with --no-repair");
    const char *distrusted = saved && builder->images->finder.trusts_images
                                 ? named_find_distrusted(&builder->named)
                                 : NULL;
    if (distrusted)
        return fail(error, PROFIO_ERROR_ABSENT, builder->capture->saved_in,
                    "cannot trust the file of %s: its names were withheld when the profile was "
                    "saved; save it again with --trust-images",
                    distrusted);
    enum profio_status status =
        readings->interval_ns && !readings->finds_interval
            ? capture_check_timed(builder->capture, "make a time series", error)
            : PROFIO_OK;
    return status == PROFIO_OK
               ? time_filter_check(filter_times(builder->filter), builder->capture, error)
               : status;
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
    if (builder->named.record)
        return task_of(builder, record, NULL) != NULL;
    builder->generation++;
    const struct recent_task *task =
        task_names_update(&builder->task_names, record, &builder->profile->shared.names)
            ? task_of(builder, record, NULL)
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
    case PROFIO_RECORD_EVENT:
        ok = stack_counter_drain(&builder->counter) && define_event(builder, record->event);
        break;
    case PROFIO_RECORD_READING:
        return add_reading(builder, record, error);
    case PROFIO_RECORD_LOST:
        add_lost(builder, record);
        ok = note_loss(builder, (struct loss){record->time_ns, record->cpu, record->as.lost});
        break;
    case PROFIO_RECORD_MARKER:
        ok = add_marker(builder, record);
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
    size_t member, offset; /* of the bytes of its latest capture */
    struct capture_checksum checksum;
};

/* Some formats make several captures of the same bytes. Two parts of one capture may overlap, and
 * each has the other's samples as filtered, so they do not add up. */
static enum profio_status check_for_repeat(struct builder *builder, struct profio_reader *reader,
                                           struct reader_state *state, struct profio_error *error)
{
    struct capture_origin origin = reader_capture_origin(reader);
    const struct named_record *named = reader_named(reader);
    const struct saved_capture *saved = named ? named->saved : NULL;
    struct capture_checksum checksum = saved ? saved->checksum : (struct capture_checksum){0};
    if (state->has_started && state->member == origin.member && state->offset == origin.offset &&
        (!checksum.size || memcmp(&checksum, &state->checksum, sizeof checksum) == 0))
        return PROFIO_OK;
    bool is_part = saved && saved->filtered_by;
    struct seen_capture earlier;
    if (!seen_captures_add(&builder->seen, origin, is_part,
                           builder_has(builder, PROFIO_KEEP_CHECKSUMS), &checksum, &earlier))
        return fail_memory(error);
    *state =
        (struct reader_state){true, earlier.name != NULL, origin.member, origin.offset, checksum};
    if (earlier.name && (is_part || earlier.is_part))
        return fail(error, PROFIO_ERROR_FORMAT, origin.name,
                    "it holds the same capture as %s, and a part that was saved with a filter "
                    "cannot be merged with the rest; give only one of them",
                    earlier.name);
    return fail_memory_unless(
        !earlier.name || warnings_add(&builder->profile->warnings, "repeated-capture", NOTICE, NULL,
                                      "%s holds the same capture as %s, so it counts once",
                                      origin.name, earlier.name),
        error);
}

static enum profio_status add_capture(struct builder *builder, struct profio_reader *reader,
                                      const struct profio_capture *capture,
                                      struct reader_state *state, struct profio_error *error)
{
    enum profio_status status =
        sample_queue_flush(builder) && stack_counter_drain(&builder->counter)
            ? check_for_repeat(builder, reader, state, error)
            : fail_memory(error);
    if (status != PROFIO_OK || state->is_repeat)
        return status;
    builder->generation++;
    builder->named.record = reader_named(reader);
    struct capture_origin origin = reader_capture_origin(reader);
    builder->images->pack = (struct capture_pack){0};
    if (origin.pack && !builder_has(builder, PROFIO_SKIP_ADDRESSES) &&
        !finder_add_pack(&builder->images->finder, origin.pack, origin.name,
                         &builder->images->pack))
        return fail_memory(error);
    return start_capture(builder, capture, state->checksum) ? check_capture(builder, error)
                                                            : fail_memory(error);
}

static enum profio_status add_records(struct builder *builder, struct profio_reader *reader,
                                      struct profio_error *error)
{
    const struct profio_record *record;
    enum profio_status status;
    struct reader_state state = {0};
    while ((status = profio_reader_next(reader, &record, error)) == PROFIO_OK) {
        if (UNLIKELY(record->kind == PROFIO_RECORD_CAPTURE))
            status = add_capture(builder, reader, record->as.capture, &state, error);
        else if (!state.has_started)
            break;
        else if (!state.is_repeat)
            status = add_record(builder, record, error);
        if (status != PROFIO_OK)
            return status;
        if (!state.is_repeat)
            builder->capture->duration_ns = MAX_OF(builder->capture->duration_ns, record->time_ns);
    }
    if (status != PROFIO_OK && status != PROFIO_END)
        return status;
    return state.has_started
               ? PROFIO_OK
               : fail(error, PROFIO_ERROR_ARGUMENT, NULL, "the reader has already been read from");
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
        reader_group_samples(
            reader, (builder_has(builder, PROFIO_SUM_READINGS) ? 0u : GROUP_COUNTS) |
                        (builder_has(builder, PROFIO_KEEP_READINGS) ? 0u : GROUP_READINGS));
    reader_take_names(reader, builder->named.tables);
    builder->repeats = reader_repeats(reader);
    bool ok = stack_counter_open(&builder->counter, profile, reader_jobs(reader));
    enum profio_status status = ok ? add_records(builder, reader, error) : PROFIO_OK;
    ok = ok && sample_queue_flush(builder) && stack_counter_drain(&builder->counter);
    stack_counter_close(&builder->counter);
    if (status != PROFIO_OK)
        return status;
    /* Without a capture it held only repeats, whose damage has been reported. */
    if (!ok || !builder->capture)
        return fail_memory_unless(ok, error);

    const struct profio_warning *warning;
    for (size_t i = 0; ok && (warning = profio_reader_warning(reader, i)) != NULL; i++)
        ok = warnings_copy(&profile->warnings, warning);
    ok = ok && end_capture(builder);
    builder->named.record = NULL;
    return fail_memory_unless(ok, error);
}
