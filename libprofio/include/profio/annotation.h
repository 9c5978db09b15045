/* The source lines and instructions of functions, with their samples. */
#ifndef PROFIO_ANNOTATION_H
#define PROFIO_ANNOTATION_H

#include <profio/profile.h>

struct profio_annotation;

struct profio_annotation_options {
    size_t size;
    const char *const *functions;       /* names, mangled or not; none: the hottest */
    size_t top;                         /* how many of the hottest in each event; 0: all */
    const char *const *source_dirs;     /* searched for the longest end of a source file's path */
    const char *const *source_maps;     /* "OLD=NEW", for the start of that path */
    const struct profio_function *only; /* in place of names: this function of the profile */
};

struct profio_annotated {
    const struct profio_function *function;
    struct profio_cost cost;
    double self_share;          /* of the event's weight */
    const char *file;           /* where it is defined, or NULL */
    int64_t line;               /* or PROFIO_UNKNOWN */
    const char *source_file;    /* where the text of `file` was found, or NULL */
    const char *no_disassembly; /* why its instructions have no text, or NULL */
};

/* One line with no file stands for all the code that has no position. */
struct profio_line {
    const char *file, *text; /* each may be NULL */
    int64_t line;            /* or PROFIO_UNKNOWN */
    struct profio_cost cost;
    double self_share; /* of the function's self weight */
    bool hot;
};

struct profio_instruction {
    uint64_t address;
    const char *text; /* NULL if the function is not disassembled */
    size_t size;      /* in bytes, if it has a text */
    bool has_target;  /* it is a direct branch, to `target` */
    uint64_t target, target_offset;
    const char *target_function;  /* from whose start `target_offset` counts; or NULL */
    const char *inlined_function; /* the innermost that it belongs to, or NULL */
    const struct profio_line *line;
    struct profio_cost cost;
    double self_share; /* of the function's self weight */
};

/* `profile` must be finished, and outlive the result. Fails with PROFIO_ERROR_ABSENT if a name
 * matches no function that was sampled. */
PROFIO_API enum profio_status
profio_annotation_create(const struct profio_profile *profile,
                         const struct profio_annotation_options *options,
                         struct profio_annotation **annotation, struct profio_error *error);

/* These return NULL past the last. Results live as long as the annotation. */

/* The hottest first. `event` is an index into the profile. */
PROFIO_API const struct profio_annotated *
profio_annotation_function(const struct profio_annotation *annotation, size_t event, size_t index);

/* Those of the function's own file first, and then by file and number. */
PROFIO_API const struct profio_line *profio_annotated_line(const struct profio_annotated *function,
                                                           size_t index);

/* By address. A function that is not disassembled has only those with samples. */
PROFIO_API const struct profio_instruction *
profio_annotated_instruction(const struct profio_annotated *function, size_t index);

/* Those that the profile does not have. */
PROFIO_API const struct profio_warning *
profio_annotation_warning(const struct profio_annotation *annotation, size_t index);

PROFIO_API void profio_annotation_free(struct profio_annotation *annotation);

#endif
