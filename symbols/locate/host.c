#include "symbols/locate/host.h"

#include <string.h>
#include <sys/stat.h>
#include <sys/utsname.h>

#ifdef __linux__
#include <fcntl.h>
#include <linux/fs.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/sysmacros.h>
#include <unistd.h>
#endif

#include "base/text.h"
#include "symbols/elf/elf_file.h"

bool host_made_capture(const struct profio_capture *capture)
{
    struct utsname host;
    return capture && uname(&host) == 0 && text_compare(capture->host, host.nodename) == 0 &&
           text_compare(capture->release, host.release) == 0;
}

bool host_may_run_linux(const char *release)
{
    struct utsname host;
    return uname(&host) == 0 && strcmp(host.sysname, "Linux") == 0 &&
           (!release || strcmp(release, host.release) == 0);
}

bool host_runs_build(const char *build_id)
{
    const uint16_t one = 1;
    struct input notes;
    if (input_open(&notes, "/sys/kernel/notes", NULL, NULL) != PROFIO_OK)
        return false;
    struct bytes id = elf_build_id_in(notes.bytes, *(const uint8_t *)&one == 0, 4);
    char running[BUILD_ID_TEXT_SIZE] = "";
    text_from_bytes(running, id.data, id.size);
    input_close(&notes);
    return id.size > 0 && !build_ids_differ(running, build_id);
}

static bool has_inode(const struct stat *file, const struct image_request *request)
{
    return request->inode != 0 && (uint32_t)request->inode == (uint32_t)file->st_ino;
}

/* Compares inodes but not devices, since a mapping and stat may give different devices for one
 * file. overlayfs may set an inode's high bits. If the disk is gone, inodes prove nothing. */
static bool is_other_file(const char *path, const struct stat *file,
                          const struct image_request *request)
{
#ifdef __linux__
    unsigned major = (unsigned)(request->device >> 32), minor = (uint32_t)request->device;
    char disk[64];
    snprintf(disk, sizeof disk, "/sys/dev/block/%u:%u", major, minor);
    if (!request->inode ||
        (major != 0 && file->st_dev != makedev(major, minor) && access(disk, F_OK) != 0))
        return false;
    if (!has_inode(file, request))
        return true;
    uint32_t generation[2] = {0}; /* it is declared as a long, and written as an int */
    int fd = request->generation ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    bool differs = fd >= 0 && ioctl(fd, FS_IOC_GETVERSION, generation) == 0 &&
                   generation[0] != (uint32_t)request->generation;
    if (fd >= 0)
        close(fd);
    return differs;
#else
    (void)path, (void)file, (void)request;
    return false;
#endif
}

static bool is_after(struct timespec time, int64_t ns)
{
    int order = COMPARE(time.tv_sec, ns / NS_PER_SECOND);
    return order ? order > 0 : time.tv_nsec > ns % NS_PER_SECOND;
}

/* perf reads a build id by path as the recording ends, so the id of a file that was replaced before
 * then is that of its successor. */
void host_check_file(const struct image_request *request, struct found_image *found)
{
    struct stat file;
    if (stat(found->image->path, &file) != 0 || (request->build_id && !request->inode))
        return;
    bool is_other = is_other_file(found->image->path, &file, request);
    struct timespec changed = is_other ? file.st_ctim : file.st_mtim;
    /* If the capture was rewritten, its time shows only that the recording had ended by then. */
    const struct profio_capture *capture = request->capture;
    bool is_original = !capture->is_rewritten && capture->written_ns != PROFIO_UNKNOWN;
    bool knows_end = is_original || capture->ended_ns != PROFIO_UNKNOWN;
    int64_t end = is_original || !knows_end ? capture->written_ns : capture->ended_ns;
    bool is_newer = end != PROFIO_UNKNOWN && !request->is_written_later &&
                    is_after(changed, MIN_OF(end, end - request->age_ns + FILE_TIME_TICK_NS));
    if (request->build_id && is_newer && knows_end && !is_after(changed, end))
        found->change =
            "was replaced during the recording, so its build id is not that of what ran";
    else if (request->build_id)
        found->is_unconfirmed = is_other || (is_newer && !is_original);
    else if (is_other)
        found->change = "is not the file that ran, which had another inode";
    else if (is_newer)
        found->change = "was changed after it ran";
    else
        found->is_same_file =
            knows_end && has_inode(&file, request) && !is_after(file.st_ctim, end);
}

/* A JIT map may be written at any later time, as Java's is, so only an older one is refused. */
void host_check_jit_map(const struct image_request *request, struct found_image *found)
{
    const struct profio_capture *capture = request->capture;
    bool was_mapped_in_capture = request->age_ns < capture->duration_ns;
    if (was_mapped_in_capture &&
        found->image->input.written_ns + NS_PER_SECOND < capture->not_before_ns)
        found->change =
            "is older than the code that ran, so an earlier process of that id wrote it";
}
