/* Decompresses gzip, xz, zstd and bzip2. */
#ifndef BASE_DECOMPRESS_H
#define BASE_DECOMPRESS_H

#include "base/input.h"

bool is_compressed(struct bytes bytes);

/* Fills `input` with as much as can be decompressed. If that is not all, `decompression_error` says
 * why. On failure there is nothing to close. */
enum profio_status decompress(struct bytes compressed, const char *name, struct input *input,
                              struct profio_error *error);

/* Like decompress, for a whole input, which may be large. `progress` may be NULL. */
enum profio_status decompress_input(struct input *compressed, const char *name,
                                    const struct progress *progress, struct input *input,
                                    struct profio_error *error);

#endif
