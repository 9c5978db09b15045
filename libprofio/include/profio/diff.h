/* Which costs changed between two profiles, and whether that is more than noise. See docs/diff.md.
 */
#ifndef PROFIO_DIFF_H
#define PROFIO_DIFF_H

#include <profio/writer.h>

struct profio_diff;

struct profio_diff_options {
    size_t size;
    /* In decimal percent of the total before. A cost that grew significantly, and by more, is a
     * regression. With this gate the diff fails where it could not see one: with
     * PROFIO_ERROR_ABSENT if most samples have no names. Unless `per` or `work` is given, it also
     * does with PROFIO_ERROR_DAMAGED for a run that is cut short, and PROFIO_ERROR_SATURATED for
     * CPUs that were always busy. */
    const char *fail_above;
    /* What costs are measured over: "run" or "second". By default it is the second if the captures
     * watched the system or a running process, or if a filter ends them early. */
    const char *per;
    /* In place of `per`: the work that each capture's run did, with the side before first. */
    const double *work;
    size_t work_count;
    const char *work_unit; /* such as "packet" */
};

enum profio_per {
    PROFIO_PER_RUN,
    PROFIO_PER_SECOND,
    PROFIO_PER_WORK,
    PROFIO_PER_SHARE /* costs cannot be compared, so each run's total counts as 1 */
};

/* What an event's costs are: so many `unit` per `per_name`. Idle time is no cost. */
struct profio_measure {
    enum profio_per per;
    const char *unit, *per_name; /* NULL for shares */
    const char *note;            /* a sentence on why these are not true costs, or NULL */
    bool is_saturated;           /* they are per second, and the CPUs show no time to spare */
};

/* In each pair of this header, the side before comes first. */
struct profio_change {
    double costs[2];        /* of the average run */
    double change, ci95[2]; /* their difference over the event's total before; NaN if that is 0 */
    double p_value;
    /* "grew" or "shrank" if it is significant, and else "inconclusive", "noise" or "same". */
    const char *verdict;
    int direction; /* 1 for "grew", -1 for "shrank", and else 0 */
};

/* An event that both profiles have. */
struct profio_diff_event {
    const struct profio_event_totals *totals[2];
    size_t runs[2];
    double weights[2]; /* of the average run */
    bool has_one_unit; /* so the weights can be subtracted */
    /* What the verdicts allow for: "sampling", "runs", or "none" for one exact run a side. */
    const char *noise;
    const char *note; /* the same as a sentence */
    struct profio_measure measure;
    struct profio_change total;
    bool regression;          /* of the total */
    bool has_callers;         /* on both sides; otherwise no row's `total` is judged */
    double idle_shares[2];    /* of the weights */
    double weight_to_cost[2]; /* a side's average factor */
    size_t runs_needed;       /* on each side, to settle an inconclusive gate; else 0 */
};

/* A function with samples of its own on either side, or whose cost with callees changed. */
struct profio_diff_row {
    const struct profio_function *function; /* named without suffixes such as ".cold" */
    const char *before_image;               /* `function` has the image after; or NULL */
    struct profio_cost costs[2];            /* all samples and weights */
    /* Of its own weight, as a flat profile has them. */
    double shares[2], delta_share, delta_ci95[2];
    double p_value;    /* of the verdict */
    double weights[2]; /* its own, in the average run */
    /* That of `total` if it explains that, "idle" for the idle loop, and else that of `self`. */
    const char *verdict;
    const char *presence; /* "new" if it is in no chain before, "gone" if in none after; or NULL */
    bool significant;     /* `verdict` is "grew" or "shrank" */
    bool regression;
    /* Its total changed, and no function under it explains that. */
    bool explains_total;
    struct profio_change self, total; /* `total` includes its callees */
    double share_p_value;
};

/* Each capture is one run, so a profile of several needs PROFIO_KEEP_CAPTURES. Both profiles must
 * be finished, and outlive the result. They may be two queries of one profile. Idle time and
 * saturation are told less well in a profile with PROFIO_MERGE_TASKS. */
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
 * `regressions` counts totals and functions, and may be NULL. */
PROFIO_API enum profio_status profio_write_diff(struct profio_writer *writer,
                                                const struct profio_profile *before,
                                                const struct profio_profile *after,
                                                const struct profio_diff_options *options,
                                                size_t *regressions, struct profio_error *error);

#endif
