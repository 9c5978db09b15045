#include "symbols/host.h"

#include <string.h>
#include <sys/stat.h>
#include <sys/utsname.h>

#ifdef __linux__
#include <link.h>
#include <sys/auxv.h>
#include <sys/sysmacros.h>
#endif

#include "base/text.h"
#include "symbols/elf_file.h"

bool host_made(const struct profio_capture *capture)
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

bool host_runs_build(struct arena *arena, const char *build_id)
{
    const uint16_t one = 1;
    struct input notes;
    if (input_open(&notes, "/sys/kernel/notes", NULL) != PROFIO_OK)
        return false;
    struct bytes id = elf_build_id_in(notes.bytes, *(const uint8_t *)&one == 0, 4);
    struct image kernel = {.build_id = id.size > 0 ? build_id_text(arena, id) : NULL};
    input_close(&notes);
    return image_is_build(&kernel, build_id);
}

struct bytes host_vdso(void)
{
#ifdef __linux__
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): the kernel gives the address as a number */
    const ElfW(Ehdr) *header = (const void *)getauxval(AT_SYSINFO_EHDR);
    if (header && header->e_shoff)
        return (struct bytes){(const uint8_t *)header,
                              header->e_shoff + (size_t)header->e_shnum * header->e_shentsize};
#endif
    return (struct bytes){0};
}

/* A mapping and stat may name different devices for one file, and overlayfs may set high bits of
 * its inode. */
const char *host_file_change(const char *path, const struct profio_capture *capture,
                             uint64_t device, uint64_t inode)
{
    struct stat file;
    if (stat(path, &file) != 0)
        return NULL;
    bool is_comparable =
        inode && (!device || device == ((uint64_t)major(file.st_dev) << 32 | minor(file.st_dev)));
    if (is_comparable && (uint32_t)inode != (uint32_t)file.st_ino)
        return "is not the file that ran, which had another inode";
    int64_t written = capture->written_ns;
    int order = COMPARE(file.st_mtim.tv_sec, written / NS_PER_SECOND);
    order = order ? order : COMPARE(file.st_mtim.tv_nsec, written % NS_PER_SECOND);
    return written != PROFIO_UNKNOWN && order > 0 ? "was changed after the capture was written"
                                                  : NULL;
}
