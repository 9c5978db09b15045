#include "model/runs.h"

#include "base/text.h"
#include "model/profile.h"

enum {
    /* FreeBSD starts its idle process while it boots, so a later one is a user's program. */
    LAST_PID_OF_BOOT = 99
};

static int64_t overlap(struct time_range a, struct time_range b)
{
    int64_t start = MAX_OF(a.start, b.start), end = MIN_OF(a.end, b.end);
    return end > start ? end - start : 0;
}

static int64_t window_overlap(const struct time_window *window, struct time_range range)
{
    int64_t sum = window->is_set ? 0 : overlap(range, range);
    for (size_t i = 0; i < window->ranges.count; i++)
        sum += overlap(window->ranges.items[i], range);
    return sum;
}

/* pmcstat may start its system-wide counters seconds after it starts its log. */
double profile_watched_seconds(const struct profio_profile *profile, struct run_key key)
{
    const struct event_run *run = profile_run(profile, key);
    struct time_range watched = {run->scope == PROFIO_SCOPE_SYSTEM ? MAX_OF(run->first_sample_ns, 0)
                                                                   : 0,
                                 profio_profile_capture(profile, key.capture)->duration_ns};
    return (double)window_overlap(&profile->window, watched) / NS_PER_SECOND;
}

bool profile_ends_early(const struct profio_profile *profile, uint32_t capture)
{
    size_t count = profile->window.ranges.count;
    return count > 0 && profile->window.ranges.items[count - 1].end <=
                            profio_profile_capture(profile, capture)->duration_ns;
}

double profile_loss_factor(const struct profio_profile *profile, struct run_key key)
{
    const struct event_run *run = profile_run(profile, key);
    return run->weights_include_lost || run->read == 0 ? 1 : 1 + run->lost / (double)run->read;
}

bool task_is_idle(const struct profio_capture *capture, int64_t pid, const char *comm)
{
    if (text_compare(capture->system, "Linux") == 0)
        return pid == 0;
    return pid <= LAST_PID_OF_BOOT && text_compare(comm, "idle") == 0;
}
