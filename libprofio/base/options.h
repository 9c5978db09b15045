#ifndef BASE_OPTIONS_H
#define BASE_OPTIONS_H

#include <profio/common.h>

/* Copies a caller's options struct, of any age or NULL, into one of today's `size`. Fields that
 * the caller lacks become zero; fields that this library lacks must be zero. */
enum profio_status options_read(void *options, size_t size, const void *given,
                                struct profio_error *error);

/* Checks that each string of a list is KEY=VALUE. `what` and `form` are for the message. */
enum profio_status options_check_pairs(const char *const *pairs, const char *what, const char *form,
                                       struct profio_error *error);

/* Decimal percent from 0 to 100, as a share. NULL gives 0. `what` is for the message. */
enum profio_status options_read_percent(const char *text, const char *what, double *share,
                                        struct profio_error *error);

/* Checks that each string of a list is a folder. */
enum profio_status options_check_folders(const char *const *paths, struct profio_error *error);

#endif
