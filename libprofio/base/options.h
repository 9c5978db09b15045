#ifndef BASE_OPTIONS_H
#define BASE_OPTIONS_H

#include <profio/common.h>

/* Copies a caller's options, which may be NULL or come from another version of the headers, into a
 * struct of `size` bytes. Fields that the caller lacks become zero, and fields that this library
 * lacks must be zero. */
enum profio_status options_read(void *options, size_t size, const void *given,
                                struct profio_error *error);

/* Checks that each string of a list is KEY=VALUE. `what` and `form` are for the message. */
enum profio_status options_check_pairs(const char *const *pairs, const char *what, const char *form,
                                       struct profio_error *error);

/* Reads a percentage from 0 to 100 as a share from 0 to 1. NULL gives 0. `what` is for the message.
 */
enum profio_status options_read_percent(const char *text, const char *what, double *share,
                                        struct profio_error *error);

/* Reads a time above 0. NULL and "auto" give 0. */
enum profio_status options_read_interval(const char *text, uint64_t *ns,
                                         struct profio_error *error);

/* Checks that each string of a list is a folder. */
enum profio_status options_check_folders(const char *const *paths, struct profio_error *error);

/* Checks the folders and the OLD=NEW pairs through which source files are found. */
enum profio_status options_check_sources(const char *const *folders, const char *const *maps,
                                         struct profio_error *error);

#endif
