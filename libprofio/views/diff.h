/* What changed between two profiles, function by function. */
#ifndef VIEWS_DIFF_H
#define VIEWS_DIFF_H

#include <profio/diff.h>

#include "views/comparison.h"
#include "views/matching.h"
#include "views/paths.h"

struct diff_row {
    struct contrast contrast;
    const struct match *match;
    struct cost costs[SIDES];
    bool is_regression;
    struct weight_sums in_run; /* of the run that is being read */
};

struct event_diff {
    const struct profile_event *sides[SIDES];
    struct runs runs[SIDES];
    bool has_one_unit; /* so its weights can be subtracted */
    /* Of struct diff_row with self samples: the significant, then the rest, each with the largest
     * change first. */
    VECTOR(void *) rows;
    struct table table; /* also has those that only call others */
};

/* Set the first two fields and zero the rest. */
struct diff {
    const struct profio_profile *profiles[SIDES];
    struct warnings *warnings;
    bool has_gate;
    double gate; /* a share */
    size_t regressions;
    struct matching matching;
    VECTOR(struct event_diff) events; /* those that both sides have */
};

/* Free the result either way. */
enum profio_status diff_compute(struct diff *diff, const struct profio_diff_options *given,
                                struct profio_error *error);

/* The event as one profile of both sides would have it, without its stacks. */
void diff_join_sides(const struct event_diff *event, struct profile_event *both);

/* Adds both sides to paths with the matching's ranking. False when memory runs out. */
bool diff_add_paths(const struct diff *diff, const struct event_diff *event, struct paths *paths);

/* "new" if it is in no chain before, "gone" if in none after, and otherwise NULL. */
const char *diff_presence(const struct event_diff *event, const struct diff_row *row);

/* A side's weight in its average run. */
double diff_per_run(const struct event_diff *event, enum side side, uint64_t weight);

/* "sampling", "runs", or "none" for one exact run a side. */
const char *diff_noise(const struct event_diff *event);

/* The same as a sentence. */
const char *diff_noise_text(const struct event_diff *event);

void diff_free(struct diff *diff);

#endif
