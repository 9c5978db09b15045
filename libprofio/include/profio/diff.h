/* What changed between two profiles, and whether that is more than noise. See docs/commands.md. */
#ifndef PROFIO_DIFF_H
#define PROFIO_DIFF_H

#include <profio/writer.h>

struct profio_diff;

struct profio_diff_options {
    size_t size;
    /* In decimal percentage points. A share that grew significantly, and by more, is a regression.
     */
    const char *fail_above;
};

/* An event that both profiles have. In each pair, the side before comes first. */
struct profio_diff_event {
    const struct profio_event_totals *totals[2];
    size_t runs[2];
    double weights[2]; /* of the average run */
    bool has_one_unit; /* so the weights can be subtracted */
    /* What the verdicts allow for: "sampling", "runs", or "none" for one exact run a side. */
    const char *noise;
    const char *note; /* the same as a sentence */
};

/* A function with samples of its own on either side. Shares and weights are of those. */
struct profio_diff_row {
    const struct profio_function *function; /* named without suffixes such as ".cold" */
    const char *before_image;               /* `function` has the image after; or NULL */
    struct profio_cost costs[2];
    double shares[2], delta_share, delta_ci95[2], p_value;
    double weights[2];    /* in the average run */
    const char *verdict;  /* "grew", "shrank", "noise" or "same" */
    const char *presence; /* "new" if it is in no chain before, "gone" if in none after; or NULL */
    bool significant, regression;
};

/* Each capture is one run, so a profile of several needs PROFIO_KEEP_CAPTURES. Both profiles must
 * be finished, and outlive the result. They may be two queries of one profile. */
PROFIO_API enum profio_status profio_diff_create(const struct profio_profile *before,
                                                 const struct profio_profile *after,
                                                 const struct profio_diff_options *options,
                                                 struct profio_diff **diff,
                                                 struct profio_error *error);

/* These return NULL past the last. Results live as long as the diff. */

PROFIO_API const struct profio_diff_event *profio_diff_event(const struct profio_diff *diff,
                                                             size_t index);

/* The significant rows and then the rest, each with the largest change first. */
PROFIO_API const struct profio_diff_row *profio_diff_row(const struct profio_diff_event *event,
                                                         size_t index);

PROFIO_API const struct profio_warning *profio_diff_warning(const struct profio_diff *diff,
                                                            size_t index);

PROFIO_API void profio_diff_free(struct profio_diff *diff);

/* Makes the view, and writes it. The writer's format may also be "html", "folded" or "grafana".
 * `regressions` may be NULL. */
PROFIO_API enum profio_status profio_write_diff(struct profio_writer *writer,
                                                const struct profio_profile *before,
                                                const struct profio_profile *after,
                                                const struct profio_diff_options *options,
                                                size_t *regressions, struct profio_error *error);

#endif
