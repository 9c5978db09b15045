/* Finds the functions that a user names. */
#ifndef MODEL_CHOICE_H
#define MODEL_CHOICE_H

#include "model/profile.h"

/* Each gives a flag for each function id, which the caller frees, or NULL if the list is empty. */

/* A name may be a short form, or the label of unresolved code. It also means the function with any
 * parameters, its parts such as "f.cold", and an alias. Fails with PROFIO_ERROR_ABSENT if one
 * matches nothing. Unless `only` is NULL, it replaces the names. */
enum profio_status choose_by_name(const struct profio_profile *profile, const char *const *names,
                                  const struct profio_function *only, bool **chosen,
                                  struct profio_error *error);

/* A pattern is a whole label or its short form, or an extended regular expression for part of a
 * label or symbol. One that matches nothing gets a warning. */
enum profio_status choose_by_pattern(const struct profio_profile *profile,
                                     const char *const *patterns, bool **chosen,
                                     struct warnings *warnings, struct profio_error *error);

#endif
