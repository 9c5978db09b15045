#include "symbols/locate/finder.h"

#include <string.h>

#include "base/text.h"
#include "symbols/files/debug_file.h"
#include "symbols/files/debuginfod_cache.h"
#include "symbols/files/perf_cache.h"
#include "symbols/image/file_names.h"
#include "symbols/locate/host.h"
#include "symbols/locate/linux.h"
#include "symbols/placement/kallsyms.h"

static bool is_same_name(const char *a, const char *b, enum image_role role)
{
    return role == ROLE_MODULE ? is_same_module(a, b) : strcmp(a, b) == 0;
}

/* A match of the whole path wins over a match of the base name. */
struct image *finder_named(struct finder *finder, const char *path, enum image_role role)
{
    const char *names[] = {path, text_base_name(path)};
    for (size_t pass = 0; pass < COUNT_OF(names); pass++) {
        for (size_t i = 0; i < finder->named.count; i++) {
            struct chosen_file *named = &finder->named.items[i];
            if (is_same_name(named->name, names[pass], role)) {
                named->used = true;
                return named->image;
            }
        }
    }
    return NULL;
}

/* Finds a file of the -e options by its build id, or else by its base name. */
static struct image *find_unmapped(const struct finder *finder, const struct image_request *request)
{
    struct image *same_name = NULL;
    for (size_t i = 0; i < finder->unmapped.list.count; i++) {
        struct image *image = finder->unmapped.list.items[i].image;
        if (request->build_id && image_is_build(image, request->build_id))
            return image;
        if (!same_name &&
            is_same_name(text_base_name(image->path), text_base_name(request->path), request->role))
            same_name = image;
    }
    return same_name;
}

static bool try_sysroot(struct search *search, const char *folder, const char *name)
{
    const char *root = search_root(search);
    return !root || search_try(search, root, search_format(search, "%s%s", folder, name));
}

static bool try_beside_kernel(const struct finder *finder, struct search *search, const char *name)
{
    return !finder->kernel_folder || strchr(name, '/') ||
           search_try(search, NULL, search_format(search, "%s/%s", finder->kernel_folder, name));
}

static bool check_build(struct search *search, struct image *file)
{
    return !image_is_build(file, search->subject) || search_accept(search, file);
}

static bool check_unstripped(struct search *search, struct image *file)
{
    return !image_has_code(file) || !image_has_dwarf(file) || check_build(search, file);
}

/* A tree may hold both a stripped and an unstripped copy of one build of a module. */
static bool prefer_unstripped(struct search *search, struct text_list paths)
{
    const struct image *first = search->found.image;
    if (!first || !first->build_id || image_has_dwarf(first))
        return true;
    struct search other = search_start(search->context, check_unstripped, first->build_id);
    for (size_t i = 1; i < paths.count; i++)
        if (!search_try(&other, NULL, paths.items[i]))
            return false;
    search->found.image = other.found.image ? other.found.image : search->found.image;
    return true;
}

static bool try_module_dirs(struct finder *finder, struct search *search, const char *name)
{
    struct text_list paths = {0};
    bool ok = (search->ended || module_index_find(&finder->module_index, name, &paths)) &&
              (paths.count == 0 ||
               (search_try(search, NULL, paths.items[0]) && prefer_unstripped(search, paths)));
    for (const char **folder = finder->module_index.folders; ok && *folder; folder++)
        ok = search_note_tried(search, *folder, search_format(search, "/**/%s", name));
    return ok;
}

static bool try_module(struct finder *finder, struct search *search, const char *path)
{
    const char *name = text_base_name(path);
    /* /boot/modules can hold another module of the same name as one of the kernel's own. */
    bool is_bare = path[0] != '/',
         is_kernels_own = is_bare || text_starts_with(path, "/boot/kernel");
    if (path[0] == '[')
        path = name = search_format(search, "%.*s.ko", (int)strcspn(path + 1, "]"), path + 1);
    return path && try_module_dirs(finder, search, name) &&
           (!is_kernels_own || try_beside_kernel(finder, search, name)) &&
           try_sysroot(search, is_bare ? "/boot/kernel/" : "", path) &&
           (!is_bare || try_sysroot(search, "/boot/modules/", path)) &&
           (is_kernels_own || try_beside_kernel(finder, search, name));
}

static bool try_folders(struct finder *finder, struct search *search, const char *path,
                        enum image_role role)
{
    if (role == ROLE_MODULE)
        return try_module(finder, search, path);
    if (path[0] == '/')
        return try_sysroot(search, "", path);
    return path[0] == '[' || role != ROLE_KERNEL ||
           (try_sysroot(search, "/boot/kernel/", path) &&
            try_sysroot(search, "/boot/", "vmlinux") && try_sysroot(search, "/", "vmlinux"));
}

/* Tries the tree in the capture's own pack, and then the files beside the capture. */
static bool try_pack(struct finder *finder, struct search *search,
                     const struct image_request *request, bool is_linux)
{
    if (search->ended || !request->pack.root)
        return true;
    search->pack_root = request->pack.root;
    bool ok = try_folders(finder, search, request->path, request->role) &&
              (!is_linux || request->role != ROLE_KERNEL || linux_try_vmlinux(search, request));
    search->is_quiet = true;
    ok = ok && search_try(search, request->pack.folder,
                          search_format(search, "/%s", text_base_name(request->path)));
    search->is_quiet = false;
    search->pack_root = NULL;
    if (search->found.image)
        finder->context.pack_root = request->pack.root;
    return ok;
}

/* Tries the recorded path on this host. A file that is another build, or has changed, is still
 * returned, so that the user learns why it is not used. */
static bool try_host(struct search *search, const struct image_request *request)
{
    bool is_same_host = host_made_capture(request->capture);
    if (search->ended || search->context->sysroot || request->path[0] != '/' ||
        (!request->build_id && !is_same_host))
        return true;
    if (!search_try(search, NULL, request->path))
        return false;
    const struct image *file = search->found.image;
    bool is_usable =
        request->build_id ? file && (file->build_id || is_same_host) : file || search->found.fault;
    if (!is_usable) {
        search->found = (struct found_image){.tried = search->found.tried};
        search->ended = false;
    } else if (file && request->build_id && !file->build_id) {
        search->found.change = "has no build id, and the file that ran had one";
    } else if (file && is_same_host && request->is_generated) {
        host_check_jit_map(request, &search->found);
    } else if (file && is_same_host && !image_is_other_build(file, request->build_id)) {
        host_check_file(request, &search->found);
    }
    return true;
}

/* Unless the search has found the right file, runs `step` as a further search. A file that this
 * finds replaces the earlier result. */
static bool
try_further(const struct finder *finder, struct search *search, const struct image_request *request,
            bool (*step)(const struct finder *, struct search *, const struct image_request *))
{
    struct found_image *found = &search->found;
    if (found->image && !found->change && !image_is_other_build(found->image, request->build_id))
        return true;
    struct search further = search_start(search->context, check_build, request->build_id);
    further.found.tried = found->tried;
    bool ok = step(finder, &further, request);
    found->tried = further.found.tried;
    if (further.found.image)
        *found = further.found;
    return ok;
}

/* A debug file lacks the code, but has every name. */
static bool try_build_id(const struct finder *finder, struct search *search,
                         const struct image_request *request)
{
    (void)finder;
    bool is_vdso = request->path[0] == '[' && request->role == ROLE_USER;
    return perf_cache_try_image(search, request->build_id, is_vdso) &&
           debuginfod_cache_try(search, DOWNLOAD_EXECUTABLE, request->build_id) &&
           debug_file_try_build_id(search, request->build_id);
}

bool finder_find(struct finder *finder, const struct image_request *request,
                 struct found_image *found)
{
    const char *path = request->path;
    enum image_role role = request->role;
    bool is_linux = request->capture && text_compare(request->capture->system, "Linux") == 0;
    struct search search = search_start(&finder->context, NULL, NULL);
    search.may_be_compressed = role == ROLE_MODULE;
    search.found.image = finder_named(finder, path, role);
    if (!search.found.image && role == ROLE_KERNEL)
        search.found = finder->kernel_fault ? (struct found_image){.fault = finder->kernel_fault}
                                            : (struct found_image){.image = finder->kernel};
    if (!search.found.image && request->prefers_given)
        search.found.image = find_unmapped(finder, request);
    bool is_given = search.ended = search.found.image || search.found.fault;
    bool ok = try_folders(finder, &search, path, role);
    if (!search.ended)
        is_given = search.ended = (search.found.image = find_unmapped(finder, request)) != NULL;
    ok = ok && try_pack(finder, &search, request, is_linux) &&
         (!is_linux || role != ROLE_KERNEL || linux_try_vmlinux(&search, request)) &&
         try_host(&search, request);
    bool has_wrong_id = search.found.change && search.found.image && search.found.image->build_id;
    if (ok && !is_given && request->build_id && !has_wrong_id)
        ok = try_further(finder, &search, request, try_build_id);
    if (ok && !is_given && is_linux)
        ok = try_further(finder, &search, request,
                         role == ROLE_USER ? linux_try_vdso : linux_try_listings);
    *found = search.found;
    struct debug_search *debug = found->image ? found->image->debug : NULL;
    if (ok && debug && !debug->target_path && path[0] == '/')
        ok = (debug->target_path = search_format(&search, "%s", path)) != NULL;
    return ok;
}

bool finder_find_listing(struct finder *finder, const struct image_request *request, bool seeks,
                         struct image **listing)
{
    struct search search = search_start(&finder->context, NULL, NULL);
    bool ok = (seeks ? linux_try_listings : linux_try_given_listing)(finder, &search, request);
    *listing = search.found.image;
    return ok;
}

/* The listing's interned name of a module, or NULL if it has no such module. */
static const char *listed_module(const struct finder *finder, const char *name, size_t length)
{
    const void *entry =
        finder->kallsyms ? table_find(&finder->kallsyms->functions.modules, name, length) : NULL;
    return entry ? table_key(entry) : NULL;
}

struct module *finder_module(struct finder *finder, const char *name, size_t length)
{
    bool added;
    struct module *module = table_get(&finder->modules, name, length, sizeof *module, &added);
    if (!module || !added)
        return module;
    const char *file = arena_format(&finder->context.arena, "%.*s.ko", (int)length, name);
    if (!file || !finder_find(finder, &(struct image_request){.path = file, .role = ROLE_MODULE},
                              &module->found))
        return NULL;
    const char *listed = listed_module(finder, name, length);
    if (module->found.image && listed &&
        !kallsyms_place_module(finder->kallsyms, listed, module->found.image, &module->ranges,
                               &module->found.fault))
        return NULL;
    if (!module->found.fault)
        return module;
    const char *code = module->found.image ? "mismatched-image" : "damaged-image";
    module->found.image = NULL;
    bool ok =
        warnings_add(&finder->context.warnings, code, SEVERE, NULL,
                     "%s; the module %.*s gets no lines", module->found.fault, (int)length, name);
    return ok ? module : NULL;
}

bool finder_find_in_modules(struct finder *finder, uint64_t address, struct image_address *where)
{
    struct image *listing = finder->kernel_fault ? NULL : finder->kallsyms;
    const struct function *function = listing ? functions_find(&listing->functions, address) : NULL;
    if (!function || !function->module)
        return true;
    const struct module *module = finder_module(finder, function->module, strlen(function->module));
    if (!module)
        return false;
    *where = (struct image_address){module->found.image, 0};
    if (!where->image ||
        !image_ranges_find(where->image, &module->ranges, address, &where->address))
        *where = (struct image_address){listing, address};
    return true;
}
