/* Threads, processes or CPUs against time, as data or written out. */
#ifndef PROFIO_TIMELINE_H
#define PROFIO_TIMELINE_H

#include <profio/writer.h>

struct profio_timeline;

struct profio_timeline_options {
    size_t size;
    /* A comma list of "thread", "process", "cpu" and "tags". NULL gives threads, or CPUs if the
     * profile knows no thread. */
    const char *keys;
    const char *interval;  /* as in struct profio_grouping */
    size_t most_intervals; /* that a NULL `interval` may make; 0: 100 */
};

/* Times count from the start of each capture. */
struct profio_axis {
    int64_t start_ns, interval_ns; /* the first is a multiple of the second */
    size_t intervals;
};

struct profio_track {
    const char *label;
    const struct profio_thread *thread; /* what is no key is NULL or PROFIO_UNKNOWN, here too */
    int64_t cpu;
    const char *tags;
    struct profio_amount amount; /* with the samples that have no time */
    uint64_t idle_weight;        /* the part of that in which a CPU had nothing to do */
    double share;                /* of the event's weight */
};

/* One or more intervals of a track. A wait counts in each for its time there. */
struct profio_stretch {
    int64_t start_ns, end_ns;
    struct profio_amount amount;
    uint64_t idle_weight;
    /* The hottest function, or NULL if all was idle. For waits it is the innermost of the program
     * itself, since all of them end in the scheduler. */
    const struct profio_function *function;
    uint64_t function_weight;
};

/* The target reported then that it had dropped records, which may be of any event. */
struct profio_loss {
    int64_t time_ns;
    int64_t cpu, count; /* each may be PROFIO_UNKNOWN */
};

/* The profile needs PROFIO_KEEP_SAMPLES and no PROFIO_MERGE_TASKS, and must outlive the result.
 * Fails with PROFIO_ERROR_ABSENT if a capture has no times. */
PROFIO_API enum profio_status profio_timeline_create(const struct profio_profile *profile,
                                                     const struct profio_timeline_options *options,
                                                     struct profio_timeline **timeline,
                                                     struct profio_error *error);

PROFIO_API const struct profio_axis *profio_timeline_axis(const struct profio_timeline *timeline);

/* The rest return NULL past the last. */

/* The busiest first. `event` is an index into the profile. */
PROFIO_API const struct profio_track *profio_timeline_track(const struct profio_timeline *timeline,
                                                            size_t event, size_t index);

/* By time. A point is one interval that has samples. A stretch joins the points that follow each
 * other and have the same hottest function. */
PROFIO_API const struct profio_stretch *profio_track_point(const struct profio_track *track,
                                                           size_t index);
PROFIO_API const struct profio_stretch *profio_track_stretch(const struct profio_track *track,
                                                             size_t index);

PROFIO_API const struct profio_loss *profio_timeline_loss(const struct profio_timeline *timeline,
                                                          size_t index);

PROFIO_API void profio_timeline_free(struct profio_timeline *timeline);

/* Makes the view, and writes it. Text takes as many intervals as fit the writer's width. */
PROFIO_API enum profio_status profio_write_timeline(struct profio_writer *writer,
                                                    const struct profio_profile *profile,
                                                    const struct profio_timeline_options *options,
                                                    struct profio_error *error);

#endif
