/* The inside of a timeline, for the writers. */
#ifndef VIEWS_TIMELINE_TIMELINE_H
#define VIEWS_TIMELINE_TIMELINE_H

#include <profio/timeline.h>

#include "views/core/keys.h"

/* Its key is a struct task_key. */
struct track_entry {
    struct profio_track track;
    VECTOR(void *) points; /* each starts with a struct profio_stretch */
    VECTOR(struct profio_stretch) stretches;
};

struct event_tracks {
    struct table tracks; /* the busiest first */
    struct table points;
};

struct profio_timeline {
    const struct profio_profile *profile;
    struct keys keys;
    struct profio_axis axis;
    struct event_tracks *events; /* by event */
    size_t event_count;
    VECTOR(struct profio_loss) losses;
};

static inline uint64_t track_busy_weight(const struct profio_track *track)
{
    return track->amount.weight - track->idle_weight;
}

#endif
