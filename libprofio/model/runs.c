#include "model/runs.h"

#include "base/text.h"
#include "model/profile.h"

enum {
    /* FreeBSD starts its idle process while it boots, so a later one is a user's program. */
    LAST_PID_OF_BOOT = 99
};

/* pmcstat may start its system-wide counters seconds after it starts its log. A process leaves no
 * records while it is idle, so its capture may span less than the recorder watched. */
double profile_watched_seconds(const struct profio_profile *profile, struct run_key key)
{
    const struct event_run *run = profile_run(profile, key);
    const struct profio_capture *capture = profio_profile_capture(profile, key.capture);
    struct time_range watched = {0, capture->duration_ns};
    if (run->event.scope == PROFIO_SCOPE_SYSTEM && run->read > 0)
        watched.start = MAX_OF(run->first_sample_ns, 0);
    if (run->event.scope == PROFIO_SCOPE_PROCESS)
        watched.end = MAX_OF(watched.end, capture->planned_ns);
    return (double)window_overlap(profile_window(profile, key.capture), watched) / NS_PER_SECOND;
}

bool profile_ends_early(const struct profio_profile *profile, uint32_t capture)
{
    const struct time_window *window = profile_window(profile, capture);
    size_t count = window->ranges.count;
    return count > 0 && window->ranges.items[count - 1].end <=
                            profio_profile_capture(profile, capture)->duration_ns;
}

double profile_loss_factor(const struct profio_profile *profile, struct run_key key)
{
    const struct event_run *run = profile_run(profile, key);
    return run->event.weights_include_lost || run->read == 0 ? 1
                                                             : 1 + run->lost / (double)run->read;
}

bool task_is_idle(const struct profio_capture *capture, int64_t pid, const char *comm)
{
    if (text_compare(capture->system, "Linux") == 0)
        return pid == 0;
    return pid <= LAST_PID_OF_BOOT && text_compare(comm, "idle") == 0;
}
