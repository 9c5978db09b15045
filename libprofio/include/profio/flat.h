/* The flat profile of one event. */
#ifndef PROFIO_FLAT_H
#define PROFIO_FLAT_H

#include <profio/profile.h>

struct profio_flat;

enum profio_by {
    PROFIO_BY_FUNCTION,
    PROFIO_BY_IMAGE,
    PROFIO_BY_PROCESS,
    PROFIO_BY_THREAD,
    PROFIO_BY_CPU,
    PROFIO_BY_ADDRESS,
    PROFIO_BY_LINE, /* the profile must have read its lines */
    PROFIO_BY_TAGS,
    PROFIO_BY_TIME /* the profile must have kept its samples */
};

/* Several keys at once. A row has those of each. */
struct profio_grouping {
    size_t size;
    /* A comma list of "function" (the default), "line", "address", "image", "process", "thread",
     * "cpu", "tags" and "time". */
    const char *keys;
    /* For "time": decimal seconds, or such as "100ms". NULL or "auto" finds a round one. */
    const char *interval;
    const char *sort; /* "self" (the default) or "total" */
};

/* What does not key the row, or is not known, is NULL or PROFIO_UNKNOWN. A function without a name
 * makes a row with only its address, and each image's other unresolved samples make one. By line,
 * each function's samples that have no line make a row, and a line has a function and an image if
 * it was sampled in only one. */
struct profio_row {
    const char *function;
    const char *image;
    /* Of the function, or by address of the instruction, as the image's symbols number it.
     * As captured where there is no usable image. */
    uint64_t address;
    bool has_address;
    uint64_t offset; /* by address: from the function's start */
    int64_t pid, tid, cpu;
    const char *comm, *thread_name;

    uint64_t self_samples, total_samples; /* total counts a row once in a chain */
    uint64_t self, total;                 /* weights */
    double self_share, total_share;       /* of the event's weight */
    double self_ci95[2];                  /* both equal self_share if the event has no noise */

    const char *symbol; /* `function`, not demangled */
    bool inlined;       /* the row has all the copies of an inlined function, and no address */
    /* Where a function is defined; for a line or an address, its own position. */
    const char *file;
    int64_t line;
    /* A function's line with the largest self weight, and the samples there. */
    const char *hot_file;
    int64_t hot_line;
    uint64_t hot_samples;
    /* Functions that the linker merged with `function`. Any of them may be what ran. */
    const char *const *other_names;
    size_t other_name_count;
    uint64_t hook_weight; /* the measured cost of a trace's hooks, which `self` leaves out */
    bool has_offset;  /* false where a file names a function, and does not say where it starts */
    const char *tags; /* by tags: sorted lines of "KEY=VALUE" */
    /* By time: the start of its interval. A wait counts in each interval for its time there. */
    int64_t time_ns;
    /* By function, address or line: the row's function as other views have it, or NULL. */
    const struct profio_function *code;
};

/* The flags with which a profile gives all of such rows in the least memory. */
PROFIO_API size_t profio_flat_needs(enum profio_by by);

/* Adds the same to `profile`. It drops PROFIO_EXPAND_INLINES unless the rows show it. */
PROFIO_API enum profio_status profio_grouping_needs(const struct profio_grouping *grouping,
                                                    struct profio_profile_options *profile,
                                                    struct profio_error *error);

/* `event` is an index into the finished profile, which must outlive the result. */
PROFIO_API enum profio_status profio_flat_create(const struct profio_profile *profile, size_t event,
                                                 enum profio_by by, struct profio_flat **flat,
                                                 struct profio_error *error);
PROFIO_API enum profio_status profio_flat_create_grouped(const struct profio_profile *profile,
                                                         size_t event,
                                                         const struct profio_grouping *grouping,
                                                         struct profio_flat **flat,
                                                         struct profio_error *error);

/* For an event that measures waits: a row for each waiting function, which is the innermost of the
 * program itself. Each wait counts for one. */
PROFIO_API enum profio_status profio_flat_create_waiters(const struct profio_profile *profile,
                                                         size_t event, struct profio_flat **flat,
                                                         struct profio_error *error);

/* By falling weight, in a fixed order; NULL past the last. */
PROFIO_API const struct profio_row *profio_flat_row(const struct profio_flat *flat, size_t index);

PROFIO_API void profio_flat_free(struct profio_flat *flat);

#endif
