/* Makes any input one read-only range of bytes: a mapped file, or an decompressed copy. */
#ifndef BASE_INPUT_H
#define BASE_INPUT_H

#include <profio/common.h>

#include <sys/stat.h>

#include "base/cursor.h"
#include "base/macros.h"

enum {
    MAX_LEFT_RESIDENT = 8 << 20,
    FILE_TIME_TICK_NS = 20000000 /* file times are as coarse as the kernel's tick */
};

/* The progress callback of struct profio_reader_options. */
struct progress {
    void (*report)(void *data, const char *stage, uint64_t done, uint64_t total);
    void *data;
};

/* `progress` may be NULL. */
static inline void progress_report(const struct progress *progress, const char *stage,
                                   uint64_t done, uint64_t total)
{
    if (progress && progress->report)
        progress->report(progress->data, stage, done, total);
}

struct input {
    struct bytes bytes;
    void *mapped, *allocated;        /* whichever holds the bytes, if they are not the caller's */
    const char *decompression_error; /* why decompression stopped early, or NULL */
    size_t compressed_left;          /* compressed bytes that were then left unused */
    bool is_only_truncated;          /* the only problem is that the compressed data ends early */
    uint64_t stored_size;            /* of the file that it was unpacked from; or 0 */
    int64_t written_ns;              /* when a regular file was last changed, since 1970; else 0 */
    int64_t created_ns;              /* when it was created, if the system says; else 0 */
    struct stat origin;              /* of a file that is mapped as it is; else zeros */
    struct {
        size_t size, start, end;
    } recently_read; /* what was read since pages were last released, and where */
};

/* An input with no bytes is an error. On failure there is nothing to close.
 * `progress` may be NULL. */
enum profio_status input_open(struct input *input, const char *path,
                              const struct progress *progress, struct profio_error *error);
enum profio_status input_open_fd(struct input *input, int fd, const char *name,
                                 const struct progress *progress, struct profio_error *error);
enum profio_status input_open_buffer(struct input *input, struct bytes bytes, const char *name,
                                     const struct progress *progress, struct profio_error *error);

/* Whether the path is a regular file that is not empty. A path that comes from another file is
 * opened only then, since reading a FIFO or some files under /proc might never end. */
bool input_is_plain_file(const char *path);

/* Whether two results of stat show that a file was written to between them. */
bool file_was_written(const struct stat *before, const struct stat *now);

/* Whether the input is mapped from the file at `path`, and that has been written to since. A file
 * that has merely taken over the path does no harm. */
bool input_has_changed(const struct input *input, const char *path);

/* Takes the pages of a range out of resident memory. Any thread may call it, but not after
 * input_make_writable. */
void input_release(const struct input *input, size_t start, size_t end);

/* The same for bytes that have not been written to. It does nothing if they lie outside the input.
 */
void input_release_part(const struct input *input, struct bytes part);

/* Notes that some bytes were read, so that the pages of a large file do not pile up in resident
 * memory. They can still be read again. Returns true when it has released pages, which is every few
 * megabytes. It must not be used after input_make_writable. */
static inline bool input_mark_read(struct input *input, size_t offset, size_t size)
{
    input->recently_read.start =
        input->recently_read.size ? MIN_OF(input->recently_read.start, offset) : offset;
    input->recently_read.end = MAX_OF(input->recently_read.end, offset + size);
    input->recently_read.size += size;
    if (input->recently_read.size < MAX_LEFT_RESIDENT)
        return false;
    input_release(input, input->recently_read.start, input->recently_read.end);
    input->recently_read.size = input->recently_read.end = 0;
    return true;
}

/* The last step of opening: it decompresses the input, and refuses an empty one. */
enum profio_status input_expand(struct input *input, const char *name,
                                const struct progress *progress, struct profio_error *error);

/* The size of the outermost file, by which the limit on unpacking goes. */
static inline uint64_t input_stored_size(const struct input *input)
{
    return input->stored_size ? input->stored_size : input->bytes.size;
}

/* Lets the bytes of an opened file be changed in memory; the file stays as it is. NULL, with errno
 * set, on failure. */
void *input_make_writable(struct input *input);

void input_close(struct input *input);

#endif
