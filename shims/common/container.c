#include "container.h"

#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <time.h>
#include <unistd.h>

enum {
    FIRST_DESCRIPTOR = 200, /* above those that the profiled program is likely to use */
    NOTE_BUILD_ID = 3,
    LONGEST_BUILD_ID = 64
};

uint64_t pfc_now_ns(void)
{
    struct timespec now = {0};
    if (clock_gettime(CLOCK_MONOTONIC, &now) != 0)
        clock_gettime(CLOCK_REALTIME, &now);
    return (uint64_t)now.tv_sec * 1000000000u + (uint64_t)now.tv_nsec;
}

/* zlib's CRC-32, four bits at a time. */
static uint32_t add_to_crc(uint32_t crc, const void *data, size_t size)
{
    static const uint32_t steps[16] = {0x00000000, 0x1db71064, 0x3b6e20c8, 0x26d930ac,
                                       0x76dc4190, 0x6b6b51f4, 0x4db26158, 0x5005713c,
                                       0xedb88320, 0xf00f9344, 0xd6d6a3e8, 0xcb61b38c,
                                       0x9b64c2b0, 0x86d3d2d4, 0xa00ae278, 0xbdbdf21c};
    const uint8_t *bytes = data;
    crc = ~crc;
    for (size_t i = 0; i < size; i++) {
        crc ^= bytes[i];
        crc = crc >> 4 ^ steps[crc & 15];
        crc = crc >> 4 ^ steps[crc & 15];
    }
    return ~crc;
}

static void store_u32(uint8_t *p, uint32_t value)
{
    for (int i = 0; i < 4; i++)
        p[i] = (uint8_t)(value >> (24 - 8 * i));
}

static void write_all(struct pfc_file *file, const void *data, size_t size)
{
    for (size_t done = 0; !file->error && done < size;) {
        ssize_t written = write(file->fd, (const char *)data + done, size - done);
        if (written > 0)
            done += (size_t)written;
        else if (written == 0 || errno != EINTR)
            file->error = written == 0 ? ENOSPC : errno;
    }
}

static void take_descriptor(struct pfc_file *file, int fd)
{
    file->fd = fd < 0 ? -1 : fcntl(fd, F_DUPFD, FIRST_DESCRIPTOR);
    if (file->fd >= 0)
        close(fd);
    else
        file->fd = fd;
    if (file->fd >= 0)
        fcntl(file->fd, F_SETFD, FD_CLOEXEC);
}

static bool is_own(const struct pfc_file *file)
{
    struct stat status;
    return fstat(file->fd, &status) == 0 && status.st_dev == file->device &&
           status.st_ino == file->inode;
}

/* A daemon closes every descriptor, and may then get this one's number for a file of its own. */
static void check_descriptor(struct pfc_file *file)
{
    if (file->fd < 0 || is_own(file))
        return;
    take_descriptor(file, open(file->path, O_WRONLY | O_APPEND));
    if (is_own(file))
        return;
    if (file->fd >= 0)
        close(file->fd);
    file->fd = -1;
    file->error = file->error ? file->error : EBADF;
}

/* Going past the limit would raise SIGXFSZ. */
static void check_limit(struct pfc_file *file, size_t size)
{
    struct rlimit limit;
    if (!file->error && file->size >= 0 && getrlimit(RLIMIT_FSIZE, &limit) == 0 &&
        limit.rlim_cur != RLIM_INFINITY && (uint64_t)file->size + size > (uint64_t)limit.rlim_cur)
        file->error = EFBIG;
}

bool pfc_open(struct pfc_file *file, const char *path, const char *format, bool big_endian)
{
    static const char header[12] = "\x89PFC\r\n\x1a\n\0\0\0\1";
    bool is_stream = strcmp(path, "-") == 0;
    struct stat status = {0};
    take_descriptor(file, is_stream ? dup(STDOUT_FILENO)
                                    : open(path, O_WRONLY | O_CREAT | O_TRUNC, 0666));
    file->error = file->fd < 0 ? errno : 0;
    if (file->error)
        return false;
    fstat(file->fd, &status);
    file->device = status.st_dev;
    file->inode = status.st_ino;
    is_stream |= !S_ISREG(status.st_mode);
    if (is_stream || !realpath(path, file->path))
        file->path[0] = '\0';
    file->size = is_stream ? -1 : (off_t)sizeof header;
    file->end_ns = 0;
    check_limit(file, 0);
    file->start_ns = pfc_now_ns();
    file->facts_size = 0;
    write_all(file, header, sizeof header);
    pfc_fact(file, "format=%s", format);
    pfc_fact(file, "byte_order=%s", big_endian ? "big" : "little");
    pfc_fact(file, "start_time=%lld", (long long)time(NULL));
    return true;
}

void pfc_fact(struct pfc_file *file, const char *format, ...)
{
    size_t room = sizeof file->facts - 1 - file->facts_size;
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(file->facts + file->facts_size, room, format, arguments);
    va_end(arguments);
    if (length > 0 && (size_t)length < room)
        file->facts_size += (size_t)length + 1;
}

void pfc_fact_of_release(struct pfc_file *file)
{
    struct utsname names;
    if (uname(&names) == 0)
        pfc_fact(file, "os_release=%s", names.release);
}

bool pfc_fact_of_build_id(struct pfc_file *file, const void *notes, size_t size)
{
    uint32_t header[3]; /* the sizes of the name and of the contents, and the type */
    for (const uint8_t *p = notes; size >= sizeof header;) {
        memcpy(header, p, sizeof header);
        uint64_t name_end = sizeof header + (((uint64_t)header[0] + 3) & ~(uint64_t)3);
        uint64_t end = name_end + (((uint64_t)header[1] + 3) & ~(uint64_t)3);
        if (end > size)
            break;
        if (header[2] == NOTE_BUILD_ID && header[0] == 4 && header[1] > 0 &&
            header[1] <= LONGEST_BUILD_ID && memcmp(p + sizeof header, "GNU", 4) == 0) {
            char hex[2 * LONGEST_BUILD_ID + 1];
            for (size_t i = 0; i < header[1]; i++)
                snprintf(hex + 2 * i, 3, "%02x", p[name_end + i]);
            pfc_fact(file, "build_id=%s", hex);
            return true;
        }
        p += end;
        size -= (size_t)end;
    }
    return false;
}

bool pfc_write(struct pfc_file *file, const char type[4], const void *data, size_t size)
{
    size_t facts_size = file->facts_size + 1;
    file->facts[file->facts_size] = '\0';
    file->facts_size = 0;
    uint8_t header[16];
    memcpy(header, type, 4);
    store_u32(header + 4, (uint32_t)(facts_size + size));
    store_u32(header + 8, add_to_crc(add_to_crc(0, file->facts, facts_size), data, size));
    store_u32(header + 12, add_to_crc(0, header, 12));

    check_descriptor(file);
    check_limit(file, sizeof header + facts_size + size);
    write_all(file, header, sizeof header);
    write_all(file, file->facts, facts_size);
    write_all(file, data, size);
    if (file->size < 0)
        return !file->error;
    if (!file->error)
        file->size += (off_t)(sizeof header + facts_size + size);
    else if (ftruncate(file->fd, file->size) != 0) /* a reader copes with the cut chunk too */
        file->size = -1;
    return !file->error;
}

bool pfc_close(struct pfc_file *file)
{
    if (file->start_ns)
        pfc_fact(
            file, "duration_ns=%llu",
            (unsigned long long)((file->end_ns ? file->end_ns : pfc_now_ns()) - file->start_ns));
    /* A pipe or a terminal cannot be synced. */
    if (pfc_write(file, "DONE", NULL, 0) && fsync(file->fd) != 0 && errno != EINVAL &&
        errno != EROFS)
        file->error = errno;
    if (close(file->fd) != 0 && !file->error)
        file->error = errno;
    return !file->error;
}
