/* What changed between two profiles, function by function. */
#ifndef VIEWS_DIFF_DIFF_H
#define VIEWS_DIFF_DIFF_H

#include "views/calls/paths.h"
#include "views/diff/builds.h"

struct event_diff {
    struct profio_diff_event event;
    const struct profile_event *sides[SIDES];
    bool is_judged; /* both sides have runs, and one has samples */
    VECTOR(struct profio_diff_row) rows;
};

/* An image whose lack of names keeps the gate from seeing a side. */
struct blind_spot {
    const char *event;                 /* NULL if there is no such image */
    const struct profile_image *image; /* NULL for the samples in no image */
    double share;                      /* of the event's samples, that it cannot name */
};

/* What the events that have been judged show of that. */
struct sight {
    struct blind_spot blind_spots[SIDES];
    const char *saturated_events[SIDES]; /* the name of one whose side is saturated, or NULL */
    const char *event_of_unknown_noise;  /* or NULL */
    bool counts_runs, has_time;          /* some event's costs are per run; are time or cycles */
};

struct gate {
    bool is_set;
    double limit; /* a part of the total before */
    size_t regressions;
    struct sight sight;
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
