/* The source lines and instructions of functions, with their samples. */
#ifndef PROFIO_ANNOTATION_H
#define PROFIO_ANNOTATION_H

#include <profio/profile.h>

struct profio_annotation;

struct profio_annotation_options {
    size_t size;
    const char *const *functions;   /* names, mangled or not; none: the hottest */
    size_t top;                     /* how many of the hottest in each event; 0: all */
    const char *const *source_dirs; /* searched for the longest end of a source file's path */
    const char *const *source_maps; /* "OLD=NEW", for the start of that path */
};

/* `profile` must be finished, and outlive the result. Fails with PROFIO_ERROR_ABSENT if a name
 * matches no function that was sampled. */
PROFIO_API enum profio_status
profio_annotation_create(struct profio_profile *profile,
                         const struct profio_annotation_options *options,
                         struct profio_annotation **annotation, struct profio_error *error);

/* Those that the profile does not have; NULL past the last. */
PROFIO_API const struct profio_warning *
profio_annotation_warning(const struct profio_annotation *annotation, size_t index);

PROFIO_API void profio_annotation_free(struct profio_annotation *annotation);

#endif
