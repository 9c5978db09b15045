#include "formats/xlr/timeline.h"

#include <inttypes.h>

#include "base/text.h"

enum {
    TIMER_HZ = 66000000,
    NOMINAL_TICKS = 1024, /* of the timer in one unit of a timestamp */
    DEFAULT_INTERVAL = 10240,
    GROUP_24 = XLR_CREDITS << 24 | 24
};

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
        walk->status = piece->status;
        walk->sample = xlr_sample_at(timeline->source->bytes.data + walk->sample_offset,
                                     timeline->rings->big_endian);
        if (xlr_tag_is_sound(walk->sample.tag))
            return true;
        /* A tag of zero is a slot that was never written. */
        if (walk->sample.tag != 0 && walk->unsound++ == 0)
            walk->first_unsound = walk->sample_offset;
    }
    return false;
}

void xlr_walk_on(const struct xlr_timeline *timeline, struct xlr_walk *walk)
{
    walk->previous = walk->sample;
    walk->has_sample = take_sample(timeline, walk);
    if (!walk->has_sample)
        return;
    uint32_t step = walk->count++ == 0 ? 0 : walk->sample.timestamp - walk->clock;
    if (step > INT32_MAX && xlr_category(walk->sample.tag) > XLR_CREDITS)
        return;
    walk->restarts += step > INT32_MAX;
    walk->stamp += step > INT32_MAX ? timeline->interval : step;
    walk->stamp = MIN_OF(walk->stamp, LATEST_STAMP);
    walk->clock = walk->sample.timestamp;
}

struct xlr_walk xlr_walk_start(const struct xlr_timeline *timeline, unsigned core)
{
    struct xlr_walk walk = {.core = &timeline->rings->cores[core], .stamp = timeline->first[core]};
    xlr_walk_on(timeline, &walk);
    return walk;
}

int64_t xlr_stamp_to_ns(const struct xlr_timeline *timeline, int64_t stamp)
{
    return (int64_t)(MIN_OF((double)stamp * timeline->ns_per_stamp, 0x1p61) + 0.5);
}

/* The capture's own interval may have been changed since the samples were taken. */
static void measure_rounds(struct xlr_timeline *timeline)
{
    uint32_t step = UINT32_MAX, stated = timeline->rings->interval;
    double ticks = 0, windows = 0;
    for (unsigned core = 0; core < XLR_CORES; core++) {
        uint32_t previous = 0;
        bool has_previous = false;
        for (struct xlr_walk walk = xlr_walk_start(timeline, core); walk.has_sample;
             xlr_walk_on(timeline, &walk)) {
            if (xlr_category(walk.sample.tag) != XLR_COUNTER)
                continue;
            if (has_previous && walk.sample.timestamp != previous)
                step = MIN_OF(step, walk.sample.timestamp - previous);
            previous = walk.sample.timestamp;
            has_previous = true;
            ticks += walk.sample.duration;
            windows++;
        }
    }
    bool has_step = step <= INT32_MAX;
    timeline->interval = stated && (!has_step || step % stated == 0) ? stated
                         : has_step                                  ? step
                                                                     : DEFAULT_INTERVAL;
    double ticks_per_stamp = ticks > 0 ? ticks / windows / timeline->interval : NOMINAL_TICKS;
    timeline->ns_per_stamp = ticks_per_stamp * NS_PER_SECOND / (double)timeline->clock_hz;
}

/* All cores share the clock, which may wrap between their first samples. */
static void align_cores(struct xlr_timeline *timeline)
{
    int64_t starts[XLR_CORES] = {0}, earliest = 0;
    bool has_reference = false;
    uint32_t reference = 0;
    for (unsigned core = 0; core < XLR_CORES; core++) {
        struct xlr_walk walk = xlr_walk_start(timeline, core);
        if (!walk.has_sample)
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
    for (; walk.has_sample; xlr_walk_on(timeline, &walk)) {
        if (xlr_category(walk.sample.tag) <= XLR_CREDITS)
            timeline->last[core] = walk.stamp;
        timeline->pairs_group_24 |= walk.sample.tag == GROUP_24 && walk.previous.tag == GROUP_24 &&
                                    walk.sample.timestamp == walk.previous.timestamp;
        if (xlr_category(walk.sample.tag) != XLR_COUNTER)
            continue;
        struct xlr_series *series = series_of(timeline, &walk);
        if (!series)
            return false;
        *series =
            (struct xlr_series){timeline->first[core] - timeline->interval, walk.sample_offset};
    }
    struct source *source = timeline->source;
    if (walk.unsound > 0)
        source_warn_of_damage(source, "damaged", (size_t)walk.first_unsound,
                              (size_t)walk.unsound * XLR_SAMPLE_SIZE,
                              "found %" PRIu64 " sample%s with an impossible tag", walk.unsound,
                              plural(walk.unsound));
    if (walk.restarts > 0)
        warnings_add(&source->warnings, "uncertain-order", NOTICE, NULL,
                     "%s: a core's clock goes back %" PRIu64
                     " time%s; each is taken for a restart, "
                     "with no time in between",
                     source->name, walk.restarts, plural(walk.restarts));
    return true;
}

bool xlr_timeline_build(struct xlr_timeline *timeline)
{
    uint64_t given = timeline->source->settings.clock_hz;
    timeline->clock_hz = given ? given : TIMER_HZ;
    measure_rounds(timeline);
    align_cores(timeline);
    for (unsigned core = 0; core < XLR_CORES; core++)
        if (!survey_core(timeline, core))
            return false;
    return true;
}

void xlr_time_reading(struct xlr_timeline *timeline, const struct xlr_walk *walk,
                      struct profio_reading *reading)
{
    reading->duration_ns = ticks_to_ns(walk->sample.duration, timeline->clock_hz);
    struct xlr_series *series = series_of(timeline, walk);
    timeline->source->failed |= !series;
    if (!series)
        return;
    bool is_last = walk->sample_offset == series->last_offset;
    int64_t end = is_last ? timeline->last[walk->core - timeline->rings->cores] : walk->stamp;
    int64_t missed = MAX_OF(end - series->covered - timeline->interval, 0);
    reading->span_start_ns = xlr_stamp_to_ns(timeline, series->covered);
    reading->span_ns = reading->duration_ns + xlr_stamp_to_ns(timeline, missed);
    series->covered = end;
}
