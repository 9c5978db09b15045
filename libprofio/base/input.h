/* Makes any input one read-only range of bytes: a mapped file, or an unpacked copy. */
#ifndef BASE_INPUT_H
#define BASE_INPUT_H

#include <profio/common.h>

#include "base/cursor.h"

struct input {
    struct bytes bytes;
    void *mapped, *allocated;  /* whichever holds the bytes, if they are not the caller's */
    const char *packing_fault; /* why unpacking stopped early, or NULL */
    size_t packed_left;        /* packed bytes that were left unused then */
    bool is_only_cut;          /* the fault is that the packed data has no end */
    int64_t written_ns;        /* when a regular file was last changed, since 1970; else 0 */
};

/* An input with no bytes is an error. On failure there is nothing to close. */
enum profio_status input_open(struct input *input, const char *path, struct profio_error *error);
enum profio_status input_open_fd(struct input *input, int fd, const char *name,
                                 struct profio_error *error);
enum profio_status input_open_buffer(struct input *input, struct bytes bytes, const char *name,
                                     struct profio_error *error);

/* Says what a well-known file that profio cannot use is, and what to do about it; or NULL. */
const char *input_packing_hint(struct bytes bytes);

/* Lets the bytes of an opened file be changed in memory; the file stays as it is. NULL, with errno
 * set, on failure. */
void *input_make_writable(struct input *input);

void input_close(struct input *input);

#endif
