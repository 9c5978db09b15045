#include "symbols/finder.h"

#include <dirent.h>
#include <errno.h>
#include <string.h>
#include <sys/stat.h>

#include "base/error.h"
#include "base/options.h"
#include "base/text.h"
#include "symbols/sysroot.h"

static enum profio_status check_folder(const char *path, struct profio_error *error)
{
    struct stat file;
    if (stat(path, &file) == 0) {
        if (S_ISDIR(file.st_mode))
            return PROFIO_OK;
        errno = ENOTDIR;
    }
    return fail_errno(error, path, "cannot search");
}

static enum profio_status open_kernel(struct finder *finder, const char *argument,
                                      struct profio_error *error)
{
    enum profio_status status = image_open_pinned(argument, "kernel", &finder->kernel, error);
    if (status != PROFIO_OK)
        return status;
    const char *path = finder->kernel->path, *slash = strrchr(path, '/');
    finder->kernel_folder =
        slash ? arena_copy_text(&finder->arena, path, (size_t)(slash - path)) : ".";
    return finder->kernel_folder ? PROFIO_OK : fail_memory(error);
}

static enum profio_status open_named(struct finder *finder, const char *pair,
                                     struct profio_error *error)
{
    const char *file = text_pair_value(pair);
    const char *name = arena_copy_text(&finder->arena, pair, (size_t)(file - 1 - pair));
    if (!name || !vector_push(&finder->named, (struct named_image){.name = name}))
        return fail_memory(error);
    return image_open_pinned(file, NULL, &finder->named.items[finder->named.count - 1].image,
                             error);
}

enum profio_status finder_open(struct finder *finder, const struct profio_profile_options *options,
                               struct profio_error *error)
{
    finder->sysroot = options->sysroot;
    finder->module_dirs = arena_copy_list(&finder->arena, options->module_dirs);
    if (!finder->module_dirs || !text_keep(&finder->arena, &finder->sysroot))
        return fail_memory(error);
    enum profio_status status = options_check_pairs(options->images, "image", "NAME=FILE", error);
    if (status == PROFIO_OK && options->sysroot)
        status = check_folder(options->sysroot, error);
    for (const char **folder = finder->module_dirs; status == PROFIO_OK && *folder; folder++)
        status = check_folder(*folder, error);
    if (status == PROFIO_OK && options->kernel)
        status = open_kernel(finder, options->kernel, error);
    for (const char *const *pair = options->images; status == PROFIO_OK && pair && *pair; pair++)
        status = open_named(finder, *pair, error);
    return status == PROFIO_OK ? image_set_open(&finder->unmapped, options->elf_files, error)
                               : status;
}

/* A whole path beats a base name. */
static struct image *find_named(struct finder *finder, const char *path)
{
    const char *names[] = {path, text_base_name(path)};
    for (size_t pass = 0; pass < COUNT_OF(names); pass++) {
        for (size_t i = 0; i < finder->named.count; i++) {
            struct named_image *named = &finder->named.items[i];
            if (strcmp(named->name, names[pass]) == 0) {
                named->used = true;
                return named->image;
            }
        }
    }
    return NULL;
}

static struct image *find_unmapped(const struct finder *finder, const char *path)
{
    for (size_t i = 0; i < finder->unmapped.list.count; i++) {
        struct image *image = finder->unmapped.list.items[i].image;
        if (strcmp(text_base_name(image->path), text_base_name(path)) == 0)
            return image;
    }
    return NULL;
}

struct folder_queue {
    VECTOR(const char *) paths;
};

/* Of two files with one name, the first listed wins: the shallower one. */
static bool list_entry(struct finder *finder, struct folder_queue *queue, const char *folder,
                       const char *name)
{
    const char *path = arena_format(&finder->arena, "%s/%s", folder, name);
    struct stat file;
    if (!path)
        return false;
    if (lstat(path, &file) == 0 && S_ISDIR(file.st_mode))
        return vector_push(&queue->paths, path);
    if (stat(path, &file) != 0 || !S_ISREG(file.st_mode))
        return true;
    const char **known = table_get(&finder->modules, name, strlen(name), sizeof *known, NULL);
    if (known && !*known)
        *known = path;
    return known != NULL;
}

static bool list_tree(struct finder *finder, const char *top)
{
    struct folder_queue queue = {0};
    bool ok = vector_push(&queue.paths, top);
    for (size_t next = 0; ok && next < queue.paths.count; next++) {
        const char *folder = queue.paths.items[next];
        struct dirent **entries;
        int count = scandir(folder, &entries, NULL, alphasort);
        for (int i = 0; i < count; i++) {
            if (ok && entries[i]->d_name[0] != '.')
                ok = list_entry(finder, &queue, folder, entries[i]->d_name);
            free(entries[i]);
        }
        if (count >= 0)
            free(entries);
    }
    free(queue.paths.items);
    return ok;
}

/* One look for a file. It ends with the first file that is there, usable or not. */
struct search {
    struct finder *finder;
    struct found_image *found;
    bool ended, failed;
};

static void open_found(struct search *search, const char *file)
{
    struct finder *finder = search->finder;
    struct profio_error error;
    struct image *image;
    search->ended = true;
    enum profio_status status = image_open(file, &image, &error);
    if (status != PROFIO_OK) {
        search->found->fault =
            arena_copy_text(&finder->arena, error.message, strlen(error.message));
        search->failed = status == PROFIO_ERROR_MEMORY || !search->found->fault;
    } else if (vector_push(&finder->opened, image)) {
        search->found->image = image;
    } else {
        image_close(image);
        search->failed = true;
    }
}

static void note_tried(struct search *search, const char *folder, const char *glue,
                       const char *name)
{
    const char **tried = &search->found->tried;
    int length = (int)strlen(folder);
    while (length > 0 && folder[length - 1] == '/')
        length--;
    *tried = arena_format(&search->finder->arena, "%s%s%.*s%s%s", *tried ? *tried : "",
                          *tried ? ", " : "", length, folder, glue, name);
    search->failed = search->ended = !*tried;
}

static void try_sysroot(struct search *search, const char *folder, const char *name)
{
    const char *root = search->finder->sysroot;
    if (search->ended || !root)
        return;
    char file[PATH_MAX];
    const char *path = arena_format(&search->finder->arena, "%s%s", folder, name);
    if (!path)
        search->failed = search->ended = true;
    else if (sysroot_resolve(root, path, file))
        open_found(search, file);
    else
        note_tried(search, root, "", path);
}

static void try_beside_kernel(struct search *search, const char *name)
{
    const char *folder = search->finder->kernel_folder;
    if (search->ended || !folder || strchr(name, '/'))
        return;
    const char *path = arena_format(&search->finder->arena, "%s/%s", folder, name);
    struct stat file;
    if (!path)
        search->failed = search->ended = true;
    else if (stat(path, &file) == 0 && S_ISREG(file.st_mode))
        open_found(search, path);
    else
        note_tried(search, folder, "/", name);
}

static void try_module_dirs(struct search *search, const char *name)
{
    struct finder *finder = search->finder;
    for (const char **folder = finder->module_dirs; !finder->modules_listed && *folder; folder++)
        if (!list_tree(finder, *folder))
            search->failed = search->ended = true;
    finder->modules_listed = true;
    const char **path = table_find(&finder->modules, name, strlen(name));
    if (path && !search->ended)
        open_found(search, *path);
    for (const char **folder = finder->module_dirs; !search->ended && *folder; folder++)
        note_tried(search, *folder, "/**/", name);
}

static void search_folders(struct search *search, const char *path, enum image_role role)
{
    const char *name = text_base_name(path);
    bool is_bare = path[0] != '/';
    /* /boot/modules can hold another module of the same name as one of the kernel's own. */
    bool prefers_kernels_own = is_bare || text_starts_with(path, "/boot/kernel");
    if (role == ROLE_MODULE)
        try_module_dirs(search, name);
    if (role == ROLE_MODULE && prefers_kernels_own)
        try_beside_kernel(search, name);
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
        try_beside_kernel(search, name);
}

/* A file with another build id is kept, so that the user learns why it is not used. */
static void try_host(struct search *search, const char *path)
{
    struct stat file;
    if (search->finder->sysroot || path[0] != '/')
        return;
    if (stat(path, &file) == 0 && S_ISREG(file.st_mode))
        open_found(search, path);
    struct found_image *found = search->found;
    if (search->failed || (found->image && found->image->build_id))
        return;
    *found = (struct found_image){.tried = found->tried};
    note_tried(search, "", "", path);
}

bool finder_find(struct finder *finder, const char *path, const char *build_id,
                 enum image_role role, struct found_image *found)
{
    *found = (struct found_image){.image = find_named(finder, path)};
    if (!found->image && role == ROLE_KERNEL)
        found->image = finder->kernel;
    struct search search = {finder, found, found->image != NULL, false};
    search_folders(&search, path, role);
    if (!search.ended)
        found->image = find_unmapped(finder, path);
    if (!search.ended && !found->image && build_id)
        try_host(&search, path);
    return !search.failed;
}

void finder_close(struct finder *finder)
{
    image_close(finder->kernel);
    for (size_t i = 0; i < finder->named.count; i++)
        image_close(finder->named.items[i].image);
    for (size_t i = 0; i < finder->opened.count; i++)
        image_close(finder->opened.items[i]);
    free(finder->named.items);
    free(finder->opened.items);
    image_set_close(&finder->unmapped);
    table_free(&finder->modules);
    arena_free(&finder->arena);
}
