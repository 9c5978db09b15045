#include "symbols/locate/linux.h"

#include <limits.h>
#include <string.h>

#include "symbols/files/perf_cache.h"
#include "symbols/files/sysroot.h"
#include "symbols/listing/listing.h"
#include "symbols/locate/host.h"

#define RUNNING_LISTING "/proc/kallsyms" /* stat gives it a size of 0 */

/* The parts of each path before and after the kernel's release. */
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

static bool check_host_kernel(struct search *search, struct image *file)
{
    const struct image_request *request = search->subject;
    bool is_right = request->build_id && file->build_id ? image_is_build(file, request->build_id)
                                                        : host_made_capture(request->capture);
    return !file->elf || !is_right || search_accept(search, file);
}

bool linux_try_vmlinux(struct search *search, const struct image_request *request)
{
    const char *root = search_root(search), *release = release_of(request);
    search->check = root ? NULL : check_host_kernel;
    search->subject = request;
    bool ok = true, may_be_here = root || request->build_id || host_made_capture(request->capture);
    for (size_t i = 0; ok && may_be_here && release && i < COUNT_OF(vmlinux_places); i++)
        ok = search_try(
            search, root,
            search_format(search, "%s%s%s", vmlinux_places[i][0], release, vmlinux_places[i][1]));
    search->check = NULL;
    return ok && (!root || (search_try(search, root, "/boot/vmlinux") &&
                            search_try(search, root, "/vmlinux")));
}

/* Whether this machine's running kernel can be taken for the capture's. With `-r /` the user says
 * that it can, unless the capture shows otherwise. */
static bool is_running_here(const struct symbol_context *context,
                            const struct image_request *request)
{
    if (!context_allows_host(context))
        return false;
    if (request->kernel_build_id)
        return host_runs_build(request->kernel_build_id);
    return context->sysroot ? host_may_run_linux(request->capture->release)
                            : host_made_capture(request->capture);
}

bool linux_try_vdso(const struct finder *finder, struct search *search,
                    const struct image_request *request)
{
    const struct symbol_context *context = &finder->context;
    struct bytes vdso = host_vdso();
    if (search->ended || vdso.size == 0 || strcmp(request->path, "[vdso]") != 0 ||
        !context_allows_host(context) || (!request->build_id && !is_running_here(context, request)))
        return true;
    struct image *file;
    enum profio_status status =
        image_open_copy(search->context, "this machine's vdso", vdso, &file);
    if (status == PROFIO_OK && (!request->build_id || image_is_build(file, request->build_id)))
        return search_accept(search, file);
    return status != PROFIO_ERROR_MEMORY;
}

/* A listing serves a module only if it has that module at the recorded address. */
static bool check_listing(struct search *search, struct image *listing)
{
    const struct image_request *request = search->subject;
    bool is_usable = request->role == ROLE_KERNEL ||
                     listing_find_module(listing, request->capture, request->path, request->address,
                                         request->size, NULL);
    return !is_usable || search_accept(search, listing);
}

/* Each listing is opened once, since it serves the kernel and all its modules. */
static bool try_listing(struct search *search, const char *root, const char *path)
{
    char found[PATH_MAX];
    if (!search_note_tried(search, root, path))
        return false;
    if (search->ended || !sysroot_resolve(&search->context->mounts, root, path, found) ||
        (!files_is_plain(&search->context->mounts, found) && strcmp(path, RUNNING_LISTING) != 0))
        return true;
    bool added;
    struct image **listing =
        table_get(&search->context->kernel_listings, found, strlen(found), sizeof *listing, &added);
    if (!listing ||
        (added && image_open(search->context, found, false, listing, NULL) == PROFIO_ERROR_MEMORY))
        return false;
    if (!*listing || (*listing)->elf || (*listing)->functions.hides_addresses)
        return true;
    (*listing)->functions.may_be_other_boot = true;
    return check_listing(search, *listing);
}

bool linux_try_given_listing(const struct finder *finder, struct search *search,
                             const struct image_request *request)
{
    search->subject = request;
    return finder->kernel_fault || !finder->kallsyms || check_listing(search, finder->kallsyms);
}

bool linux_try_listings(const struct finder *finder, struct search *search,
                        const struct image_request *request)
{
    const struct symbol_context *context = search->context;
    const char *root = context->sysroot, *release = release_of(request),
               *recorded = request->capture->kallsyms;
    bool ok = linux_try_given_listing(finder, search, request) &&
              (!recorded || try_listing(search, NULL, recorded)) &&
              (!request->pack.root || (try_listing(search, request->pack.root, RUNNING_LISTING) &&
                                       try_listing(search, request->pack.folder, "/kallsyms"))) &&
              perf_cache_try_kallsyms(search, request->build_id, try_listing);
    if (ok && !search->ended &&
        (!context_allows_host(context) || is_running_here(context, request)))
        ok = try_listing(search, root, RUNNING_LISTING) &&
             (!release || request->role != ROLE_KERNEL ||
              try_listing(search, root, search_format(search, "/boot/System.map-%s", release)));
    /* perf cached this when it first recorded the kernel, so it may list an older build of a
     * module. */
    return ok && (request->build_id ||
                  perf_cache_try_kallsyms(search, request->kernel_build_id, try_listing));
}
