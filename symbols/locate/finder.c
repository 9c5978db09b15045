#include "symbols/locate/finder.h"

#include <string.h>

#include "base/text.h"
#include "symbols/files/debug_file.h"
#include "symbols/files/search.h"
#include "symbols/locate/host.h"
#include "symbols/locate/linux.h"
#include "symbols/placement/kallsyms.h"

static bool is_same_name(const char *a, const char *b, enum image_role role)
{
    return role == ROLE_MODULE ? is_same_module(a, b) : strcmp(a, b) == 0;
}

/* A whole path beats a base name. */
struct image *finder_named(struct finder *finder, const char *path, enum image_role role)
{
    const char *names[] = {path, text_base_name(path)};
    for (size_t pass = 0; pass < COUNT_OF(names); pass++) {
        for (size_t i = 0; i < finder->named.count; i++) {
            struct named_image *named = &finder->named.items[i];
            if (is_same_name(named->name, names[pass], role)) {
                named->used = true;
                return named->image;
            }
        }
    }
    return NULL;
}

/* By its build id, or else by its base name. */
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

static void try_sysroot(struct search *search, const char *folder, const char *name)
{
    if (search->context->sysroot)
        search_try(search, search->context->sysroot, search_format(search, "%s%s", folder, name));
}

static void try_beside_kernel(const struct finder *finder, struct search *search, const char *name)
{
    if (finder->kernel_folder && !strchr(name, '/'))
        search_try(search, NULL, search_format(search, "%s/%s", finder->kernel_folder, name));
}

static const char *check_build(struct search *search, const struct image *file)
{
    return image_is_build(file, search->subject) ? NULL : "";
}

static const char *check_unstripped(struct search *search, const struct image *file)
{
    return image_is_build(file, search->subject) && image_has_code(file) && image_has_dwarf(file)
               ? NULL
               : "";
}

/* A tree may hold one build of a module both stripped and whole. */
static void prefer_unstripped(struct search *search, struct text_list paths)
{
    const struct image *first = search->found.image;
    if (!first || !first->build_id || image_has_dwarf(first))
        return;
    struct search other = {
        .context = search->context, .check = check_unstripped, .subject = first->build_id};
    for (size_t i = 1; i < paths.count; i++)
        search_try(&other, NULL, paths.items[i]);
    search->failed |= other.failed;
    search->found.image = other.found.image ? other.found.image : search->found.image;
}

static void try_module_dirs(struct finder *finder, struct search *search, const char *name)
{
    struct text_list paths = {0};
    if (!search->ended && !module_index_find(&finder->module_index, name, &paths))
        search->failed = search->ended = true;
    if (paths.count > 0) {
        search_try(search, NULL, paths.items[0]);
        prefer_unstripped(search, paths);
    }
    for (const char **folder = finder->module_index.folders; *folder; folder++)
        search_note_tried(
            search, search_format(search, "%.*s/**/%s", folder_length(*folder), *folder, name));
}

static void search_folders(struct finder *finder, struct search *search, const char *path,
                           enum image_role role)
{
    const char *name = text_base_name(path);
    bool is_bare = path[0] != '/';
    if (path[0] == '[' && role != ROLE_MODULE)
        return;
    if (path[0] == '[')
        path = name = search_format(search, "%.*s.ko", (int)strcspn(path + 1, "]"), path + 1);
    /* /boot/modules can hold another module of the same name as one of the kernel's own. */
    bool prefers_kernels_own = is_bare || text_starts_with(path, "/boot/kernel");
    if (role == ROLE_MODULE)
        try_module_dirs(finder, search, name);
    if (role == ROLE_MODULE && prefers_kernels_own)
        try_beside_kernel(finder, search, name);
    if (!is_bare)
        try_sysroot(search, "", path);
    if (is_bare && role != ROLE_USER)
        try_sysroot(search, "/boot/kernel/", path);
    if (is_bare && role == ROLE_KERNEL) {
        try_sysroot(search, "/boot/", "vmlinux");
        try_sysroot(search, "/", "vmlinux");
    }
    if (is_bare && role == ROLE_MODULE)
        try_sysroot(search, "/boot/modules/", path);
    if (role == ROLE_MODULE && !prefers_kernels_own)
        try_beside_kernel(finder, search, name);
}

/* A file that is another build, or has changed, is kept, so that the user learns why it is not
 * used. */
static void try_host(struct search *search, const struct image_request *request)
{
    bool is_same_host = host_made_capture(request->capture);
    if (search->ended || search->context->sysroot || request->path[0] != '/' ||
        (!request->build_id && !is_same_host))
        return;
    search_try(search, NULL, request->path);
    const struct image *file = search->found.image;
    bool is_usable =
        request->build_id ? file && (file->build_id || is_same_host) : file || search->found.fault;
    if (!is_usable) {
        search->found = (struct found_image){.tried = search->found.tried};
        search->ended = search->failed;
    } else if (file && request->build_id && !file->build_id) {
        search->found.change = "has no build id, and the file that ran had one";
    } else if (file && is_same_host && request->is_generated) {
        host_check_jit_map(request, &search->found);
    } else if (file && is_same_host && !image_is_other_build(file, request->build_id)) {
        host_check_file(request, &search->found);
    }
}

/* Starts a further search, unless the first has the right file. */
static struct search search_on(const struct search *search, const struct image_request *request)
{
    const struct found_image *found = &search->found;
    return (struct search){.context = search->context,
                           .found.tried = found->tried,
                           .ended = search->failed ||
                                    (found->image && !found->change &&
                                     !image_is_other_build(found->image, request->build_id))};
}

static void take_result(struct search *search, const struct search *further)
{
    search->failed |= further->failed;
    search->found.tried = further->found.tried;
    if (further->found.image)
        search->found = further->found;
}

/* A debug file lacks the code, but has every name. */
static void try_build_id(struct search *search, const struct image_request *request)
{
    struct search by_id = search_on(search, request);
    by_id.check = check_build;
    by_id.subject = request->build_id;
    search_try_caches(&by_id, request->build_id,
                      request->path[0] == '[' && request->role == ROLE_USER ? "/vdso" : "/elf");
    search_try_caches(&by_id, request->build_id, "");
    search_try_build_id(&by_id, request->build_id);
    take_result(search, &by_id);
}

static void try_running_linux(struct finder *finder, struct search *search,
                              const struct image_request *request)
{
    struct search further = search_on(search, request);
    if (request->role == ROLE_USER)
        linux_try_vdso(&further, request);
    else
        linux_try_listings(finder, &further, request);
    take_result(search, &further);
}

bool finder_find(struct finder *finder, const struct image_request *request,
                 struct found_image *found)
{
    const char *path = request->path;
    enum image_role role = request->role;
    bool is_linux = request->capture && text_compare(request->capture->system, "Linux") == 0;
    struct search search = {.context = &finder->context, .may_be_compressed = role == ROLE_MODULE};
    search.found.image = finder_named(finder, path, role);
    if (!search.found.image && role == ROLE_KERNEL)
        search.found = finder->kernel_fault ? (struct found_image){.fault = finder->kernel_fault}
                                            : (struct found_image){.image = finder->kernel};
    bool is_given = search.ended = search.found.image || search.found.fault;
    search_folders(finder, &search, path, role);
    if (!search.ended)
        is_given = search.ended = (search.found.image = find_unmapped(finder, request)) != NULL;
    if (is_linux && role == ROLE_KERNEL)
        linux_try_vmlinux(&search, request);
    try_host(&search, request);
    bool has_wrong_id = search.found.change && search.found.image->build_id;
    if (!is_given && request->build_id && !has_wrong_id)
        try_build_id(&search, request);
    if (!is_given && is_linux)
        try_running_linux(finder, &search, request);
    *found = search.found;
    if (found->image && !found->image->target_path && path[0] == '/')
        found->image->target_path = search_format(&search, "%s", path);
    return !search.failed;
}

bool finder_find_listing(struct finder *finder, const struct image_request *request, bool seeks,
                         struct image **listing)
{
    struct search search = {.context = &finder->context};
    if (seeks)
        linux_try_listings(finder, &search, request);
    else
        linux_try_given_listing(finder, &search, request);
    *listing = search.found.image;
    return !search.failed;
}

/* The listing's own pointer for a module's name, or NULL if it has no such module. */
static const char *listed_module(const struct finder *finder, const char *name, size_t length)
{
    const void *entry =
        finder->kallsyms ? table_find(&finder->kallsyms->modules, name, length) : NULL;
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
    if (module->found.fault) {
        warnings_add(&finder->context.warnings,
                     module->found.image ? "mismatched-image" : "damaged-image", SEVERE, NULL,
                     "%s; the module %.*s gets no lines", module->found.fault, (int)length, name);
        module->found.image = NULL;
    }
    return module;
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
