#include "views/core/slices.h"

#include "base/binary_search.h"
#include "base/error.h"
#include "model/time_filter.h"

enum {
    SAMPLES_AHEAD = 8
};

/* For a walk by rising id. It prefetches the later samples' stacks, and then their keys. */
static uint32_t event_of_sample(const struct profio_profile *profile, size_t id)
{
    const struct timed_sample *sample = &profile->samples.items[id];
    if (id + 2 * (size_t)SAMPLES_AHEAD < profile->samples.count) {
        fetch_near(sample_stack(profile, sample + 2 * (size_t)SAMPLES_AHEAD), -1);
        fetch_near(stack_key(sample_stack(profile, sample + SAMPLES_AHEAD)), 0);
    }
    return stack_key(sample_stack(profile, sample))->event;
}

/* It may hold gaps of the window. */
static struct time_range range_of_wait(const struct profio_profile *profile,
                                       const struct timed_sample *sample)
{
    struct wait wait = {sample->time_ns, sample->weight};
    struct time_range whole = {sample->time_ns, sample->time_ns};
    for (struct time_range piece;
         wait_take_piece(&wait, profile_window(profile, sample->capture), &piece);)
        whole.end = piece.end;
    return whole;
}

static void extend(struct time_range *span, struct time_range part)
{
    if (part.start < part.end)
        *span = (struct time_range){MIN_OF(span->start, part.start), MAX_OF(span->end, part.end)};
}

static int64_t just_past(int64_t time_ns)
{
    return time_ns < INT64_MAX ? time_ns + 1 : time_ns;
}

static bool has_waits(const struct profio_profile *profile)
{
    for (const struct profile_event *event = NULL; (event = profile_next_sampled(profile, event));)
        if (event->event.measures_waits)
            return true;
    return false;
}

struct time_range profile_span(const struct profio_profile *profile)
{
    struct time_range span = {INT64_MAX, 0};
    for (uint32_t id = 0; id < profile->shared.captures.count; id++) {
        const struct time_window *window = profile_window(profile, id);
        int64_t end = just_past(profio_profile_capture(profile, id)->duration_ns);
        if (!window->is_set)
            extend(&span, (struct time_range){0, end});
        for (size_t i = 0; i < window->ranges.count; i++)
            extend(&span, (struct time_range){window->ranges.items[i].start,
                                              MIN_OF(window->ranges.items[i].end, end)});
    }
    bool may_wait = has_waits(profile);
    for (size_t i = 0; i < profile->samples.count; i++) {
        const struct timed_sample *sample = &profile->samples.items[i];
        if (sample->time_ns < 0)
            continue;
        extend(&span, (struct time_range){MIN_OF(sample->time_ns, INT64_MAX - 1),
                                          just_past(sample->time_ns)});
        if (may_wait && profile_event(profile, event_of_sample(profile, i))->event.measures_waits)
            extend(&span, range_of_wait(profile, sample));
    }
    return span.start < span.end ? span : (struct time_range){0};
}

uint64_t span_intervals(struct time_range span, uint64_t interval_ns)
{
    return span.start < span.end
               ? (uint64_t)(span.end - 1) / interval_ns - (uint64_t)span.start / interval_ns + 1
               : 0;
}

static uint64_t round_interval(struct time_range span, size_t most)
{
    static const uint64_t tenths[] = {10, 20, 25, 50};
    for (uint64_t tenth = FINEST_INTERVAL_NS / 10; tenth <= INT64_MAX / 50; tenth *= 10)
        for (size_t i = 0; i < COUNT_OF(tenths); i++)
            if (span_intervals(span, tenths[i] * tenth) <= most)
                return tenths[i] * tenth;
    return INT64_MAX;
}

enum profio_status slices_choose_interval(const struct profio_profile *profile,
                                          uint64_t *interval_ns, size_t most, const char *purpose,
                                          struct profio_error *error)
{
    enum profio_status status =
        profile_check(profile, ANY_PROFILE | PROFIO_KEEP_SAMPLES, "a view over time", error);
    for (size_t i = 0; status == PROFIO_OK && i < profile->shared.captures.count; i++)
        status = capture_check_timed(profio_profile_capture(profile, i), purpose, error);
    if (status != PROFIO_OK)
        return status;
    struct time_range span = profile_span(profile);
    *interval_ns = *interval_ns ? *interval_ns : round_interval(span, most);
    if (span_intervals(span, *interval_ns) > MAX_INTERVALS)
        return fail(error, PROFIO_ERROR_LIMIT, NULL,
                    "the interval is too short: it makes more than %d steps", MAX_INTERVALS);
    return PROFIO_OK;
}

struct capture_search {
    const struct timed_sample *samples;
    uint32_t capture;
};

static bool is_of_earlier_capture(const void *data, size_t index)
{
    const struct capture_search *search = data;
    return search->samples[index].capture < search->capture;
}

static size_t first_sample_of(const struct profio_profile *profile, uint32_t capture)
{
    return binary_search(profile->samples.count, is_of_earlier_capture,
                         &(struct capture_search){profile->samples.items, capture});
}

struct slicer slicer_start(const struct profio_profile *profile, uint32_t event, uint32_t capture,
                           uint64_t interval_ns)
{
    bool takes_all = capture == NO_ID;
    const struct profile_event *first = profile_next_sampled(profile, NULL);
    return (struct slicer){.profile = profile,
                           .is_only_event = first && first->event.index == event &&
                                            !profile_next_sampled(profile, first),
                           .event = event,
                           .interval_ns = (int64_t)interval_ns,
                           .next = takes_all ? 0 : first_sample_of(profile, capture),
                           .end = takes_all ? profile->samples.count
                                            : first_sample_of(profile, capture + 1)};
}

/* False if the window keeps nothing more of the wait. */
static bool slice_wait(struct slicer *slicer, struct slice *slice)
{
    const struct timed_sample *sample = &slicer->profile->samples.items[slicer->next - 1];
    struct time_range *wait = &slicer->wait;
    while (wait->start < wait->end) {
        int64_t start = wait->start, offset = start % slicer->interval_ns;
        wait->start += MIN_OF(wait->end - start, slicer->interval_ns - offset);
        int64_t ns = window_overlap(profile_window(slicer->profile, sample->capture),
                                    (struct time_range){start, wait->start});
        *slice = (struct slice){sample->stack,
                                {1, (uint64_t)ns, (double)ns * (double)ns, NULL},
                                0,
                                start - offset,
                                start > sample->time_ns};
        if (ns > 0)
            return true;
    }
    return false;
}

bool slicer_next(struct slicer *slicer, struct slice *slice)
{
    const struct profio_profile *profile = slicer->profile;
    if (slicer->wait.start < slicer->wait.end && slice_wait(slicer, slice))
        return true;
    while (slicer->next < slicer->end) {
        size_t id = slicer->next++;
        const struct timed_sample *sample = &profile->samples.items[id];
        if (!slicer->is_only_event && event_of_sample(profile, id) != slicer->event)
            continue;
        if (sample->time_ns >= 0 && profile_event(profile, slicer->event)->event.measures_waits) {
            slicer->wait = range_of_wait(profile, sample);
            if (slice_wait(slicer, slice))
                return true;
        }
        *slice = (struct slice){
            sample->stack, sample_figures(profile, id), hook_weight_at(&profile->sample_hooks, id),
            sample->time_ns < 0 ? PROFIO_UNKNOWN
                                : sample->time_ns - sample->time_ns % slicer->interval_ns,
            false};
        return true;
    }
    return false;
}
