/* The short names that text shows for functions and images. */
#ifndef PROFIO_NAMES_H
#define PROFIO_NAMES_H

#include <profio/profile.h>

/* A C++ or Rust name loses its return type, parameters and template arguments, except those that
 * tell it from another function of the profile. An image has its base name, unless another has that
 * too. The views take such a name for a function. */
struct profio_names;

/* `profile` must be finished, and outlive the result. */
PROFIO_API enum profio_status profio_names_create(const struct profio_profile *profile,
                                                  struct profio_names **names,
                                                  struct profio_error *error);

/* Each of these gives the whole name if `names` is NULL or memory runs out. Results live as long as
 * `names` and the argument. */

/* The short form of the function's `label`. */
PROFIO_API const char *profio_names_label(struct profio_names *names,
                                          const struct profio_function *function);

/* For any other name of a function, such as the target of a branch. */
PROFIO_API const char *profio_names_function(struct profio_names *names, const char *name);

PROFIO_API const char *profio_names_image(struct profio_names *names, const char *path);

PROFIO_API void profio_names_free(struct profio_names *names);

#endif
