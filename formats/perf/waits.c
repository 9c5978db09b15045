#include "formats/perf/waits.h"

#include <inttypes.h>

#include "base/sort.h"
#include "base/text.h"
#include "formats/perf/catalog.h"
#include "formats/perf/perf.h"
#include "formats/perf/sample.h"
#include "named/kinds.h"

#define NOTABLE_SHARE 0.05

enum {
    /* The kernel writes a switch's records within this time, and a LOST record too. */
    SWITCH_NS = 1000000
};

struct waiter {
    struct perf_wait open; /* its offset is 0 while the thread runs */
    uint64_t stop_time;
    struct merge_key sample;      /* with the stack of the switch that is under way; or zeros */
    enum stop_cause traced_cause; /* of that switch */
    bool has_exited, was_seen;
};

struct loss_time {
    uint64_t time;
};

struct pairing {
    struct perf *perf;
    enum profio_scope scope;
    const struct perf_event *stack_event, *traced_event; /* each may be NULL */
    bool knows_preemptions;                              /* from the switch records */
    struct table waiters;                                /* by thread */
    VECTOR(struct loss_time) overflows;                  /* sorted */
    bool has_losses;
    uint64_t unended, doubtful, stackless, going_on;
    double counted_ns, unbegun_ns; /* the second of waits that began before the recording */
};

static bool has_stacks(const struct perf_event *event)
{
    return event->sample_type & HAS_CALLCHAIN || event->sample_type & HAS_STACK_USER;
}

/* Only an event that samples each switch will do. */
static void choose_events(struct pairing *pairing)
{
    const struct perf_events *events = &pairing->perf->events;
    for (size_t i = 0; i < events->list.count; i++) {
        const struct perf_event *event = events->list.items[i];
        if (!event->marks_switches || !event->has_samples ||
            !(event->period == 1 || perf_has_period_one(event)))
            continue;
        if (!pairing->stack_event || (has_stacks(event) && !has_stacks(pairing->stack_event)))
            pairing->stack_event = event;
        if (!pairing->traced_event && event->type == TYPE_TRACEPOINT)
            pairing->traced_event = event;
    }
}

/* Switch records tell of preemption since Linux 4.17. */
static bool knows_preemptions(const struct perf *perf)
{
    const char *release = perf->facts.release ? perf->facts.release : "";
    char *end;
    unsigned long major = strtoul(release, &end, 10),
                  minor = *end == '.' ? strtoul(end + 1, NULL, 10) : 0;
    return perf->switches.has_preemptions || major > 4 || (major == 4 && minor >= 17);
}

static bool find_losses(struct pairing *pairing)
{
    struct perf *perf = pairing->perf;
    for (size_t i = 0; i < perf->merge.changes.count; i++) {
        struct merge_key key = perf->merge.changes.items[i].key;
        struct perf_record record = perf_record_at(&perf->parts, key.offset, perf->big_endian);
        if (record.type == PERF_LOST &&
            !vector_push(&pairing->overflows, (struct loss_time){key.time}))
            return false;
        pairing->has_losses |= record.type == PERF_LOST ||
                               (record.type == PERF_LOST_SAMPLES && cursor_u64(&record.body) > 0);
    }
    pairing->has_losses |= perf->source->damage.reported > 0;
    vector_sort(&pairing->overflows, compare_first_numbers);
    return true;
}

/* If records were lost meanwhile, the thread may have run and stopped somewhere else. */
static bool end_wait(struct pairing *pairing, struct waiter *waiter, uint64_t time,
                     bool is_doubtful)
{
    struct perf_wait wait = waiter->open;
    if (!waiter->was_seen)
        pairing->unbegun_ns += (double)(time - pairing->perf->counts.first_time);
    waiter->was_seen = true;
    waiter->open.offset = 0;
    if (wait.offset == 0)
        return true;
    wait.ns = time - waiter->stop_time;
    pairing->counted_ns += (double)wait.ns;
    pairing->going_on += wait.may_go_on;
    if (is_doubtful || SORTED_UP_TO(&pairing->overflows, time, time + SWITCH_NS) >
                           SORTED_UP_TO(&pairing->overflows, time, waiter->stop_time)) {
        wait = (struct perf_wait){wait.offset, wait.ns, 0, STOP_UNKNOWN, wait.may_go_on};
        pairing->doubtful++;
    } else {
        pairing->stackless += wait.stack_offset == 0;
    }
    return vector_push(&pairing->perf->waits.list, wait);
}

/* For a thread that turns out to run, though nothing showed its start. */
static void abandon_wait(struct pairing *pairing, struct waiter *waiter)
{
    pairing->unended += waiter->open.offset != 0 && !waiter->has_exited;
    waiter->open.offset = 0;
    waiter->was_seen = true;
}

static void begin_wait(struct pairing *pairing, struct waiter *waiter,
                       const struct perf_switch *stop, size_t stack_offset, enum stop_cause cause)
{
    /* perf starts on one CPU after another, so the thread came to this one unseen. */
    if (stop->is_first_on_cpu && pairing->scope == PROFIO_SCOPE_SYSTEM)
        waiter->open.offset = 0;
    abandon_wait(pairing, waiter);
    if (cause != STOP_DEAD)
        waiter->open = (struct perf_wait){stop->key.offset, 0, stack_offset, cause, false};
    waiter->stop_time = stop->key.time;
}

static struct waiter *waiter_of(struct pairing *pairing, uint32_t tid)
{
    return table_get(&pairing->waiters, &tid, sizeof tid, sizeof(struct waiter), NULL);
}

static bool is_of(const struct perf_switch *sample, const struct perf_event *event)
{
    return event && event->index == sample->event &&
           (sample->kind == SWITCH_TRACED || sample->kind == SWITCH_COUNTED);
}

static void stop_by_record(struct pairing *pairing, struct waiter *waiter,
                           const struct perf_switch *stop)
{
    bool is_stale = pairing->has_losses && stop->key.time - waiter->sample.time > SWITCH_NS;
    enum stop_cause cause = waiter->traced_cause != STOP_UNKNOWN && !is_stale ? waiter->traced_cause
                            : pairing->knows_preemptions ? (enum stop_cause)stop->cause
                                                         : STOP_UNKNOWN;
    begin_wait(pairing, waiter, stop, is_stale ? 0 : waiter->sample.offset, cause);
}

/* The samples of a switch come just ahead of its record. */
static bool follow_records(struct pairing *pairing, const struct perf_switch *next)
{
    struct waiter *waiter = waiter_of(pairing, next->tid);
    if (!waiter)
        return false;
    if (next->kind == SWITCH_TRACED || next->kind == SWITCH_COUNTED) {
        waiter->sample = is_of(next, pairing->stack_event) ? next->key : waiter->sample;
        if (is_of(next, pairing->traced_event))
            waiter->traced_cause = (enum stop_cause)next->cause;
        return true;
    }
    if (next->kind == SWITCH_OUT) {
        stop_by_record(pairing, waiter, next);
    } else if (next->kind != SWITCH_IN) {
        abandon_wait(pairing, waiter);
        waiter->has_exited = next->kind == SWITCH_EXIT;
    }
    waiter->sample = (struct merge_key){0};
    waiter->traced_cause = STOP_UNKNOWN;
    return next->kind != SWITCH_IN || end_wait(pairing, waiter, next->key.time, false);
}

/* A sample of context-switches comes just behind that of the tracepoint. */
static bool follow_tracepoint(struct pairing *pairing, const struct perf_switch *next)
{
    bool is_traced = is_of(next, pairing->traced_event),
         has_stack = is_of(next, pairing->stack_event);
    if (!is_traced && !has_stack)
        return true;
    struct waiter *waiter = waiter_of(pairing, is_traced ? next->previous : next->tid);
    if (!waiter)
        return false;
    if (!is_traced) {
        if (waiter->open.stack_offset == 0 && next->key.time - waiter->stop_time <= SWITCH_NS)
            waiter->open.stack_offset = next->key.offset;
        return true;
    }
    if (next->previous != 0)
        begin_wait(pairing, waiter, next, has_stack ? next->key.offset : 0,
                   (enum stop_cause)next->cause);
    waiter = waiter_of(pairing, next->next);
    return waiter && (next->next == 0 || end_wait(pairing, waiter, next->key.time, false));
}

/* A thread that has not run again waits until the last record. Only in a recording of the whole
 * system is that the end, since perf's own switches are in it. */
static bool pair_switches(struct pairing *pairing, bool sees_all_starts)
{
    struct perf *perf = pairing->perf;
    struct perf_switches *switches = &perf->switches;
    bool ok = find_losses(pairing) && perf_complete_switches(perf);
    for (size_t i = 0; ok && i < switches->list.count; i++)
        ok = (switches->has_records ? follow_records : follow_tracepoint)(pairing,
                                                                          &switches->list.items[i]);
    for (size_t i = 0; ok && i < table_count(&pairing->waiters); i++) {
        struct waiter *waiter = table_at(&pairing->waiters, i);
        waiter->open.may_go_on = pairing->scope != PROFIO_SCOPE_SYSTEM;
        if (waiter->has_exited || !sees_all_starts || waiter->open.offset == 0)
            abandon_wait(pairing, waiter);
        else
            ok = end_wait(pairing, waiter, MAX_OF(perf->counts.last_time, waiter->stop_time),
                          pairing->has_losses);
    }
    vector_sort_by(&perf->waits.list, struct perf_wait, offset, compare_first_numbers);
    return ok;
}

/* Why a thread may have run between two of its switches; or NULL. */
static const char *find_blind_spot(const struct perf *perf)
{
    const struct perf_event *first = perf->events.list.items[0];
    if (!perf->is_sorted)
        return "not all records have times";
    if (first->flags & ATTR_WRITE_BACKWARD)
        return "--overwrite keeps only some of the switches";
    if (perf->stat.cpus.count > 0 && perf->stat.cpus.count < perf->facts.online_cpus)
        return "a thread may have run on a CPU that was not recorded; record without -C";
    return NULL;
}

static bool warn_of_waits(const struct pairing *pairing)
{
    struct source *source = pairing->perf->source;
    size_t count = pairing->perf->waits.list.count;
    const char *reason = pairing->stack_event
                             ? "no sample marks their start, as while perf starts and stops"
                             : "for their stacks record with -g and -e context-switches/period=1/ "
                               "or -e sched:sched_switch, as root";
    return (pairing->stackless == 0 ||
            source_warn(source, WAITS_WARNING,
                        "%" PRIu64 " of %zu waits in off-cpu have no stack, and are unresolved; %s",
                        pairing->stackless, count, reason)) &&
           (pairing->doubtful == 0 ||
            source_warn(source, WAITS_WARNING,
                        "records were lost during %" PRIu64 " of %zu waits in off-cpu, so those "
                        "are unresolved, and may hold time in which the thread ran; record with a "
                        "larger -m",
                        pairing->doubtful, count));
}

static bool warn_of_ends(const struct pairing *pairing)
{
    struct source *source = pairing->perf->source;
    return (pairing->going_on == 0 ||
            source_warn(
                source, WAITS_WARNING,
                "%" PRIu64 " wait%s in off-cpu had not ended by the last record, and may be far "
                "longer than shown, as perf records no end; --tag " UNENDED_TAG " shows where",
                pairing->going_on, plural(pairing->going_on))) &&
           (pairing->unbegun_ns <= pairing->counted_ns * NOTABLE_SHARE ||
            source_warn(
                source, WAITS_WARNING,
                "off-cpu lacks at least %.3f s of waits that began before the recording, and so "
                "have no stack",
                pairing->unbegun_ns / NS_PER_SECOND)) &&
           (pairing->unended == 0 ||
            source_warn(source, WAITS_WARNING,
                        "off-cpu lacks %" PRIu64 " wait%s whose end was not recorded",
                        pairing->unended, plural(pairing->unended)));
}

static enum profio_status define_event(const struct pairing *pairing, struct profio_error *error)
{
    struct perf *perf = pairing->perf;
    struct detail_list details = {0};
    details_add_text(&details, "derived_from",
                     perf->switches.has_records ? "switch-events" : "sched_switch");
    struct profio_event *defined, draft = {.name = WAITS_EVENT,
                                           .unit = "ns",
                                           .sampled = true,
                                           .counts_lost = !pairing->has_losses,
                                           .measure_scale = 1,
                                           .details = details_of(&details),
                                           .samples_all = true,
                                           .scope = pairing->scope,
                                           .measures_waits = true};
    enum profio_status status = source_emit_event(perf->source, &draft, NULL, &defined, error);
    if (status != PROFIO_OK)
        return status;
    perf->waits.defined = defined;
    return fail_memory_unless(warn_of_ends(pairing) && warn_of_waits(pairing), error);
}

static enum profio_status derive(struct pairing *pairing, struct profio_error *error)
{
    struct perf *perf = pairing->perf;
    choose_events(pairing);
    if (!perf->switches.has_records && !pairing->traced_event)
        return PROFIO_OK;
    bool sees_all_starts = perf->switches.has_records || pairing->scope == PROFIO_SCOPE_SYSTEM;
    const char *obstacle = find_blind_spot(perf);
    if (!obstacle && !pair_switches(pairing, sees_all_starts))
        return fail_memory(error);
    if (!obstacle && !sees_all_starts && pairing->unended > 0)
        obstacle = "sched_switch of some threads shows when they stopped, and not when they ran "
                   "again; add --switch-events, or record with -a";
    if (!obstacle)
        return define_event(pairing, error);
    perf->waits.list.count = 0;
    return fail_memory_unless(
        source_warn(perf->source, WAITS_WARNING,
                    "how long threads waited is unknown, so there is no event off-cpu: %s",
                    obstacle),
        error);
}

enum profio_status perf_derive_waits(struct perf *perf, enum profio_scope scope,
                                     struct profio_error *error)
{
    struct pairing pairing = {
        .perf = perf, .scope = scope, .knows_preemptions = knows_preemptions(perf)};
    enum profio_status status = derive(&pairing, error);
    table_free(&pairing.waiters);
    free(pairing.overflows.items);
    free(perf->switches.list.items);
    perf->switches.list.items = NULL;
    return status;
}

bool perf_translate_wait(struct perf *perf, const struct perf_record *record,
                         const struct perf_origin *origin)
{
    static const char *const tags[STOP_DEAD][2] = {
        [STOP_UNKNOWN] = {NULL, UNENDED_TAG},
        [STOP_BLOCKED] = {BLOCKED_TAG, UNENDED_TAG "\n" BLOCKED_TAG},
        [STOP_PREEMPTED] = {PREEMPTED_TAG, UNENDED_TAG "\n" PREEMPTED_TAG}};
    size_t count = SORTED_UP_TO(&perf->waits.list, offset, record->offset);
    const struct perf_wait *wait = count > 0 ? &perf->waits.list.items[count - 1] : NULL;
    if (!wait || wait->offset != record->offset)
        return true;
    struct profio_record *made = perf_draft(perf, PROFIO_RECORD_SAMPLE, origin);
    made->event = perf->waits.defined;
    made->as.sample = blank_sample;
    if (wait->stack_offset != 0)
        perf_take_stack(perf, wait->stack_offset, &made->as.sample);
    made->as.sample.kernel = true;
    made->as.sample.weight = wait->ns;
    made->as.sample.tags = tags[wait->cause][wait->may_go_on];
    return source_emit(perf->source);
}
