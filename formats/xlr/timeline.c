#include "formats/xlr/timeline.h"

#include <inttypes.h>
#include <math.h>

#include "base/text.h"

enum {
    TIMER_HZ = 66000000,
    NOMINAL_TICKS = 1024, /* of the timer in one unit of a timestamp */
    DEFAULT_INTERVAL = 10240,
    GROUP_24 = XLR_CREDITS << 24 | XLR_SHARED_GROUP
};

#define SINGLE_ROUND_MISMATCH 0.25
#define LATEST_STAMP ((int64_t)1 << 60)

static bool take_sample(const struct xlr_timeline *timeline, struct xlr_walk *walk)
{
    while (walk->piece < walk->core->pieces.count) {
        const struct xlr_piece *piece = &walk->core->pieces.items[walk->piece];
        walk->sample_offset = piece->start + walk->offset;
        if (walk->sample_offset == piece->end) {
            walk->piece++;
            walk->offset = 0;
            continue;
        }
        walk->offset += XLR_SAMPLE_SIZE;
        source_mark_read(timeline->source, &timeline->source->input, walk->sample_offset,
                         XLR_SAMPLE_SIZE);
        walk->status = piece->status;
        walk->sample = xlr_sample_at(timeline->source->bytes.data + walk->sample_offset,
                                     timeline->rings->big_endian);
        if (xlr_tag_is_valid(walk->sample.tag))
            return true;
        /* A tag of zero is a slot that was never written. */
        if (walk->sample.tag != 0 && walk->invalid++ == 0)
            walk->first_invalid = walk->sample_offset;
    }
    return false;
}

void xlr_walk_next(const struct xlr_timeline *timeline, struct xlr_walk *walk)
{
    walk->previous = walk->sample;
    walk->has_sample = take_sample(timeline, walk);
    if (!walk->has_sample)
        return;
    walk->count++;
    if (timeline->has_kernel_samples && xlr_category(walk->sample.tag) > XLR_CREDITS)
        return;
    uint32_t step = walk->has_clock ? walk->sample.timestamp - walk->clock : 0;
    walk->has_clock = true;
    walk->restarts += step > INT32_MAX;
    walk->stamp += step > INT32_MAX ? timeline->interval : step;
    walk->stamp = MIN_OF(walk->stamp, LATEST_STAMP);
    walk->clock = walk->sample.timestamp;
}

struct xlr_walk xlr_walk_start(const struct xlr_timeline *timeline, unsigned core)
{
    struct xlr_walk walk = {.core = &timeline->rings->cores[core], .stamp = timeline->first[core]};
    xlr_walk_next(timeline, &walk);
    return walk;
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
    if (mismatch(step, ticks) > SINGLE_ROUND_MISMATCH)
        return;
    rounds->single_ticks += ticks;
    rounds->single_steps += step;
    rounds->least_single = MIN_OF(rounds->least_single, step);
    rounds->greatest_single = MAX_OF(rounds->greatest_single, step);
}

static struct rounds survey_rounds(struct xlr_timeline *timeline)
{
    struct rounds rounds = {.least_step = UINT32_MAX, .least_single = UINT32_MAX};
    for (unsigned core = 0; core < XLR_CORES; core++) {
        struct xlr_sample previous = {0};
        for (struct xlr_walk walk = xlr_walk_start(timeline, core); walk.has_sample;
             xlr_walk_next(timeline, &walk)) {
            timeline->has_kernel_samples |= xlr_category(walk.sample.tag) <= XLR_CREDITS;
            if (xlr_category(walk.sample.tag) != XLR_COUNTER)
                continue;
            if (previous.tag && walk.sample.timestamp != previous.timestamp)
                add_step(&rounds, walk.sample.timestamp - previous.timestamp, walk.sample.duration);
            previous = walk.sample;
            rounds.ticks += walk.sample.duration;
            rounds.windows++;
        }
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

static struct xlr_series *series_of(struct xlr_timeline *timeline, const struct xlr_walk *walk)
{
    uint32_t key[] = {(uint32_t)(walk->core - timeline->rings->cores), walk->sample.tag};
    return table_get(&timeline->series, key, sizeof key, sizeof(struct xlr_series), NULL);
}

static bool survey_core(struct xlr_timeline *timeline, unsigned core)
{
    struct xlr_walk walk = xlr_walk_start(timeline, core);
    for (; walk.has_sample; xlr_walk_next(timeline, &walk)) {
        if (xlr_category(walk.sample.tag) <= XLR_CREDITS)
            timeline->last[core] = walk.stamp;
        timeline->pairs_group_24 |=
            walk.sample.tag == GROUP_24 && xlr_are_pair(walk.previous, walk.sample);
        if (xlr_category(walk.sample.tag) != XLR_COUNTER)
            continue;
        struct xlr_series *series = series_of(timeline, &walk);
        if (!series)
            return false;
        *series =
            (struct xlr_series){timeline->first[core] - timeline->interval, walk.sample_offset};
    }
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
    for (unsigned core = 0; core < XLR_CORES; core++)
        if (!survey_core(timeline, core))
            return false;
    return true;
}

bool xlr_time_reading(struct xlr_timeline *timeline, const struct xlr_walk *walk,
                      struct profio_reading *reading)
{
    reading->duration_ns = ticks_to_ns(walk->sample.duration, timeline->clock_hz);
    struct xlr_series *series = series_of(timeline, walk);

    if (!series)
        return false;
    bool is_last = walk->sample_offset == series->last_offset;
    int64_t end = is_last ? timeline->last[walk->core - timeline->rings->cores] : walk->stamp;
    int64_t own = timeline->interval_varies
                      ? (int64_t)(walk->sample.duration / timeline->ticks_per_stamp)
                      : timeline->interval;
    int64_t missed = end - series->covered - own;
    missed = missed > own / 2 ? missed : 0;
    reading->span_start_ns = xlr_stamp_to_ns(timeline, series->covered);
    reading->span_ns = reading->duration_ns + xlr_stamp_to_ns(timeline, missed);
    series->covered = end;
    return true;
}
