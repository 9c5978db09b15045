/* What changed between two profiles, function by function. */
#ifndef VIEWS_DIFF_DIFF_H
#define VIEWS_DIFF_DIFF_H

#include "views/calls/paths.h"
#include "views/diff/builds.h"

struct event_diff {
    struct profio_diff_event event;
    const struct profile_event *sides[SIDES];
    VECTOR(struct profio_diff_row) rows;
};

/* Samples that are not idle, by the image in which they fell. */
struct image_samples {
    uint64_t all, unnamed;
};

struct gate {
    bool is_set;
    double limit; /* a part of the total before */
    size_t regressions;
    bool counts_runs;                    /* some event's costs are per run */
    struct image_samples *images[SIDES]; /* by id, and then one for those in no image */
    const char *saturated_events[SIDES]; /* the name of one whose side is saturated, or NULL */
};

struct profio_diff {
    struct build sides[SIDES];
    struct builds builds; /* which also hold the warnings */
    struct gate gate;
    VECTOR(struct event_diff) events; /* those that both sides have */
};

/* Whether the row is there only because a function under it changed. */
static inline bool row_is_explained(const struct profio_diff_row *row)
{
    return row->costs[BEFORE].self_samples + row->costs[AFTER].self_samples == 0 &&
           !row->explains_total;
}

/* The change that the row's verdict is about. */
static inline const struct profio_change *row_change(const struct profio_diff_row *row)
{
    return row->explains_total ? &row->total : &row->self;
}

/* The event as one profile of both sides would have it, without its stacks. */
void diff_join_sides(const struct event_diff *event, struct profile_event *both);

/* Gives each side its paths, and empty ones for those that only the other has. Once sorted or made
 * into trees, the two then agree index by index. `event` may be NULL, for no paths. False when
 * memory runs out. Free both either way. */
bool diff_make_paths(const struct profio_diff *diff, const struct event_diff *event,
                     enum unresolved_frames unresolved, struct paths sides[SIDES]);

#endif
