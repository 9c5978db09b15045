#include "images.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

void bshim_describe_machine(struct pfc_file *file)
{
    pfc_fact(file, "address_bytes=%zu", sizeof(void *));
    pfc_fact_of_release(file);
#if defined(__mips__)
    pfc_fact(file, "architecture=mips");
#elif defined(__i386__) || defined(__x86_64__)
    pfc_fact(file, "architecture=x86");
#elif defined(__arm__) || defined(__aarch64__)
    pfc_fact(file, "architecture=arm");
#elif defined(__powerpc__)
    pfc_fact(file, "architecture=powerpc");
#endif
}

#if defined(__linux__) || defined(__FreeBSD__)

#include <link.h>

struct listing {
    struct pfc_file *file;
    struct bshim_images before, *now;
    bool only_known, has_process;
};

static int count_changes(struct dl_phdr_info *info, size_t size, void *context)
{
    struct bshim_images *images = context;
    (void)size;
#ifdef __UCLIBC__ /* which keeps no such counts */
    (void)info;
    images->loads++;
#else
    images->loads = info->dlpi_adds;
    images->unloads = info->dlpi_subs;
#endif
    return 1;
}

static uint64_t mark_of(const char *path, uint64_t bias)
{
    for (; *path; path++)
        bias = (bias ^ (uint8_t)*path) * 0x100000001b3u;
    return bias;
}

static bool is_known(const struct bshim_images *images, uint64_t mark)
{
    for (size_t i = 0; i < images->count; i++)
        if (images->marks[i] == mark)
            return true;
    return false;
}

/* The program comes first, and on Linux it has no name. The vdso has no file. */
static int save_image(struct dl_phdr_info *info, size_t size, void *context)
{
    struct listing *listing = context;
    struct pfc_file *file = listing->file;
    const char *name = info->dlpi_name ? info->dlpi_name : "";
    char path[PATH_MAX];
    (void)size;
    bool is_program = !listing->has_process;
    char *program = listing->now->program;
    if (is_program && !*program && !realpath(*name ? name : "/proc/self/exe", program))
        snprintf(program, PATH_MAX, "%s", *name ? name : "program");
    if (is_program)
        name = program;
    else if (realpath(name, path))
        name = path;
    else if (!strchr(name, '/'))
        return 0;
    if (is_program) {
        listing->has_process = true;
        pfc_fact(file, "pid=%ld", (long)getpid());
        pfc_fact(file, "name=%s", strrchr(name, '/') ? strrchr(name, '/') + 1 : name);
        pfc_write(file, "PROC", NULL, 0);
    }
    uint64_t mark = mark_of(name, info->dlpi_addr);
    if (listing->only_known && !is_program && !is_known(&listing->before, mark))
        return 0;
    if (listing->now->count < PFC_COUNT_OF(listing->now->marks))
        listing->now->marks[listing->now->count++] = mark;
    pfc_fact(file, "pid=%ld", (long)getpid());
    pfc_fact(file, "path=%s", name);
    pfc_fact(file, "bias=0x%llx", (unsigned long long)info->dlpi_addr);
    for (size_t i = 0; i < info->dlpi_phnum; i++) {
        /* NOLINTNEXTLINE(performance-no-int-to-ptr): the loader gives addresses as numbers */
        const void *notes = (const void *)(info->dlpi_addr + info->dlpi_phdr[i].p_vaddr);
        if (info->dlpi_phdr[i].p_type == PT_NOTE &&
            pfc_fact_of_build_id(file, notes, info->dlpi_phdr[i].p_memsz))
            break;
    }
    pfc_write(file, "IMAG", NULL, 0);
    return 0;
}

bool bshim_save_images(struct pfc_file *file, struct bshim_images *images)
{
    struct listing listing = {.file = file, .before = *images, .now = images};
    dl_iterate_phdr(count_changes, images);
    bool is_first = images->count == 0;
    listing.only_known = !is_first && images->unloads != listing.before.unloads;
    if (!is_first && !listing.only_known && images->loads == listing.before.loads)
        return false;
    images->count = 0;
    dl_iterate_phdr(save_image, &listing);
    images->count = listing.only_known ? 0 : images->count;
    return listing.only_known;
}

#else /* one image, which the user names */

bool bshim_save_images(struct pfc_file *file, struct bshim_images *images)
{
    (void)file;
    (void)images;
    return false;
}

#endif
