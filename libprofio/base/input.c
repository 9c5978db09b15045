#define _GNU_SOURCE /* for statx */
#include "base/input.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/decompress.h"
#include "base/error.h"
#include "base/pages.h"
#include "base/spool.h"

enum {
    PIECE = 1 << 16
};

enum profio_status input_expand(struct input *input, const char *name,
                                const struct progress *progress, struct profio_error *error)
{
    if (is_compressed(input->bytes)) {
        struct input compressed = *input;
        *input = (struct input){0};
        enum profio_status status = decompress_input(&compressed, name, progress, input, error);
        input->stored_size = input_stored_size(&compressed);
        input_close(&compressed);
        if (status != PROFIO_OK)
            return status;
    }
    if (input->bytes.size > 0)
        return PROFIO_OK;
    const char *fault = input->decompression_error;
    input_close(input);
    if (fault)
        return fail_at(error, PROFIO_ERROR_DAMAGED, name, 0, "%s", fault);
    return fail(error, PROFIO_ERROR_FORMAT, name, "the file is empty");
}

static enum profio_status read_stream(struct input *input, int fd, const char *name,
                                      const struct progress *progress, struct profio_error *error)
{
    struct spool spool = spool_start(name, 0);
    enum profio_status status = PROFIO_OK;
    for (ssize_t size = -1; size != 0 && status == PROFIO_OK;) {
        uint8_t piece[PIECE];
        size = read(fd, piece, sizeof piece);
        if (size > 0)
            status = spool_write(&spool, piece, (size_t)size, error);
        else if (size < 0 && errno != EINTR)
            status = fail_errno(error, name, "cannot read");
        progress_report(progress, "receiving", spool.size, 0);
    }
    return spool_finish(&spool, status, input, error);
}

static int64_t time_in_ns(int64_t seconds, int64_t ns)
{
    return seconds > 0 ? MIN_OF(seconds, INT64_MAX / NS_PER_SECOND - 1) * NS_PER_SECOND + ns : 0;
}

static int64_t creation_time(int fd)
{
#ifdef STATX_BTIME
    struct statx file;
    if (statx(fd, "", AT_EMPTY_PATH, STATX_BTIME, &file) == 0 && file.stx_mask & STATX_BTIME)
        return time_in_ns(file.stx_btime.tv_sec, file.stx_btime.tv_nsec);
#endif
    (void)fd;
    return 0;
}

enum profio_status input_open_fd(struct input *input, int fd, const char *name,
                                 const struct progress *progress, struct profio_error *error)
{
    *input = (struct input){0};
    struct stat file;
    if (fstat(fd, &file) != 0)
        return fail_errno(error, name, "cannot read");
    if (S_ISDIR(file.st_mode)) {
        errno = EISDIR;
        return fail_errno(error, name, "cannot read");
    }
    /* Files under /proc claim to be empty, and some file systems cannot map. */
    bool mappable = S_ISREG(file.st_mode) && file.st_size > 0 && lseek(fd, 0, SEEK_CUR) == 0;
    if (mappable && input_map(input, fd, 0, (uint64_t)file.st_size)) {
        input->origin = file;
    } else {
        if (mappable && (errno == EFBIG || errno == ENOMEM))
            return fail_errno(error, name, "cannot map into memory");
        enum profio_status status = read_stream(input, fd, name, progress, error);
        if (status != PROFIO_OK)
            return status;
    }
    enum profio_status status = input_expand(input, name, progress, error);
    if (status == PROFIO_OK && S_ISREG(file.st_mode)) {
        input->written_ns = time_in_ns(file.st_mtim.tv_sec, file.st_mtim.tv_nsec);
        input->created_ns = creation_time(fd);
    }
    return status;
}

enum profio_status input_open(struct input *input, const char *path,
                              const struct progress *progress, struct profio_error *error)
{
    *input = (struct input){0};
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return fail_errno(error, path, "cannot open");
    enum profio_status status = input_open_fd(input, fd, path, progress, error);
    close(fd);
    return status;
}

bool input_is_plain_file(const char *path)
{
    struct stat file;
    return stat(path, &file) == 0 && S_ISREG(file.st_mode) && file.st_size > 0;
}

bool file_was_written(const struct stat *before, const struct stat *now)
{
    return before->st_size != now->st_size || before->st_mtim.tv_sec != now->st_mtim.tv_sec ||
           before->st_mtim.tv_nsec != now->st_mtim.tv_nsec;
}

bool input_has_changed(const struct input *input, const char *path)
{
    struct stat now;
    return input->origin.st_size > 0 && stat(path, &now) == 0 &&
           now.st_dev == input->origin.st_dev && now.st_ino == input->origin.st_ino &&
           file_was_written(&input->origin, &now);
}

enum profio_status input_open_buffer(struct input *input, struct bytes bytes, const char *name,
                                     const struct progress *progress, struct profio_error *error)
{
    *input = (struct input){.bytes = bytes};
    return input_expand(input, name, progress, error);
}

void input_release(const struct input *input, size_t start, size_t end)
{
    if (input->mapped && start < input->bytes.size)
        pages_release(input->mapped, input->bytes.size, start, MIN_OF(end, input->bytes.size));
}

void input_release_part(const struct input *input, struct bytes part)
{
    uintptr_t offset = (uintptr_t)part.data - (uintptr_t)input->mapped;
    if (input->mapped && offset < input->bytes.size && part.size <= input->bytes.size - offset)
        pages_release_inside((char *)input->mapped + offset, part.size);
}

void *input_make_writable(struct input *input)
{
    if (!input->mapped)
        return input->allocated;
    return mprotect(input->mapped, input->bytes.size, PROT_READ | PROT_WRITE) == 0 ? input->mapped
                                                                                   : NULL;
}

void input_close(struct input *input)
{
    if (input->mapped)
        munmap(input->mapped, input->bytes.size);
    free(input->allocated);
    *input = (struct input){0};
}
