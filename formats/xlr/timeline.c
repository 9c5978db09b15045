#include "formats/xlr/timeline.h"

#include <inttypes.h>
#include <math.h>

#include "base/text.h"

enum {
    TIMER_HZ = 66000000,
    NOMINAL_TICKS = 1024, /* of the timer in one unit of a timestamp */
    DEFAULT_INTERVAL = 10240,
    MARKED_AT_ONCE = 1 << 12,
    GROUP_24 = XLR_CREDITS << 24 | XLR_SHARED_GROUP
};

#define SINGLE_ROUND_FACTOR 1.2840254166877414 /* a mismatch of 0.25 */
#define LATEST_STAMP ((int64_t)1 << 60)

static unsigned core_of(const struct xlr_timeline *timeline, const struct xlr_walk *walk)
{
    return (unsigned)(walk->core - timeline->rings->cores);
}

static inline void move_clock(const struct xlr_timeline *timeline, struct xlr_walk *walk)
{
    if (timeline->has_kernel_samples && xlr_category(walk->sample.tag) > XLR_CREDITS)
        return;
    uint32_t step = walk->has_clock ? walk->sample.timestamp - walk->clock : 0;
    walk->has_clock = true;
    walk->restarts += step > INT32_MAX;
    walk->stamp += step > INT32_MAX ? timeline->interval : step;
    walk->stamp = MIN_OF(walk->stamp, LATEST_STAMP);
    walk->clock = walk->sample.timestamp;
}

/* Moves to the next sample of the walk's piece. Returns false if that has no more. */
static ALWAYS_INLINE bool step_in_piece(const struct xlr_timeline *timeline, struct xlr_walk *walk)
{
    struct source *source = timeline->source;
    while (walk->offset < walk->end) {
        size_t offset = walk->offset;
        walk->offset += XLR_SAMPLE_SIZE;
        fetch_near(source->bytes.data + offset, FETCH_AHEAD);
        if (offset % MARKED_AT_ONCE < XLR_SAMPLE_SIZE)
            source_mark_read(source, &source->input, offset, MARKED_AT_ONCE);
        struct xlr_sample sample =
            xlr_sample_at(source->bytes.data + offset, timeline->rings->big_endian);
        if (xlr_tag_is_valid(sample.tag)) {
            walk->previous = walk->sample;
            walk->sample = sample;
            walk->sample_offset = offset;
            walk->count++;
            move_clock(timeline, walk);
            return true;
        }
        /* A tag of zero is a slot that was never written. */
        if (sample.tag != 0 && walk->invalid++ == 0)
            walk->first_invalid = offset;
    }
    return false;
}

static void enter_piece(struct xlr_walk *walk, const struct xlr_piece *piece)
{
    walk->offset = piece->start;
    walk->end = piece->end;
    walk->status = piece->status;
}

void xlr_walk_next(const struct xlr_timeline *timeline, struct xlr_walk *walk)
{
    struct xlr_piece piece;
    while (!(walk->has_sample = step_in_piece(timeline, walk)) &&
           xlr_next_piece(timeline->rings, timeline->source->bytes, core_of(timeline, walk),
                          &walk->place, &piece))
        enter_piece(walk, &piece);
}

static struct xlr_walk walk_before_start(const struct xlr_timeline *timeline, unsigned core)
{
    return (struct xlr_walk){.core = &timeline->rings->cores[core], .stamp = timeline->first[core]};
}

struct xlr_walk xlr_walk_start(const struct xlr_timeline *timeline, unsigned core)
{
    struct xlr_walk walk = walk_before_start(timeline, core);
    xlr_walk_next(timeline, &walk);
    return walk;
}

void xlr_sweep_start(const struct xlr_timeline *timeline, struct xlr_sweep *sweep)
{
    for (unsigned core = 0; core < XLR_CORES; core++)
        sweep->walks[core] = walk_before_start(timeline, core);
    sweep->walk = sweep->walks;
}

static bool sweep_to_next_piece(const struct xlr_timeline *timeline, struct xlr_sweep *sweep)
{
    struct xlr_place place = sweep->walk->place;
    struct xlr_piece piece;
    if (!xlr_next_piece(timeline->rings, timeline->source->bytes, XLR_ANY_CORE, &place, &piece))
        return false;
    sweep->walk = &sweep->walks[piece.core];
    sweep->walk->place = place;
    enter_piece(sweep->walk, &piece);
    return true;
}

static ALWAYS_INLINE const struct xlr_walk *sweep_next(const struct xlr_timeline *timeline,
                                                       struct xlr_sweep *sweep)
{
    while (!step_in_piece(timeline, sweep->walk))
        if (!sweep_to_next_piece(timeline, sweep))
            return NULL;
    return sweep->walk;
}

const struct xlr_walk *xlr_sweep_next(const struct xlr_timeline *timeline, struct xlr_sweep *sweep)
{
    return sweep_next(timeline, sweep);
}

int64_t xlr_stamp_to_ns(const struct xlr_timeline *timeline, int64_t stamp)
{
    double ns =
        (double)stamp * timeline->ticks_per_stamp * NS_PER_SECOND / (double)timeline->clock_hz;
    return (int64_t)(MIN_OF(ns, 0x1p61) + 0.5);
}

struct rounds {
    double ticks, windows;
    uint32_t least_step;
    /* These cover the timestamp steps that are one round long, judging by their samples' durations.
     */
    double single_ticks, single_steps;
    uint32_t least_single, greatest_single;
};

static double mismatch(double interval, double ticks)
{
    return fabs(log(interval * NOMINAL_TICKS / MAX_OF(ticks, 1)));
}

static void add_step(struct rounds *rounds, uint32_t step, uint32_t ticks)
{
    rounds->least_step = MIN_OF(rounds->least_step, step);
    double nominal = (double)step * NOMINAL_TICKS, real = MAX_OF(ticks, 1u);
    if (nominal > real * SINGLE_ROUND_FACTOR || real > nominal * SINGLE_ROUND_FACTOR)
        return;
    rounds->single_ticks += ticks;
    rounds->single_steps += step;
    rounds->least_single = MIN_OF(rounds->least_single, step);
    rounds->greatest_single = MAX_OF(rounds->greatest_single, step);
}

static struct rounds survey_rounds(struct xlr_timeline *timeline)
{
    struct rounds rounds = {.least_step = UINT32_MAX, .least_single = UINT32_MAX};
    bool has_previous[XLR_CORES] = {0};
    uint32_t previous[XLR_CORES]; /* timestamps */
    struct xlr_sweep sweep;
    xlr_sweep_start(timeline, &sweep);
    for (const struct xlr_walk *walk; (walk = sweep_next(timeline, &sweep)) != NULL;) {
        const struct xlr_sample *sample = &walk->sample;
        size_t core = (size_t)(walk - sweep.walks);
        timeline->has_kernel_samples |= xlr_category(sample->tag) <= XLR_CREDITS;
        if (xlr_category(sample->tag) != XLR_COUNTER)
            continue;
        if (has_previous[core] && sample->timestamp != previous[core])
            add_step(&rounds, sample->timestamp - previous[core], sample->duration);
        has_previous[core] = true;
        previous[core] = sample->timestamp;
        rounds.ticks += sample->duration;
        rounds.windows++;
    }
    return rounds;
}

/* The capture's own interval may have been changed since the samples were taken, and every step may
 * span drops. So the durations choose among the intervals that could make those steps. */
static void measure_rounds(struct xlr_timeline *timeline)
{
    struct rounds rounds = survey_rounds(timeline);
    bool has_step = rounds.least_step <= INT32_MAX;
    double ticks = rounds.windows > 0 ? rounds.ticks / rounds.windows : 0;
    const uint32_t choices[] = {timeline->rings->interval, has_step ? rounds.least_step : 0,
                                DEFAULT_INTERVAL};
    uint32_t best = 0;
    for (size_t i = 0; i < COUNT_OF(choices); i++)
        if (choices[i] && (!has_step || rounds.least_step % choices[i] == 0) &&
            (!best || (ticks > 0 && mismatch(choices[i], ticks) < mismatch(best, ticks))))
            best = choices[i];
    timeline->interval_varies = rounds.least_single < rounds.greatest_single;
    timeline->interval = timeline->interval_varies ? rounds.greatest_single : MAX_OF(best, 1u);
    timeline->ticks_per_stamp = timeline->interval_varies
                                    ? rounds.single_ticks / rounds.single_steps
                                : ticks > 0 ? ticks / timeline->interval
                                            : NOMINAL_TICKS;
}

/* All cores share the clock, which may wrap between their first samples. */
static void align_cores(struct xlr_timeline *timeline)
{
    int64_t starts[XLR_CORES] = {0}, earliest = 0;
    bool has_reference = false;
    uint32_t reference = 0;
    for (unsigned core = 0; core < XLR_CORES; core++) {
        struct xlr_walk walk = xlr_walk_start(timeline, core);
        while (walk.has_sample && !walk.has_clock)
            xlr_walk_next(timeline, &walk);
        if (!walk.has_clock)
            continue;
        reference = has_reference ? reference : walk.clock;
        has_reference = true;
        uint32_t ahead = walk.clock - reference;
        starts[core] = ahead <= INT32_MAX ? ahead : (int64_t)ahead - ((int64_t)1 << 32);
        earliest = MIN_OF(earliest, starts[core]);
    }
    for (unsigned core = 0; core < XLR_CORES; core++)
        timeline->first[core] = starts[core] - earliest + timeline->interval;
}

/* Returns NULL when memory runs out. */
static inline struct xlr_series *series_of(struct xlr_timeline *timeline,
                                           const struct xlr_walk *walk)
{
    uint32_t core = core_of(timeline, walk), tag = walk->sample.tag;
    struct xlr_series **cached =
        &timeline->cached_series[core][(tag >> XLR_EVENT_SHIFT) % XLR_CACHED_SERIES];
    if (UNLIKELY(!*cached || (*cached)->tag != tag) &&
        (*cached = table_get(&timeline->series, (uint32_t[]){core, tag}, 2 * sizeof tag,
                             sizeof **cached, NULL)))
        (*cached)->tag = tag;
    return *cached;
}

static bool survey_sample(struct xlr_timeline *timeline, const struct xlr_walk *walk)
{
    unsigned core = core_of(timeline, walk), category = xlr_category(walk->sample.tag);
    if (category <= XLR_CREDITS)
        timeline->last[core] = walk->stamp;
    timeline->pairs_group_24 |=
        walk->sample.tag == GROUP_24 && xlr_are_pair(walk->previous, walk->sample);
    if (category != XLR_COUNTER)
        return true;
    struct xlr_series *series = series_of(timeline, walk);
    if (!series)
        return false;
    series->covered = timeline->first[core] - timeline->interval;
    series->last_offset = walk->sample_offset;
    return true;
}

static bool warn_of_core(const struct xlr_timeline *timeline, struct xlr_walk walk)
{
    struct source *source = timeline->source;
    bool ok = walk.invalid == 0 ||
              source_warn_of_damage(source, "damaged", (size_t)walk.first_invalid,
                                    (size_t)walk.invalid * XLR_SAMPLE_SIZE,
                                    "found %" PRIu64 " sample%s with an impossible tag",
                                    walk.invalid, plural(walk.invalid));
    if (walk.restarts > 0)
        ok &=
            source_warn(source, "uncertain-order",
                        "a core's clock goes back %" PRIu64 " time%s; each is taken for a restart, "
                        "with no time in between",
                        walk.restarts, plural(walk.restarts));
    return ok;
}

bool xlr_timeline_build(struct xlr_timeline *timeline, struct source *source,
                        const struct xlr_rings *rings)
{
    uint64_t given = source->settings.clock_hz;
    *timeline = (struct xlr_timeline){
        .source = source, .rings = rings, .clock_hz = given ? given : TIMER_HZ};
    measure_rounds(timeline);
    align_cores(timeline);
    struct xlr_sweep sweep;
    xlr_sweep_start(timeline, &sweep);
    bool ok = true;
    for (const struct xlr_walk *walk; ok && (walk = sweep_next(timeline, &sweep)) != NULL;)
        ok = survey_sample(timeline, walk);
    for (unsigned core = 0; ok && core < XLR_CORES; core++)
        ok = warn_of_core(timeline, sweep.walks[core]);
    return ok;
}

bool xlr_time_reading(struct xlr_timeline *timeline, const struct xlr_walk *walk,
                      struct profio_reading *reading)
{
    reading->duration_ns =
        (int64_t)((uint64_t)walk->sample.duration * NS_PER_SECOND / timeline->clock_hz);
    struct xlr_series *series = series_of(timeline, walk);

    if (!series)
        return false;
    bool is_last = walk->sample_offset == series->last_offset;
    int64_t end = is_last ? timeline->last[core_of(timeline, walk)] : walk->stamp;
    int64_t own = timeline->interval_varies
                      ? (int64_t)(walk->sample.duration / timeline->ticks_per_stamp)
                      : timeline->interval;
    int64_t missed = end - series->covered - own;
    missed = missed > own / 2 ? missed : 0;
    reading->span_start_ns = xlr_stamp_to_ns(timeline, series->covered);
    reading->span_ns = reading->duration_ns + (missed > 0 ? xlr_stamp_to_ns(timeline, missed) : 0);
    series->covered = end;
    return true;
}
