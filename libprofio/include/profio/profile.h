/* Folds captures into distinct stacks with weights, and accounts for every sample. */
#ifndef PROFIO_PROFILE_H
#define PROFIO_PROFILE_H

#include <profio/filter.h>
#include <profio/images.h>
#include <profio/reader.h>
#include <profio/rows.h>

struct profio_profile;

/* A profile keeps only what its flags ask for. profio_export_needs and profio_flat_needs give the
 * flags for an export and for a flat profile. */

/* Folds all processes, threads and CPUs together, which saves memory where no view needs them. It
 * has no effect beside PROFIO_SUM_READINGS. */
#define PROFIO_MERGE_TASKS 1u

/* Also adds up readings and exact events, for the counters view. */
#define PROFIO_SUM_READINGS 2u

/* Names no addresses and looks for no images, which leaves every sample unresolved. */
#define PROFIO_SKIP_ADDRESSES 4u

/* Reads the source lines and inlined calls of the sampled addresses, where there are any. */
#define PROFIO_READ_LINES 8u

/* Like PROFIO_READ_LINES, and warns of each sampled image that has no lines. */
#define PROFIO_NEED_LINES 16u

/* Like PROFIO_NEED_LINES, and functions that were inlined get rows of their own. */
#define PROFIO_EXPAND_INLINES 32u

/* Keeps apart the traced calls of one function that were made from different places. */
#define PROFIO_KEEP_CALL_SITES 64u

/* Keeps the samples of each capture apart, as the runs of a diff or the lines of NDJSON. */
#define PROFIO_KEEP_CAPTURES 128u

/* Keeps each sample with its time, so that memory grows with their number. */
#define PROFIO_KEEP_SAMPLES 256u

/* Leaves the cost of a trace's hooks in its figures, to compare with one that did not measure it.
 */
#define PROFIO_KEEP_HOOK_COST 512u

/* Keeps each reading with its time, so that memory grows with their number. */
#define PROFIO_KEEP_READINGS 1024u

/* Lists the stacks of each image, which speeds up writing a gmon file for each. */
#define PROFIO_INDEX_IMAGES 2048u

/* Takes call chains as they were recorded: no frame is put back, dropped or marked as missing. They
 * are still counted in struct profio_chains, and stack copies are still unwound. */
#define PROFIO_NO_REPAIR 4096u

/* Keeps a checksum of each capture, so that a saved profile is not counted beside its own capture.
 */
#define PROFIO_KEEP_CHECKSUMS 8192u

struct profio_profile_options {
    size_t size;
    const struct profio_image_options *images;
    const struct profio_filter *filter; /* must outlive the profile */
    size_t flags;
    /* Also makes time series, in steps of so many decimal seconds, or such as "100ms". "auto" finds
     * a step that suits a chart, and accepts captures that have no times. */
    const char *interval;
    /* With PROFIO_READ_LINES alone: load source lines for at least the top N functions; 0 loads
     * all. Exports and queries that need lines refuse a profile that has only some. */
    size_t top;
};

/* In samples. read = attributed + unresolved + filtered. */
struct profio_ledger {
    uint64_t read;
    uint64_t attributed; /* the innermost address has a function */
    uint64_t unresolved;
    uint64_t filtered;
    int64_t lost; /* what the target says it dropped, or PROFIO_UNKNOWN */
};

/* The state of the call chains, in samples that the filter kept. The first four add up to those. */
struct profio_chains {
    uint64_t whole;               /* reach `main`, the start of a thread or the kernel's entry */
    uint64_t cut;                 /* end at the recorder's depth, or at the end of the stack copy */
    uint64_t broken;              /* end elsewhere, or at a frame that the code shows to be false */
    uint64_t unchecked;           /* end where there is no code to judge by */
    uint64_t repaired;            /* got a frame back */
    bool totals_are_lower_bounds; /* since many lack callers */
};

struct profio_event_totals {
    const struct profio_event *event;
    const struct profio_ledger *ledger;
    uint64_t weight;   /* of the samples that the filter kept */
    uint64_t readings; /* that the filter kept */
    bool selected;     /* false if the filter leaves the whole event out */
    /* False for exact counts, where each occurrence gave a sample, and where it is unknown. */
    bool has_noise;
    uint64_t hook_weight; /* the measured cost of a trace's hooks, which `weight` leaves out */
    const struct profio_chains *chains; /* NULL for an event that was recorded without callers */
    /* Of an event that measures waits, these parts of `weight`. The cause of the rest is unknown.
     */
    uint64_t blocked_weight, preempted_weight;
};

/* A thread under one name. What is not known, as with PROFIO_MERGE_TASKS, is NULL or
 * PROFIO_UNKNOWN. */
struct profio_thread {
    int64_t pid, tid;
    const char *comm, *name; /* of its process, and its own */
};

/* Fails if a file or folder named in the options cannot be used. */
PROFIO_API enum profio_status profio_profile_create(const struct profio_profile_options *options,
                                                    struct profio_profile **profile,
                                                    struct profio_error *error);

/* Reads all of a fresh reader, which may be closed afterwards. Events of one name, unit and
 * conditions merge. A capture with the same bytes as an earlier one is left out, with a warning.
 * After an error the profile can only be freed. */
PROFIO_API enum profio_status profio_profile_add(struct profio_profile *profile,
                                                 struct profio_reader *reader,
                                                 struct profio_error *error);

/* Call once, after the last capture and before anything below. The profile never changes again. It
 * needs the images' files only for annotations, the HTML report, a list of images, functions chosen
 * by name, and a diff of different builds. Those fail if a file was overwritten.
 */
PROFIO_API enum profio_status profio_profile_finish(struct profio_profile *profile,
                                                    struct profio_error *error);

/* Frees the memory that the images' files take, for a program that holds many profiles. Call it
 * before any query of the profile is made. What needs those files then fails, except a diff or a
 * trend. */
PROFIO_API enum profio_status profio_profile_close_images(struct profio_profile *profile,
                                                          struct profio_error *error);

/* These return NULL past the last. Results live as long as the profile. */
PROFIO_API const struct profio_capture *profio_profile_capture(const struct profio_profile *profile,
                                                               size_t index);
PROFIO_API const struct profio_event_totals *
profio_profile_event(const struct profio_profile *profile, size_t index);
PROFIO_API const struct profio_thread *profio_profile_thread(const struct profio_profile *profile,
                                                             size_t index);
PROFIO_API const struct profio_warning *profio_profile_warning(const struct profio_profile *profile,
                                                               size_t index);

PROFIO_API void profio_profile_free(struct profio_profile *profile);

#endif
