/* Makes archives into folders to search. */
#include "base/error.h"
#include "base/options.h"
#include "base/text.h"
#include "symbols/locate/finder.h"

enum {
    MOST_INNER_ARCHIVES = 8
};

static bool warn_of_damage(struct symbol_context *context, const struct pack *pack)
{
    return !pack->fault || warnings_add(&context->warnings, "damaged-image", SEVERE, NULL,
                                        "%s: offset %zu: part of the archive is lost: %s",
                                        pack->name, pack->fault_offset, pack->fault);
}

enum profio_status finder_open_folder(struct finder *finder, const char **path,
                                      struct profio_error *error)
{
    struct symbol_context *context = &finder->context;
    if (!input_is_plain_file(*path))
        return options_check_folders((const char *[]){*path, NULL}, error);
    context_note_opened(context, *path);
    struct mount mount;
    enum profio_status status = mounts_open(&context->mounts, *path, &mount, error);
    if (status != PROFIO_OK)
        return status;
    *path = mount.path;
    return fail_memory_unless(warn_of_damage(context, mount.pack), error);
}

/* These return false when memory runs out. */

static bool add_if_cache(struct symbol_context *context, struct mount mount)
{
    if (!pack_find(mount.pack, ".build-id", true))
        return true;
    size_t count = 0;
    while (context->debug_dirs[count])
        count++;
    const char **folders = arena_alloc(&context->arena, (count + 2) * sizeof *folders);
    if (!folders)
        return false;
    memcpy(folders, context->debug_dirs, count * sizeof *folders);
    folders[count] = mount.path;
    context->debug_dirs = folders;
    return true;
}

/* `perf archive` makes a .tar.bz2, which its --all packs again with the capture. */
static bool add_inner_caches(struct symbol_context *context, struct mount outer)
{
    for (size_t i = 0, count = 0; i < outer.pack->files.count && count < MOST_INNER_ARCHIVES; i++) {
        const struct pack_node *file = outer.pack->files.items[i];
        char path[PATH_MAX];
        if (!text_ends_with(file->name, ".tar.bz2") || !pack_path_of(file, outer.path, path))
            continue;
        count++;
        struct mount inner;
        struct profio_error error;
        enum profio_status status = mounts_open(&context->mounts, path, &inner, &error);
        bool ok =
            status == PROFIO_OK
                ? warn_of_damage(context, inner.pack) && add_if_cache(context, inner)
                : status != PROFIO_ERROR_MEMORY && warnings_add(&context->warnings, "damaged-image",
                                                                SEVERE, NULL, "%s", error.message);
        if (!ok)
            return false;
    }
    return true;
}

bool finder_add_pack(struct finder *finder, struct pack *pack, const char *capture_path,
                     struct capture_pack *result)
{
    struct symbol_context *context = &finder->context;
    size_t earlier = context->mounts.list.count;
    struct mount mount = {mounts_add(&context->mounts, pack), pack};
    if (!mount.path || (context->mounts.list.count > earlier &&
                        !(add_if_cache(context, mount) && add_inner_caches(context, mount))))
        return false;
    const char *inside = capture_path + strlen(pack->name);
    const char *folder = arena_format(&context->arena, "%s%.*s", mount.path,
                                      (int)(text_base_name(inside) - inside - 1), inside);
    const char *root = folder ? arena_format(&context->arena, "%s/root", folder) : NULL;
    char real[PATH_MAX];
    struct stat file;
    if (!root)
        return false;
    bool has_root = files_stat(&context->mounts, root, &file) && S_ISDIR(file.st_mode) &&
                    files_realpath(&context->mounts, root, real);
    *result = (struct capture_pack){
        has_root ? arena_copy_text(&context->arena, real, strlen(real)) : mount.path, folder};
    return result->root != NULL;
}
