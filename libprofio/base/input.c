#include "base/input.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#define ZLIB_CONST
#include <zlib.h>

#include "base/error.h"
#include "base/spool.h"

enum {
    PIECE = 1 << 16,
    GZIP_WINDOW_BITS = 15 + 16
};

static bool starts_with(struct bytes bytes, const char *magic)
{
    return bytes.size >= strlen(magic) && memcmp(bytes.data, magic, strlen(magic)) == 0;
}

static bool is_gzip(struct bytes bytes)
{
    return starts_with(bytes, "\x1f\x8b\x08");
}

const char *input_packing_hint(struct bytes bytes)
{
    if (starts_with(bytes, "\xfd\x37zXZ"))
        return "it is packed with xz; unpack it, or pipe it through xzcat";
    if (starts_with(bytes, "\x28\xb5\x2f\xfd"))
        return "it is packed with zstd; unpack it, or pipe it through zstdcat";
    if (starts_with(bytes, "BZh"))
        return "it is packed with bzip2; unpack it, or pipe it through bzcat";
    if (starts_with(bytes, "PK\x03\x04"))
        return "it is a zip archive; unpack it first";
    return NULL;
}

/* Unpacks one gzip member from the front of `packed`. `fault` says why it stopped early. */
static enum profio_status inflate_member(struct bytes *packed, struct spool *spool,
                                         const char **fault, struct profio_error *error)
{
    z_stream stream = {.next_in = packed->data};
    if (inflateInit2(&stream, GZIP_WINDOW_BITS) != Z_OK)
        return fail_memory(error);
    enum profio_status status = PROFIO_OK;
    int result = Z_OK;
    while (result == Z_OK && status == PROFIO_OK) {
        uint8_t piece[PIECE];
        stream.avail_in = (uInt)MIN_OF(packed->size, (size_t)1 << 30);
        stream.next_out = piece;
        stream.avail_out = sizeof piece;
        result = inflate(&stream, Z_NO_FLUSH);
        packed->size -= (size_t)(stream.next_in - packed->data);
        packed->data = stream.next_in;
        status = spool_write(spool, piece, sizeof piece - stream.avail_out, error);
    }
    inflateEnd(&stream);
    if (result == Z_MEM_ERROR)
        return fail_memory(error);
    if (result == Z_BUF_ERROR)
        *fault = "the gzip data is cut short";
    else if (result != Z_STREAM_END)
        *fault = "the gzip data is damaged, and what precedes this may be too";
    return status;
}

static enum profio_status gunzip(struct bytes packed, const char *name, struct input *input,
                                 struct profio_error *error)
{
    struct spool spool = {.name = name};
    enum profio_status status = PROFIO_OK;
    const char *fault = NULL;
    while (status == PROFIO_OK && !fault && is_gzip(packed))
        status = inflate_member(&packed, &spool, &fault, error);
    /* Tapes and some copy tools pad with zeros, which gzip itself accepts. */
    for (size_t i = 0; !fault && i < packed.size; i++)
        if (packed.data[i] != 0)
            fault = "something other than gzip follows the gzip data";
    status = spool_finish(&spool, status, input, error);
    if (status == PROFIO_OK) {
        input->gzip_fault = fault;
        input->gzip_skipped = packed.size;
    }
    return status;
}

static enum profio_status unpack(struct input *input, const char *name, struct profio_error *error)
{
    if (is_gzip(input->bytes)) {
        struct input packed = *input;
        *input = (struct input){0};
        enum profio_status status = gunzip(packed.bytes, name, input, error);
        input_close(&packed);
        if (status != PROFIO_OK)
            return status;
    }
    if (input->bytes.size > 0)
        return PROFIO_OK;
    const char *fault = input->gzip_fault;
    input_close(input);
    if (fault)
        return fail_at(error, PROFIO_ERROR_DAMAGED, name, 0, "%s", fault);
    return fail(error, PROFIO_ERROR_FORMAT, name, "the file is empty");
}

static enum profio_status read_stream(struct input *input, int fd, const char *name,
                                      struct profio_error *error)
{
    struct spool spool = {.name = name};
    enum profio_status status = PROFIO_OK;
    for (ssize_t size = -1; size != 0 && status == PROFIO_OK;) {
        uint8_t piece[PIECE];
        size = read(fd, piece, sizeof piece);
        if (size > 0)
            status = spool_write(&spool, piece, (size_t)size, error);
        else if (size < 0 && errno != EINTR)
            status = fail_errno(error, name, "cannot read");
    }
    return spool_finish(&spool, status, input, error);
}

enum profio_status input_open_fd(struct input *input, int fd, const char *name,
                                 struct profio_error *error)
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
    if (!mappable || !input_map(input, fd, (uint64_t)file.st_size)) {
        if (mappable && (errno == EFBIG || errno == ENOMEM))
            return fail_errno(error, name, "cannot map into memory");
        enum profio_status status = read_stream(input, fd, name, error);
        if (status != PROFIO_OK)
            return status;
    }
    return unpack(input, name, error);
}

enum profio_status input_open(struct input *input, const char *path, struct profio_error *error)
{
    *input = (struct input){0};
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return fail_errno(error, path, "cannot open");
    enum profio_status status = input_open_fd(input, fd, path, error);
    close(fd);
    return status;
}

enum profio_status input_open_buffer(struct input *input, struct bytes bytes, const char *name,
                                     struct profio_error *error)
{
    *input = (struct input){.bytes = bytes};
    return unpack(input, name, error);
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
