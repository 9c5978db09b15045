#include "symbols/locate/linux.h"

#include <limits.h>
#include <string.h>

#include "symbols/files/sysroot.h"
#include "symbols/listing/listing.h"
#include "symbols/locate/host.h"

#define RUNNING_LISTING "/proc/kallsyms" /* which claims to be empty */

/* What stands before and after the release. */
static const char *const vmlinux_places[][2] = {{"/usr/lib/debug/boot/vmlinux-", ""},
                                                {"/usr/lib/debug/lib/modules/", "/vmlinux"},
                                                {"/lib/modules/", "/build/vmlinux"},
                                                {"/boot/vmlinux-", ""}};

/* A release comes from the capture, and must not lead to another folder. */
static const char *release_of(const struct wanted *wanted)
{
    const char *release = wanted->capture->release;
    return release && release[0] != '.' && !strchr(release, '/') ? release : NULL;
}

static const char *check_host_kernel(struct search *search, const struct image *file)
{
    const struct wanted *wanted = search->subject;
    bool has_ids = wanted->build_id && file->build_id;
    return file->elf &&
                   (has_ids ? image_is_build(file, wanted->build_id) : host_made(wanted->capture))
               ? NULL
               : "";
}

void linux_try_vmlinux(struct search *search, const struct wanted *wanted)
{
    const char *root = search->context->sysroot, *release = release_of(wanted);
    search->check = root ? NULL : check_host_kernel;
    search->subject = wanted;
    bool may_be_here = root || wanted->build_id || host_made(wanted->capture);
    for (size_t i = 0; may_be_here && release && i < COUNT_OF(vmlinux_places); i++)
        search_try(
            search, root,
            search_format(search, "%s%s%s", vmlinux_places[i][0], release, vmlinux_places[i][1]));
    search->check = NULL;
    if (root) {
        search_try(search, root, "/boot/vmlinux");
        search_try(search, root, "/vmlinux");
    }
}

/* Whether this machine's running kernel may stand for the capture's. `-r /` says that it does,
 * unless the capture shows otherwise. */
static bool is_running_here(struct symbol_context *context, const struct wanted *wanted)
{
    if (!context_allows_host(context))
        return false;
    if (wanted->kernel_build_id)
        return host_runs_build(&context->arena, wanted->kernel_build_id);
    return context->sysroot ? host_may_run_linux(wanted->capture->release)
                            : host_made(wanted->capture);
}

void linux_try_vdso(struct search *search, const struct wanted *wanted)
{
    struct symbol_context *context = search->context;
    struct bytes vdso = host_vdso();
    if (search->ended || vdso.size == 0 || strcmp(wanted->path, "[vdso]") != 0 ||
        !context_allows_host(context) || (!wanted->build_id && !is_running_here(context, wanted)))
        return;
    struct image *file;
    enum profio_status status = image_open_copy(context, "this machine's vdso", vdso, &file);
    search->failed |= status == PROFIO_ERROR_MEMORY;
    if (status == PROFIO_OK && (!wanted->build_id || image_is_build(file, wanted->build_id)))
        search->found.image = file;
    search->ended = search->failed || search->found.image;
}

/* One listing serves the kernel and all its modules. */
static struct image *open_listing(struct finder *finder, struct search *search, const char *path)
{
    bool added;
    struct image **listing =
        table_get(&finder->listings, path, strlen(path), sizeof *listing, &added);
    enum profio_status status = !listing ? PROFIO_ERROR_MEMORY
                                : added  ? image_open(search->context, path, listing, NULL)
                                         : PROFIO_OK;
    if (status == PROFIO_ERROR_MEMORY) {
        search->failed = search->ended = true;
        return NULL;
    }
    if (!*listing || (*listing)->elf || (*listing)->hides_addresses)
        return NULL;
    (*listing)->is_of_any_boot = true;
    return *listing;
}

static void take_listing(struct search *search, const struct wanted *wanted, struct image *listing)
{
    bool will_do = listing && (wanted->role == ROLE_KERNEL ||
                               listing_find_module(listing, wanted->capture, wanted->path,
                                                   wanted->address, wanted->size, NULL));
    if (will_do && !search->ended) {
        search->found.image = listing;
        search->ended = true;
    }
}

static void try_listing(struct finder *finder, struct search *search, const struct wanted *wanted,
                        struct place place)
{
    char found[PATH_MAX];
    if (search->ended || !place.path)
        return;
    search_note_place(search, place.root, place.path);
    if (sysroot_resolve(place.root, place.path, found) &&
        (input_is_plain_file(found) || strcmp(place.path, RUNNING_LISTING) == 0))
        take_listing(search, wanted, open_listing(finder, search, found));
}

static void try_cached_listing(struct finder *finder, struct search *search,
                               const struct wanted *wanted, const char *build_id)
{
    for (size_t i = 0; build_id && i < search_cache_count(search); i++)
        try_listing(finder, search, wanted, search_cache_place(search, i, build_id, "/kallsyms"));
}

void linux_try_given_listing(struct finder *finder, struct search *search,
                             const struct wanted *wanted)
{
    take_listing(search, wanted, finder->kernel_fault ? NULL : finder->kallsyms);
}

void linux_try_listings(struct finder *finder, struct search *search, const struct wanted *wanted)
{
    struct symbol_context *context = search->context;
    const char *root = context->sysroot, *release = release_of(wanted);
    linux_try_given_listing(finder, search, wanted);
    try_listing(finder, search, wanted, (struct place){NULL, wanted->capture->kallsyms});
    try_cached_listing(finder, search, wanted, wanted->build_id);
    bool has_target =
        !search->ended && (!context_allows_host(context) || is_running_here(context, wanted));
    if (has_target)
        try_listing(finder, search, wanted, (struct place){root, RUNNING_LISTING});
    if (has_target && release && wanted->role == ROLE_KERNEL)
        try_listing(finder, search, wanted,
                    (struct place){root, search_format(search, "/boot/System.map-%s", release)});
    /* The kernel's copy dates from its first recording, and may list an earlier build of a module.
     */
    if (!wanted->build_id)
        try_cached_listing(finder, search, wanted, wanted->kernel_build_id);
}
