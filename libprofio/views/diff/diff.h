/* What changed between two profiles, function by function. */
#ifndef VIEWS_DIFF_DIFF_H
#define VIEWS_DIFF_DIFF_H

#include <profio/diff.h>

#include "views/calls/paths.h"
#include "views/diff/comparison.h"
#include "views/diff/matching.h"

struct event_diff {
    struct profio_diff_event event;
    const struct profile_event *sides[SIDES];
    struct runs runs[SIDES];
    struct table table;  /* the sums of each function, also of those that only call others */
    VECTOR(void *) sums; /* of those with self samples */
    VECTOR(struct profio_diff_row) rows;
};

struct profio_diff {
    const struct profio_profile *profiles[SIDES];
    bool has_gate;
    double gate; /* a share */
    size_t regressions;
    struct matching matching;
    VECTOR(struct event_diff) events; /* those that both sides have */
    struct warnings warnings;
};

/* The event as one profile of both sides would have it, without its stacks. */
void diff_join_sides(const struct event_diff *event, struct profile_event *both);

/* Gives each side its paths, and empty ones for those that only the other has. Once sorted or made
 * into trees, the two then agree index by index. `event` may be NULL, for no paths. False when
 * memory runs out. Free both either way. */
bool diff_make_paths(const struct profio_diff *diff, const struct event_diff *event,
                     enum unresolved_frames unresolved, struct paths sides[SIDES]);

#endif
