#include "base/spool.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/bounds.h"
#include "base/error.h"

enum {
    MAX_IN_MEMORY = 16 << 20,
    LARGEST_PAGE = 1 << 16
};

bool input_map(struct input *input, int fd, uint64_t offset, uint64_t size)
{
    if (size > SIZE_MAX / 2) {
        errno = EFBIG;
        return false;
    }
    void *mapped = mmap(NULL, (size_t)size, PROT_READ, MAP_PRIVATE, fd, (off_t)offset);
    if (mapped == MAP_FAILED)
        return false;
    *input = (struct input){.bytes = {mapped, (size_t)size}, .mapped = mapped};
    return true;
}

static bool write_all(int fd, const uint8_t *data, size_t size)
{
    while (size > 0) {
        ssize_t written = write(fd, data, size);
        if (written < 0 && errno != EINTR)
            return false;
        if (written > 0) {
            data += written;
            size -= (size_t)written;
        }
    }
    return true;
}

static bool move_to_disk(struct spool *spool)
{
    const char *folder = getenv("TMPDIR");
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/profio-XXXXXX", folder && *folder ? folder : "/tmp");
    spool->fd = mkstemp(path);
    if (spool->fd < 0)
        return false;
    spool->on_disk = true;
    unlink(path);
    fcntl(spool->fd, F_SETFD, FD_CLOEXEC);
    if (!write_all(spool->fd, spool->memory, (size_t)spool->size))
        return false;
    free(spool->memory);
    spool->memory = NULL;
    return true;
}

static bool append_in_memory(struct spool *spool, const void *data, size_t size)
{
    size_t needed = (size_t)spool->size + size;
    if (needed > spool->capacity) {
        size_t capacity = MAX_OF(needed, spool->capacity * 2);
        uint8_t *memory = realloc(spool->memory, capacity);
        if (!memory)
            return false;
        spool->memory = memory;
        spool->capacity = capacity;
    }
    memcpy(spool->memory + spool->size, data, size);
    return true;
}

static enum profio_status check_limits(struct spool *spool, const uint8_t *data, size_t size,
                                       struct profio_error *error)
{
    bool is_run = memcmp(data, data + 1, size - 1) == 0;
    spool->run = is_run ? size + (data[0] == spool->run_byte ? spool->run : 0) : 0;
    spool->run_byte = data[0];
    uint64_t total = spool->size + size;
    if (spool->run > MAX_RUN)
        return fail_at(error, PROFIO_ERROR_LIMIT, spool->name, total - spool->run,
                       "the byte 0x%02x repeats from here past the limit of %d MiB; if that is "
                       "right, give it as a plain file",
                       data[0], MAX_RUN >> 20);
    if (spool->compressed_size && total > RATIO_APPLIES_ABOVE &&
        total / MAX_COMPRESSION_RATIO > spool->compressed_size)
        return fail_at(error, PROFIO_ERROR_LIMIT, spool->name, spool->size,
                       "it unpacks past the limit of %d times its size; if that is right, give it "
                       "as a plain file",
                       MAX_COMPRESSION_RATIO);
    if (total > MAX_STREAM_SIZE)
        return fail_at(error, PROFIO_ERROR_LIMIT, spool->name, spool->size,
                       "it goes past the limit of %" PRIu64 " GiB for pipes and packed files; give "
                       "it as a plain file",
                       MAX_STREAM_SIZE >> 30);
    return PROFIO_OK;
}

enum profio_status spool_write(struct spool *spool, const void *data, size_t size,
                               struct profio_error *error)
{
    enum profio_status status = size > 0 ? check_limits(spool, data, size, error) : PROFIO_OK;
    if (size == 0 || status != PROFIO_OK)
        return status;
    if (spool->size + size <= MAX_IN_MEMORY) {
        if (!append_in_memory(spool, data, size))
            return fail_memory(error);
    } else if ((!spool->on_disk && !move_to_disk(spool)) || !write_all(spool->fd, data, size)) {
        return fail_errno(error, spool->name, "cannot unpack to a temporary file (see TMPDIR)");
    }
    spool->size += size;
    return PROFIO_OK;
}

enum profio_status spool_finish(struct spool *spool, enum profio_status status, struct input *input,
                                struct profio_error *error)
{
    if (status == PROFIO_OK && !spool->on_disk) {
        *input = (struct input){.bytes = {spool->memory, (size_t)spool->size},
                                .allocated = spool->memory};
        return PROFIO_OK;
    }
    if (status == PROFIO_OK && !input_map(input, spool->fd, 0, spool->size))
        status = fail_errno(error, spool->name, "cannot map the unpacked data");
    spool_free(spool);
    return status;
}

enum profio_status spool_start_part(struct spool *spool, uint64_t size, struct profio_error *error)
{
    static const uint8_t zeros[LARGEST_PAGE];
    return spool_write(
        spool, zeros, size > 4 * (uint64_t)LARGEST_PAGE ? (size_t)(-spool->size % LARGEST_PAGE) : 0,
        error);
}

bool spool_read_part(const struct spool *spool, uint64_t offset, uint64_t size, struct input *input)
{
    *input = (struct input){0};
    if (spool->on_disk && offset % LARGEST_PAGE == 0 && size > LARGEST_PAGE)
        return input_map(input, spool->fd, offset, size);
    errno = ENOMEM;
    uint8_t *copy = size < SIZE_MAX / 2 ? malloc((size_t)size + 1) : NULL;
    if (copy && !spool->on_disk && size > 0)
        memcpy(copy, spool->memory + offset, (size_t)size);
    for (size_t done = 0; copy && spool->on_disk && done < size;) {
        ssize_t got = pread(spool->fd, copy + done, (size_t)size - done, (off_t)(offset + done));
        if (got <= 0) {
            free(copy);
            return false;
        }
        done += (size_t)got;
    }
    *input = (struct input){.bytes = {copy, copy ? (size_t)size : 0}, .allocated = copy};
    return copy != NULL;
}

void spool_free(struct spool *spool)
{
    if (spool->on_disk)
        close(spool->fd);
    free(spool->memory);
}
