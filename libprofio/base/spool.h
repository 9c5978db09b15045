/* Collects a stream of unknown length: in memory while it is small, then in an unlinked file. */
#ifndef BASE_SPOOL_H
#define BASE_SPOOL_H

#include "base/input.h"

struct spool {
    const char *name;
    uint64_t compressed_size;
    uint64_t run; /* how many of the last bytes are `run_byte` */
    uint8_t run_byte;
    uint8_t *memory;
    uint64_t size;
    size_t capacity;
    bool on_disk;
    int fd;
};

/* `name` is for messages. `compressed_size` is the size of the data that the stream is decompressed
 * from, or 0. */
static inline struct spool spool_start(const char *name, uint64_t compressed_size)
{
    return (struct spool){.name = name, .compressed_size = compressed_size};
}

/* Refuses a stream that goes past the limits. */
enum profio_status spool_write(struct spool *spool, const void *data, size_t size,
                               struct profio_error *error);

/* Hands the bytes to `input` if `status` is PROFIO_OK, and frees the spool in any case. */
enum profio_status spool_finish(struct spool *spool, enum profio_status status, struct input *input,
                                struct profio_error *error);

/* For a spool that holds many files, in place of spool_finish. The first pads it, so that a large
 * file can be mapped by itself. The second returns false, with errno set, on failure. */
enum profio_status spool_start_part(struct spool *spool, uint64_t size, struct profio_error *error);
bool spool_read_part(const struct spool *spool, uint64_t offset, uint64_t size,
                     struct input *input);
void spool_free(struct spool *spool);

/* Maps `size` bytes of a file. Returns false, with errno set, on failure. */
bool input_map(struct input *input, int fd, uint64_t offset, uint64_t size);

#endif
