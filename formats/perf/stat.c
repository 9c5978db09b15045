#include "formats/perf/stat.h"

#include "formats/perf/catalog.h"
#include "formats/perf/perf.h"

enum {
    THREAD_ENTRY_SIZE = 24,
    NO_CPU = 0xffff
};

enum cpu_map_kind {
    CPUS_LISTED,
    CPUS_MASKED,
    CPUS_RANGED
};

struct counter {
    struct perf_event *event; /* or NULL */
    uint64_t id;
    int64_t cpu, thread;
};

struct totals {
    uint64_t value, enabled, running;
};

struct perf_siblings {
    size_t count;
};

struct running_key {
    uint64_t siblings, thread, round;
};

static bool add_cpu(struct perf *perf, uint32_t cpu)
{
    return cpu >= NO_CPU || vector_push(&perf->stat.cpus, cpu);
}

/* perf writes one map. A few bytes can list all CPUs, so further ones are not read. */
static bool read_cpus(struct perf *perf, struct cursor *body)
{
    if (perf->stat.has_cpu_map)
        return true;
    perf->stat.has_cpu_map = true;
    bool ok = true;
    uint16_t kind = cursor_u16(body), count = cursor_u16(body);
    if (kind == CPUS_LISTED) {
        for (; count > 0 && cursor_left(body) >= 2; count--)
            ok &= add_cpu(perf, cursor_u16(body));
    } else if (kind == CPUS_MASKED) {
        unsigned size = cursor_u16(body) == 4 ? 4 : 8;
        cursor_take(body, size - 4);
        for (uint32_t i = 0; i < count && cursor_left(body) >= size; i++) {
            uint64_t word = cursor_word(body, size);
            for (uint32_t bit = 0; bit < 8 * size; bit++)
                ok &= add_cpu(perf, word >> bit & 1 ? 8 * size * i + bit : NO_CPU);
        }
    } else if (kind == CPUS_RANGED) {
        for (uint32_t cpu = cursor_u16(body), last = cursor_u16(body); cpu <= last; cpu++)
            ok &= add_cpu(perf, cpu);
    }
    return ok;
}

/* perf 7 gives no ids to the events that it reads itself, such as duration_time. Their readings
 * come in the order of the events, and each event's start again from the first CPU and thread. */
static struct perf_event *next_without_id(const struct perf_events *events,
                                          struct perf_stat_order *order, size_t round,
                                          const struct counter *counter)
{
    if (order->round != round)
        *order = (struct perf_stat_order){.round = round};
    if (order->next_event > 0 && (counter->cpu != order->cpu || counter->thread != order->thread))
        return events->list.items[order->next_event - 1];
    for (size_t i = order->next_event; i < events->list.count; i++) {
        struct perf_event *event = events->list.items[i];
        if (event->type >= FIRST_TYPE_WITHOUT_IDS) {
            *order = (struct perf_stat_order){i + 1, counter->cpu, counter->thread, round};
            return event;
        }
    }
    return NULL;
}

/* Of the events without ids, only perf's own times are used, since the values of a sensor are not
 * totals. */
static struct counter take_counter(struct perf *perf, struct perf_stat_order *order, size_t round,
                                   struct cursor *body, struct totals *totals)
{
    struct counter counter = {.id = cursor_u64(body)};
    counter.event = perf_event_of_id(perf, counter.id);
    counter.cpu = perf_take_id(body);
    counter.thread = perf_take_id(body);
    totals->value = cursor_u64(body);
    totals->enabled = cursor_u64(body);
    totals->running = cursor_u64(body);
    if (counter.id == 0 && !body->failed) {
        counter.event = next_without_id(&perf->events, order, round, &counter);
        counter.event = counter.event && perf_is_tool_time(counter.event) ? counter.event : NULL;
    }
    counter.event = body->failed ? NULL : counter.event;
    return counter;
}

static struct running_key running_key_of(const struct counter *counter, size_t round)
{
    return (struct running_key){table_index(counter->event->siblings), (uint64_t)counter->thread,
                                round};
}

static bool note_core_kind(struct perf *perf, const struct counter *counter, uint64_t running)
{
    struct perf_event *event = counter->event;
    if (!event->siblings) {
        char name[LONGEST_BARE_NAME];
        perf_key_across_cores(event, name);
        event->siblings =
            table_get(&perf->stat.siblings, name, sizeof name, sizeof *event->siblings, NULL);
        if (!event->siblings)
            return false;
        event->siblings->count++;
    }
    struct running_key key = running_key_of(counter, perf->stat.rounds.count);
    uint64_t *sum = table_get(&perf->stat.running, &key, sizeof key, sizeof *sum, NULL);
    if (sum)
        *sum += running;
    return sum != NULL;
}

static bool note_counter(struct perf *perf, struct cursor *body)
{
    struct totals totals;
    struct counter counter =
        take_counter(perf, &perf->stat.scanned, perf->stat.rounds.count, body, &totals);
    body->failed |= !counter.event && counter.id != 0;
    if (!counter.event)
        return true;
    counter.event->readings++;
    counter.event->is_multiplexed |= totals.running < totals.enabled;
    perf->stat.has_cpu_zero |= counter.cpu == 0;
    return !perf_states_core_kind(counter.event) || note_core_kind(perf, &counter, totals.running);
}

bool perf_note_stat(struct perf *perf, struct perf_record *record)
{
    struct cursor *body = &record->body;
    if (record->type == PERF_STAT)
        return note_counter(perf, body);
    if (record->type == PERF_CPU_MAP)
        return read_cpus(perf, body);
    if (record->type == PERF_THREAD_MAP) {
        uint64_t count = cursor_u64(body);
        const uint8_t *entries = perf_take_array(body, count, THREAD_ENTRY_SIZE);
        perf->stat.threads =
            cursor_at((struct bytes){entries, entries ? (size_t)count * THREAD_ENTRY_SIZE : 0}, 0,
                      perf->big_endian);
        return true;
    }
    cursor_u64(body); /* whether it is the last */
    struct perf_round round = {record->offset, cursor_u64(body) & INT64_MAX};
    return body->failed || vector_push(&perf->stat.rounds, round);
}

/* Until 5.17 perf wrote a CPU's index in the map, and not its number. */
static int64_t cpu_of(const struct perf_stat *stat, int64_t cpu)
{
    if (stat->cpus.count == 0 || cpu == PROFIO_UNKNOWN)
        return PROFIO_UNKNOWN;
    bool is_index =
        stat->has_cpu_zero && stat->cpus.items[0] != 0 && (uint64_t)cpu < stat->cpus.count;
    return is_index ? stat->cpus.items[cpu] : cpu;
}

/* The thread map has no process ids, so a thread is taken for a process only if it is the only one.
 */
static bool find_origin(struct perf *perf, const struct counter *counter, bool is_first,
                        struct perf_origin *origin)
{
    struct cursor entry = perf->stat.threads;
    *origin = (struct perf_origin){counter->event, PROFIO_UNKNOWN, PROFIO_UNKNOWN,
                                   cpu_of(&perf->stat, counter->cpu), 0};
    perf_take_array(&entry, (uint64_t)counter->thread, THREAD_ENTRY_SIZE);
    uint64_t tid = cursor_u64(&entry);
    const char *name = perf_take_text(&entry, THREAD_ENTRY_SIZE - 8);
    if (entry.failed || tid >= UINT32_MAX)
        return true;
    origin->tid = (int64_t)tid;
    origin->pid = entry.size == THREAD_ENTRY_SIZE ? origin->tid : PROFIO_UNKNOWN;
    /* A command is listed before its exec, under perf's own name. */
    bool is_new_name = is_first && *name && strcmp(name, "perf") != 0 &&
                       strcmp(name, "perf-exec") != 0 &&
                       !table_find(&perf->names, &origin->tid, sizeof origin->tid);
    return !is_new_name || perf_emit_name(perf, origin, name);
}

static int64_t gain(uint64_t now, uint64_t before)
{
    return (int64_t)MIN_OF(now >= before ? now - before : now, INT64_MAX);
}

static uint64_t running_of_siblings(const struct perf *perf, const struct counter *counter,
                                    size_t round)
{
    struct running_key key = running_key_of(counter, round);
    const uint64_t *sum = table_find(&perf->stat.running, &key, sizeof key);
    return sum ? *sum : 0;
}

/* A thread's counter stops while the thread is on another kind of core, and misses nothing then. So
 * it is scaled up only for its share of the time in which the same event ran on no kind of core. */
static int64_t span_on_own_cores(const struct perf *perf, const struct counter *counter,
                                 size_t round, const struct profio_reading *reading)
{
    int64_t running = gain(running_of_siblings(perf, counter, round),
                           round > 0 ? running_of_siblings(perf, counter, round - 1) : 0);
    if (running >= reading->span_ns || reading->duration_ns > running)
        return reading->duration_ns;
    double part = running > 0 ? (double)reading->duration_ns / (double)running : 1;
    return (int64_t)MIN_OF(part * (double)reading->span_ns, 0x1p62);
}

bool perf_translate_stat(struct perf *perf, const struct perf_record *record)
{
    struct cursor body = record->body;
    struct totals now;
    size_t rounds = perf->stat.rounds.count,
           round = SORTED_UP_TO(&perf->stat.rounds, offset, record->offset);
    struct counter counter = take_counter(perf, &perf->stat.translated, round, &body, &now);
    /* With -I, perf reads the counters once more after its last round, and never shows that. */
    if (!counter.event || !counter.event->defined || (rounds > 0 && round == rounds))
        return true;
    bool is_first;
    uint64_t key[] = {counter.id, (uintptr_t)counter.event, (uint64_t)counter.cpu,
                      (uint64_t)counter.thread};
    struct totals *before =
        table_get(&perf->stat.totals, key, sizeof key, sizeof *before, &is_first);
    struct perf_origin origin;
    if (!before || !find_origin(perf, &counter, is_first, &origin))
        return false;
    struct profio_reading reading =
        reading_of(PROFIO_READING_DELTA, (uint64_t)gain(now.value, before->value));
    reading.duration_ns = gain(now.running, before->running);

    if (counter.event->is_multiplexed)
        reading.span_ns = gain(now.enabled, before->enabled);
    bool follows_thread = origin.cpu == PROFIO_UNKNOWN || origin.tid != PROFIO_UNKNOWN;
    if (counter.event->is_multiplexed && follows_thread && counter.event->siblings &&
        counter.event->siblings->count > 1)
        reading.span_ns = span_on_own_cores(perf, &counter, round, &reading);
    *before = now;
    struct profio_record *emitted = perf_draft(perf, PROFIO_RECORD_READING, &origin);
    emitted->event = counter.event->defined;
    emitted->time_ns = rounds > 0 ? (int64_t)perf->stat.rounds.items[round].time : PROFIO_UNKNOWN;
    emitted->as.reading = reading;
    return source_emit(perf->source);
}

void perf_stat_free(struct perf_stat *stat)
{
    free(stat->rounds.items);
    free(stat->cpus.items);
    table_free(&stat->totals);
    table_free(&stat->siblings);
    table_free(&stat->running);
}
