/* Folds a reader's records into a profile. */
#include "profile/profile.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/error.h"
#include "base/hash.h"
#include "base/names.h"
#include "base/reading.h"
#include "base/text.h"
#include "formats/reader.h"
#include "profile/filter.h"

static void end_capture(struct profio_profile *profile)
{
    if (profile->capture && profile->uncounted_drops > 0)
        warnings_add(&profile->warnings, "lost-samples", NOTICE, NULL,
                     "%s: the target dropped records %" PRIu64 " time%s and did not count them",
                     profile->capture->path, profile->uncounted_drops,
                     plural(profile->uncounted_drops));
    if (profile->capture && profile->capture->lost > 0)
        warnings_add(&profile->warnings, "lost-samples", NOTICE, NULL,
                     "%s: the target dropped %" PRId64 " record%s of any event",
                     profile->capture->path, profile->capture->lost,
                     plural((uint64_t)profile->capture->lost));
    profile->uncounted_drops = 0;
    profile->capture = NULL;
    table_free(&profile->readings.running);
}

static bool start_capture(struct profio_profile *profile, const struct profio_capture *capture)
{
    end_capture(profile);
    struct arena *arena = &profile->arena;
    struct profio_capture *copy = arena_alloc(arena, sizeof *copy);
    if (!copy)
        return false;
    *copy = *capture;
    profile->capture = copy;
    profile->capture_events.count = 0;
    images_start_capture(&profile->images, copy);
    tasks_reset(&profile->tasks);
    return text_keep(arena, &copy->path) && text_keep(arena, &copy->version) &&
           text_keep(arena, &copy->cpu) && text_keep(arena, &copy->release) &&
           text_keep(arena, &copy->host) && text_keep(arena, &copy->kallsyms) &&
           details_keep(arena, &copy->details) && vector_push(&profile->captures, copy) &&
           locations_start_capture(&profile->locations);
}

static bool define_event(struct profio_profile *profile, const struct profio_event *event)
{
    bool added;
    const char *key = arena_format(&profile->arena, "%d %s %s %s", event->sampled, event->unit,
                                   event->conditions ? event->conditions : "-", event->name);
    struct profile_event *merged =
        key ? table_get(&profile->events, key, strlen(key), sizeof *merged, &added) : NULL;
    if (!merged || !vector_push(&profile->capture_events, merged))
        return false;
    merged->captures = (merged->captures + profile->captures.count) * HASH_FACTOR;
    if (added)
        merged->ledger.lost = PROFIO_UNKNOWN;
    if (event->counts_lost)
        merged->ledger.lost = MAX_OF(merged->ledger.lost, 0);
    merged->has_uncounted_losses |= !event->counts_lost;
    merged->event.counts_lost |= event->counts_lost;
    enum profio_hooks hooks =
        profile->keeps_hook_cost && event->hooks ? PROFIO_HOOKS_UNMEASURED : event->hooks;
    merged->event.hooks = merged->event.hooks == hooks ? hooks : PROFIO_HOOKS_MIXED;
    merged->event.samples_all &= event->samples_all;
    if (!added)
        return true;
    merged->event = *event;
    merged->event.hooks = hooks;
    merged->event.index = table_index(merged);
    merged->event.name = names_claim(&profile->event_names, event->name);
    if (!merged->event.name)
        return false;
    merged->totals = (struct profio_event_totals){
        .event = &merged->event,
        .ledger = &merged->ledger,
        .selected = filter_keeps_event(profile->filter, merged->event.name)};
    return details_keep(&profile->arena, &merged->event.details);
}

static struct profile_event *event_of(const struct profio_profile *profile,
                                      const struct profio_record *record)
{
    return profile->capture_events.items[record->event->index];
}

static struct recent_task *enter_task(struct profio_profile *profile,
                                      const struct profio_record *record, struct recent_task *task)
{
    struct process *process = tasks_process(&profile->tasks, record->pid);
    if (!process)
        return NULL;
    struct context key = {PROFIO_UNKNOWN, PROFIO_UNKNOWN, PROFIO_UNKNOWN, NULL, NULL, 0};
    if (!profile->merges_tasks)
        key = (struct context){record->pid,
                               record->tid,
                               record->cpu,
                               process->comm,
                               tasks_thread_name(&profile->tasks, process, record->tid),
                               0};
    key.capture = profile->keeps_captures ? profile->captures.count - 1 : 0;
    *task =
        (struct recent_task){record->pid, record->tid, record->cpu, profile->era, process, NULL};
    task->counts = table_get(&profile->contexts, &key, sizeof key, sizeof *task->counts, NULL);
    return task->counts ? task : NULL;
}

/* NULL when memory runs out. */
static inline const struct recent_task *task_of(struct profio_profile *profile,
                                                const struct profio_record *record)
{
    uint64_t hash =
        hash_mix((uint64_t)record->pid << 24 ^ (uint64_t)record->cpu << 48 ^ (uint64_t)record->tid,
                 HASH_FACTOR);
    struct recent_task *task = &profile->recent_tasks[hash % RECENT_TASKS];
    bool is_right = task->era == profile->era && task->pid == record->pid &&
                    task->tid == record->tid && task->cpu == record->cpu;
    return is_right ? task : enter_task(profile, record, task);
}

static bool is_kept(const struct profio_profile *profile, const struct profio_record *record,
                    const struct recent_task *task)
{
    return !profile->filter || (event_of(profile, record)->totals.selected &&
                                filter_keeps(profile->filter, record, task->process->comm));
}

static bool count_stack(struct profio_profile *profile, const struct profio_record *record,
                        const struct recent_task *task, struct repeats amount, uint64_t hook_weight)
{
    struct queued_sample *queued = stacks_room(&profile->queue);
    queued->sample = record->as.sample;
    queued->sample.depth = profile->skips_addresses ? 0 : record->as.sample.depth;
    queued->sample.hook_weight = hook_weight;
    queued->amount = amount;
    queued->time_ns = record->time_ns;
    queued->process = task->process;
    queued->event = (uint32_t)event_of(profile, record)->event.index;
    queued->context = table_index(task->counts);
    return stacks_add(profile);
}

static enum profio_status sum_reading(struct profio_profile *profile,
                                      const struct profio_record *record,
                                      const struct recent_task *task,
                                      const struct profio_reading *reading, enum series_kind kind,
                                      struct profio_error *error)
{
    struct series series = {.kind = kind,
                            .capture = (uint32_t)profile->captures.count - 1,
                            .event = (uint32_t)event_of(profile, record)->event.index,
                            .context = table_index(task->counts)};
    return readings_add(&profile->readings, series, reading, record->time_ns,
                        profile->capture->path, error);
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

static enum profio_status add_sample(struct profio_profile *profile,
                                     const struct profio_record *record, struct profio_error *error)
{
    const struct profio_sample *sample = &record->as.sample;
    struct repeats amount = amount_of(sample, *profile->repeats);
    struct profile_event *event = event_of(profile, record);
    if (event->ledger.read == 0)
        event->event.period = record->event->period;
    if (event->event.period != record->event->period)
        event->event.period = 0;
    event->ledger.read += amount.count;
    const struct recent_task *task = task_of(profile, record);
    if (!task)
        return fail_memory(error);
    if (!is_kept(profile, record, task)) {
        event->ledger.filtered += amount.count;
        return PROFIO_OK;
    }
    if (sample->depth > MAX_DEPTH)
        return fail(error, PROFIO_ERROR_LIMIT, profile->capture->path,
                    "a call chain of %zu addresses; the limit is %d", sample->depth, MAX_DEPTH);
    if (amount.weight > INT64_MAX - event->totals.weight - event->totals.hook_weight)
        return fail(error, PROFIO_ERROR_LIMIT, profile->capture->path,
                    "the weights of %s add up to more than 2^63; its period must be damaged",
                    event->event.name);
    uint64_t hook_weight = profile->keeps_hook_cost ? 0 : sample->hook_weight;
    amount.weight -= hook_weight;
    event->totals.hook_weight += hook_weight;
    event->totals.weight += amount.weight;
    task->counts->samples += amount.count;
    if (!count_stack(profile, record, task, amount, hook_weight))
        return fail_memory(error);
    if (event->event.sampled ? !profile->readings.interval_ns || profile->skips_addresses
                             : !profile->sums_readings)
        return PROFIO_OK;
    struct profio_reading reading = reading_of(PROFIO_READING_DELTA, amount.weight);
    reading.hook_value = hook_weight;
    return sum_reading(profile, record, task, &reading,
                       !event->event.sampled ? SERIES_DELTAS
                       : sample->kernel      ? SERIES_KERNEL_SAMPLES
                                             : SERIES_USER_SAMPLES,
                       error);
}

static enum profio_status add_reading(struct profio_profile *profile,
                                      const struct profio_record *record,
                                      struct profio_error *error)
{
    struct profio_reading reading = record->as.reading;
    const struct recent_task *task = task_of(profile, record);
    if (!task || (profile->sums_readings &&
                  !readings_gain(&profile->readings, record, task->process, &reading.value)))
        return fail_memory(error);
    if (!is_kept(profile, record, task))
        return PROFIO_OK;
    event_of(profile, record)->totals.readings++;
    task->counts->readings++;
    if (profile->keeps_hook_cost)
        reading.hook_value = reading.hook_ns = 0;
    reading.value -= MIN_OF(reading.hook_value, reading.value);
    reading.duration_ns -= (int64_t)reading.hook_ns;
    bool adds_nothing =
        reading.kind == PROFIO_READING_TOTAL && reading.value == 0 && record->as.reading.value > 0;
    enum series_kind kind = reading.kind == PROFIO_READING_LEVEL ? SERIES_LEVELS : SERIES_DELTAS;
    return profile->sums_readings && !adds_nothing
               ? sum_reading(profile, record, task, &reading, kind, error)
               : PROFIO_OK;
}

static void add_lost(struct profio_profile *profile, const struct profio_record *record)
{
    if (record->as.lost == PROFIO_UNKNOWN) {
        profile->uncounted_drops++;
        return;
    }
    int64_t *lost =
        record->event ? &event_of(profile, record)->ledger.lost : &profile->capture->lost;
    *lost = MAX_OF(*lost, 0);
    *lost += MIN_OF(record->as.lost, INT64_MAX - *lost);
}

static enum profio_status check_capture(const struct profio_profile *profile,
                                        struct profio_error *error)
{
    if (profile->readings.interval_ns && !profile->readings.finds_interval &&
        !profile->capture->timed)
        return capture_check_timed(profile->capture, "make a time series", error);
    return filter_check_capture(profile->filter, profile->capture, error);
}

/* NULL when memory runs out. */
static struct space *space_of(struct profio_profile *profile, int64_t pid, bool kernel)
{
    if (kernel)
        return &profile->locations.kernel;
    struct process *process = tasks_process(&profile->tasks, pid);
    return process ? &process->space : NULL;
}

static bool add_map(struct profio_profile *profile, const struct profio_record *record)
{
    struct space *space = space_of(profile, record->pid, record->as.map.kernel);
    if (record->as.map.anchor == PROFIO_ANCHOR_KERNEL) {
        profile->locations.kernel_is_mapped = true;
        profile->locations.assumed_kernel = NULL;
        if (!images_check_kallsyms(&profile->images, &record->as.map,
                                   &profile->locations.kallsyms_is_stale))
            return false;
    }
    return space && images_map(&profile->images, space, record);
}

static bool add_unmap(struct profio_profile *profile, const struct profio_record *record)
{
    struct space *space = space_of(profile, record->pid, record->as.unmap.kernel);
    if (space)
        space_unmap(&profile->images.pool, space, record->as.unmap.start, record->as.unmap.end);
    return space && !profile->images.pool.failed;
}

/* Entering the task also lists a process that is never sampled. */
static bool add_task_change(struct profio_profile *profile, const struct profio_record *record)
{
    profile->era++;
    const struct recent_task *task =
        tasks_update(&profile->tasks, record) ? task_of(profile, record) : NULL;
    if (!task)
        return false;
    struct space *space = &task->process->space;
    if (record->kind == PROFIO_RECORD_FORK && profile->images.has_generated_code)
        space_set_apart(&profile->images.pool, space);
    return record->kind != PROFIO_RECORD_EXEC || !record->as.exec.path ||
           profile->skips_addresses || images_exec(&profile->images, space, &record->as.exec);
}

static enum profio_status check_limits(const struct profio_profile *profile,
                                       const struct profio_record *record,
                                       struct profio_error *error)
{
    if (table_count(&profile->events) > MAX_EVENTS)
        return fail(error, PROFIO_ERROR_LIMIT, profile->capture->path,
                    "with the earlier captures it makes " TOO_MANY_EVENTS, MAX_EVENTS);
    if (!profile->images.pool.is_crowded)
        return PROFIO_OK;
    char owner[32] = "the kernel";
    if (record->pid != PROFIO_UNKNOWN)
        snprintf(owner, sizeof owner, "process %" PRId64, record->pid);
    return fail(error, PROFIO_ERROR_LIMIT, profile->capture->path,
                "%s has more mappings at once than the limit of %d", owner, MAX_MAPPINGS);
}

static enum profio_status add_record(struct profio_profile *profile,
                                     const struct profio_record *record, struct profio_error *error)
{
    if (record->kind == PROFIO_RECORD_SAMPLE)
        return add_sample(profile, record, error);
    if (!stacks_flush(profile))
        return fail_memory(error);
    bool ok = true;
    switch (record->kind) {
    case PROFIO_RECORD_CAPTURE:
        profile->era++;
        return start_capture(profile, record->as.capture) ? check_capture(profile, error)
                                                          : fail_memory(error);
    case PROFIO_RECORD_EVENT:
        ok = define_event(profile, record->event);
        break;
    case PROFIO_RECORD_READING:
        return add_reading(profile, record, error);
    case PROFIO_RECORD_LOST:
        add_lost(profile, record);
        break;
    case PROFIO_RECORD_MAP:
        ok = profile->skips_addresses || add_map(profile, record);
        break;
    case PROFIO_RECORD_UNMAP:
        ok = add_unmap(profile, record);
        break;
    case PROFIO_RECORD_EXEC:
    case PROFIO_RECORD_FORK:
    case PROFIO_RECORD_NAME:
        ok = add_task_change(profile, record);
        break;
    default:
        break;
    }
    return ok ? check_limits(profile, record, error) : fail_memory(error);
}

/* How far one reader has come. */
struct reading_state {
    bool has_started, is_repeat;
    size_t offset; /* of the bytes of its latest capture */
};

/* False when memory runs out. */
static bool check_for_repeat(struct profio_profile *profile, struct profio_reader *reader,
                             struct reading_state *state)
{
    struct capture_origin origin = reader_capture_origin(reader);
    if (state->has_started && state->offset == origin.offset)
        return true;
    const char *earlier;
    if (!seen_captures_add(&profile->seen, reader, &earlier))
        return false;
    *state = (struct reading_state){true, earlier != NULL, origin.offset};
    if (earlier)
        warnings_add(&profile->warnings, "repeated-capture", NOTICE, NULL,
                     "%s holds the same capture as %s, so it counts once", origin.name, earlier);
    return true;
}

enum profio_status profio_profile_add(struct profio_profile *profile, struct profio_reader *reader,
                                      struct profio_error *error)
{
    if (profile->finished)
        return fail(error, PROFIO_ERROR_ARGUMENT, NULL, "the profile is already finished");
    if (!profile->keeps_samples)
        reader_relax_order(reader);
    if (!profile->keeps_samples && !profile->readings.interval_ns &&
        !filter_needs_times(profile->filter))
        reader_group_samples(reader);
    profile->repeats = reader_repeats(reader);
    const struct profio_record *record;
    enum profio_status status;
    struct reading_state state = {0};
    while ((status = profio_reader_next(reader, &record, error)) == PROFIO_OK) {
        if (UNLIKELY(record->kind == PROFIO_RECORD_CAPTURE) &&
            !check_for_repeat(profile, reader, &state))
            return fail_memory(error);
        if (!state.has_started)
            break;
        if (state.is_repeat)
            continue;
        status = add_record(profile, record, error);
        if (status != PROFIO_OK)
            return status;
        profile->capture->duration_ns = MAX_OF(profile->capture->duration_ns, record->time_ns);
    }
    if (status != PROFIO_OK && status != PROFIO_END)
        return status;
    if (!state.has_started)
        return fail(error, PROFIO_ERROR_ARGUMENT, NULL, "the reader has already been read from");
    if (!profile->capture)
        return PROFIO_OK; /* it held only repeats, whose damage has been told */

    const struct profio_warning *warning;
    for (size_t i = 0; (warning = profio_reader_warning(reader, i)) != NULL; i++)
        warnings_copy(&profile->warnings, warning);
    bool ok = stacks_flush(profile);
    end_capture(profile);
    return ok ? PROFIO_OK : fail_memory(error);
}
