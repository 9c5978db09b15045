/* The costs of a series of builds, and the builds at which they changed. See docs/trend.md. */
#ifndef PROFIO_TREND_H
#define PROFIO_TREND_H

#include <profio/diff.h>

struct profio_trend;

struct profio_trend_options {
    size_t size;
    /* Each has an item for each build, or is NULL. By default a build is named for the part of its
     * first capture's path that tells it from the others. */
    const char *const *names;
    const int64_t *dates; /* seconds since 1970, or PROFIO_UNKNOWN for that capture's */
    /* As for a diff. */
    const char *per;
    const double *work;
    size_t work_count;
    const char *work_unit;
};

struct profio_build {
    const struct profio_profile *profile;
    const char *name;
    int64_t date; /* seconds since 1970, or PROFIO_UNKNOWN */
    /* "user", "capture", or "file" for the time at which its file was last changed; or NULL. */
    const char *date_source;
};

/* A cost in one build. This struct cannot grow. */
struct profio_trend_point {
    double cost, lowest, highest; /* of the average run, the cheapest and the dearest */
    double share;                 /* of the build's total */
    size_t runs; /* 0 if the cost is unknown: the build lacks the event, or the function's name */
};

/* A cost changed by more than noise. Builds are given by their index. */
struct profio_trend_change {
    size_t build;            /* the first with the new cost */
    size_t earliest, latest; /* that could be the first instead */
    double costs[2]; /* the averages of the builds since the last change, and up to the next */
    double change;   /* their difference over the total before; NaN if that is 0 */
    const struct profio_trend_change *next; /* of the same row; or NULL */
};

/* A function's own cost, or the event's total. */
struct profio_trend_row {
    const struct profio_function *function;    /* as in a diff; NULL for the total */
    const struct profio_trend_point *points;   /* by build */
    const struct profio_trend_change *changes; /* the earliest, or NULL */
};

/* An event that has samples in at least two builds. */
struct profio_trend_event {
    const struct profio_event *event; /* as the last of those has it */
    struct profio_measure measure;
    struct profio_trend_row total;
};

/* `profiles` ends with NULL, and has at least two. Each is one build and is as a diff needs it.
 * They must outlive the result. */
PROFIO_API enum profio_status profio_trend_create(const struct profio_profile *const *profiles,
                                                  const struct profio_trend_options *options,
                                                  struct profio_trend **trend,
                                                  struct profio_error *error);

/* These return NULL past the last. Results live as long as the trend. */

PROFIO_API const struct profio_build *profio_trend_build(const struct profio_trend *trend,
                                                         size_t index);

PROFIO_API const struct profio_trend_event *profio_trend_event(const struct profio_trend *trend,
                                                               size_t index);

/* The functions, by falling average cost. */
PROFIO_API const struct profio_trend_row *profio_trend_row(const struct profio_trend_event *event,
                                                           size_t index);

PROFIO_API const struct profio_warning *profio_trend_warning(const struct profio_trend *trend,
                                                             size_t index);

PROFIO_API void profio_trend_free(struct profio_trend *trend);

/* The writer's format may also be "html". */
PROFIO_API enum profio_status profio_write_trend(struct profio_writer *writer,
                                                 const struct profio_trend *trend,
                                                 struct profio_error *error);

#endif
