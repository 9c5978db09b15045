/* gzip, xz and zstd. */
#ifndef BASE_UNPACK_H
#define BASE_UNPACK_H

#include "base/input.h"

bool is_packed(struct bytes bytes);

/* Fills `input` with as much as can be unpacked, and says there why that is not all. On failure
 * there is nothing to close. */
enum profio_status unpack(struct bytes packed, const char *name, struct input *input,
                          struct profio_error *error);

/* The same for all of an input, which may be large. `progress` may be NULL. */
enum profio_status unpack_input(struct input *packed, const char *name,
                                const struct progress *progress, struct input *input,
                                struct profio_error *error);

#endif
