#include "formats/perf/plain_samples.h"

#include "formats/perf/sample.h"

enum {
    EVENTS_IN_RUN = 8
};

struct plain_run {
    struct merge_stretch stretch;
    size_t samples;
    bool has_idle;
    /* By the low bits of each event's index. A run ends where two events would share a place. */
    struct perf_event *events[EVENTS_IN_RUN];
    uint64_t periods[EVENTS_IN_RUN]; /* as in struct perf_event */
};

/* Returns whether the record is a plain sample, and has been added. */
static ALWAYS_INLINE bool extend_run(const struct perf *perf, const struct perf_record *record,
                                     struct plain_run *run)
{
    struct perf_event *event = record->type == PERF_SAMPLE && record->size % 8 == 0
                                   ? perf_event_of_sample(perf, record)
                                   : NULL;
    struct perf_sample sample;
    if (!event || event->marks_switches || event->is_off_cpu ||
        !perf_read_fields(record, event, &sample) || sample.origin.time == 0)
        return false;
    size_t place = event->index % EVENTS_IN_RUN;
    uint64_t period = sample.counters.count == 0 ? sample.period : 0;
    if (UNLIKELY(run->events[place] != event)) {
        if (run->events[place])
            return false;
        run->events[place] = event;
        run->periods[place] = period;
    }
    if (run->periods[place] != period)
        run->periods[place] = 0;
    run->samples++;
    run->has_idle |= sample.origin.pid == 0;
    merge_extend(&run->stretch, merge_stretch_of(record->offset, record->size, sample.origin.time));
    return true;
}

/* Once it has found a run, it follows the sizes of the records. Until then it tries each word. */
static ALWAYS_INLINE bool search_in_order(const struct plain_samples *plain, size_t offset,
                                          size_t end, struct run_list *runs, bool big_endian)
{
    const struct perf *perf = plain->perf;
    const struct bytes bytes = plain->part->bytes;
    for (offset += (plain->part->start - offset) % 8; offset < end;) {
        struct perf_record record = perf_record_in(bytes, offset, big_endian);
        size_t step = runs->count > 0 && !record.body.failed ? record.size : 8;
        if (record.type != PERF_SAMPLE) {
            offset += step;
            continue;
        }
        struct plain_run run = {.stretch = merge_empty_stretch(offset)};
        size_t limit = MIN_OF(end, offset + LONGEST_STRETCH);
        while (run.stretch.end < limit && extend_run(perf, &record, &run)) {
            record = perf_record_in(bytes, run.stretch.end, big_endian);
            fetch_near(record.body.data, 2 * FETCH_AHEAD);
            fetch_near(record.body.data, 2 * FETCH_AHEAD + CACHE_LINE);
        }
        if (run.samples > 0 && !run_list_add(runs, &run, sizeof run))
            return false;
        offset = run.samples > 0 ? run.stretch.end : offset + step;
    }
    return true;
}

static bool search_piece(const void *context, size_t start, size_t end, struct run_list *runs)
{
    const struct plain_samples *plain = context;
    return plain->perf->big_endian ? search_in_order(plain, start, end, runs, true)
                                   : search_in_order(plain, start, end, runs, false);
}

static bool take_run(const struct plain_samples *plain, const struct plain_run *run)
{
    struct perf *perf = plain->perf;
    for (size_t i = 0; i < EVENTS_IN_RUN; i++)
        if (run->events[i])
            perf_note_period(run->events[i], run->periods[i]);
    perf->counts.samples += run->samples;
    perf->counts.has_idle |= run->has_idle;
    struct merge_stretch stretch = run->stretch;
    perf_note_time(&perf->counts, stretch.first.time);
    perf_note_time(&perf->counts, stretch.latest);
    stretch.first.offset += (size_t)plain->part->base;
    stretch.end += (size_t)plain->part->base;
    perf_mark_read(perf, stretch.first.offset, stretch.end - stretch.first.offset);
    return merge_add_run(&perf->merge, stretch);
}

bool perf_take_plain_samples(struct plain_samples *plain, size_t *offset)
{
    const struct perf *perf = plain->perf;
    if (!perf->is_sorted || perf->counts.samples == 0)
        return true;
    if (!plain->search.search)
        plain->search = (struct run_search){.search = search_piece,
                                            .context = plain,
                                            .run_size = sizeof(struct plain_run),
                                            .jobs = perf->source->jobs,
                                            .start = *offset,
                                            .end = plain->part->bytes.size};
    for (const void *found; run_search_find(&plain->search, *offset, &found);) {
        const struct plain_run *run = found;
        if (!run)
            return true;
        if (!take_run(plain, run))
            break;
        *offset = run->stretch.end;
    }
    return false;
}
