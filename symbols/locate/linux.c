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
static const char *release_of(const struct image_request *request)
{
    const char *release = request->capture->release;
    return release && release[0] != '.' && !strchr(release, '/') ? release : NULL;
}

static const char *check_host_kernel(struct search *search, const struct image *file)
{
    const struct image_request *request = search->subject;
    bool has_ids = request->build_id && file->build_id;
    return file->elf && (has_ids ? image_is_build(file, request->build_id)
                                 : host_made_capture(request->capture))
               ? NULL
               : "";
}

void linux_try_vmlinux(struct search *search, const struct image_request *request)
{
    const char *root = search->context->sysroot, *release = release_of(request);
    search->check = root ? NULL : check_host_kernel;
    search->subject = request;
    bool may_be_here = root || request->build_id || host_made_capture(request->capture);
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
static bool is_running_here(struct symbol_context *context, const struct image_request *request)
{
    if (!context_allows_host(context))
        return false;
    if (request->kernel_build_id)
        return host_runs_build(&context->arena, request->kernel_build_id);
    return context->sysroot ? host_may_run_linux(request->capture->release)
                            : host_made_capture(request->capture);
}

void linux_try_vdso(struct search *search, const struct image_request *request)
{
    struct symbol_context *context = search->context;
    struct bytes vdso = host_vdso();
    if (search->ended || vdso.size == 0 || strcmp(request->path, "[vdso]") != 0 ||
        !context_allows_host(context) || (!request->build_id && !is_running_here(context, request)))
        return;
    struct image *file;
    enum profio_status status = image_open_copy(context, "this machine's vdso", vdso, &file);
    search->failed |= status == PROFIO_ERROR_MEMORY;
    if (status == PROFIO_OK && (!request->build_id || image_is_build(file, request->build_id)))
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
    (*listing)->may_be_other_boot = true;
    return *listing;
}

static void take_listing(struct search *search, const struct image_request *request,
                         struct image *listing)
{
    bool is_usable = listing && (request->role == ROLE_KERNEL ||
                                 listing_find_module(listing, request->capture, request->path,
                                                     request->address, request->size, NULL));
    if (is_usable && !search->ended) {
        search->found.image = listing;
        search->ended = true;
    }
}

static void try_listing(struct finder *finder, struct search *search,
                        const struct image_request *request, struct rooted_path place)
{
    char found[PATH_MAX];
    if (search->ended || !place.path)
        return;
    search_note_place(search, place.root, place.path);
    if (sysroot_resolve(place.root, place.path, found) &&
        (input_is_plain_file(found) || strcmp(place.path, RUNNING_LISTING) == 0))
        take_listing(search, request, open_listing(finder, search, found));
}

static void try_cached_listing(struct finder *finder, struct search *search,
                               const struct image_request *request, const char *build_id)
{
    for (size_t i = 0; build_id && i < search_cache_count(search); i++)
        try_listing(finder, search, request, search_cache_place(search, i, build_id, "/kallsyms"));
}

void linux_try_given_listing(struct finder *finder, struct search *search,
                             const struct image_request *request)
{
    take_listing(search, request, finder->kernel_fault ? NULL : finder->kallsyms);
}

void linux_try_listings(struct finder *finder, struct search *search,
                        const struct image_request *request)
{
    struct symbol_context *context = search->context;
    const char *root = context->sysroot, *release = release_of(request);
    linux_try_given_listing(finder, search, request);
    try_listing(finder, search, request, (struct rooted_path){NULL, request->capture->kallsyms});
    try_cached_listing(finder, search, request, request->build_id);
    bool has_target =
        !search->ended && (!context_allows_host(context) || is_running_here(context, request));
    if (has_target)
        try_listing(finder, search, request, (struct rooted_path){root, RUNNING_LISTING});
    if (has_target && release && request->role == ROLE_KERNEL)
        try_listing(
            finder, search, request,
            (struct rooted_path){root, search_format(search, "/boot/System.map-%s", release)});
    /* The kernel's copy dates from its first recording, and may list an earlier build of a module.
     */
    if (!request->build_id)
        try_cached_listing(finder, search, request, request->kernel_build_id);
}
