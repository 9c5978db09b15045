#include "base/files.h"

#include <dirent.h>
#include <stdio.h>
#include <unistd.h>

#include "base/error.h"
#include "base/names.h"
#include "base/text.h"

const char *mounts_add(struct mounts *mounts, struct pack *pack)
{
    for (size_t i = 0; i < mounts->list.count; i++)
        if (mounts->list.items[i].pack == pack)
            return mounts->list.items[i].path;
    const char *path = names_claim(&mounts->paths, pack->name);
    if (!path || !vector_push(&mounts->list, (struct mount){path, pack}))
        return NULL;
    pack->users++;
    return path;
}

enum profio_status mounts_unpack(struct mounts *mounts, struct input *input, const char *name,
                                 const struct progress *progress, struct mount *mount,
                                 struct profio_error *error)
{
    enum profio_status status = pack_open(input, name, progress, &mount->pack, error);
    if (status != PROFIO_OK)
        return status;
    mount->path = mounts_add(mounts, mount->pack);
    pack_release(mount->pack);
    return fail_memory_unless(mount->path, error);
}

enum profio_status mounts_open(struct mounts *mounts, const char *path, struct mount *mount,
                               struct profio_error *error)
{
    struct input input;
    enum profio_status status = files_open(mounts, path, NULL, &input, error);
    if (status != PROFIO_OK)
        return status;
    status = is_pack(input.bytes)
                 ? mounts_unpack(mounts, &input, path, NULL, mount, error)
                 : fail(error, PROFIO_ERROR_FORMAT, path,
                        "cannot search: it is neither a folder nor a tar or zip archive");
    input_close(&input);
    return status;
}

/* A pack that lies in another comes later. */
const struct mount *mounts_find(const struct mounts *mounts, const char *path)
{
    for (size_t i = mounts->list.count; i-- > 0;) {
        const struct mount *mount = &mounts->list.items[i];
        size_t length = strlen(mount->path);
        if (strncmp(path, mount->path, length) == 0 && (path[length] == '/' || !path[length]))
            return mount;
    }
    return NULL;
}

void mounts_free(struct mounts *mounts)
{
    for (size_t i = 0; i < mounts->list.count; i++)
        pack_release(mounts->list.items[i].pack);
    free(mounts->list.items);
    table_free(&mounts->paths);
}

static const struct pack_node *find_node(const struct mount *mount, const char *path,
                                         bool follows_link)
{
    const struct pack_node *node = pack_find(mount->pack, path + strlen(mount->path), follows_link);
    errno = node ? errno : ENOENT;
    return node;
}

static bool describe(const struct pack_node *node, struct stat *file)
{
    if (node)
        *file = (struct stat){.st_mode = node->kind == MEMBER_FILE     ? S_IFREG
                                         : node->kind == MEMBER_FOLDER ? S_IFDIR
                                                                       : S_IFLNK,
                              .st_size = (off_t)node->size};
    return node != NULL;
}

bool files_stat(const struct mounts *mounts, const char *path, struct stat *file)
{
    const struct mount *mount = mounts_find(mounts, path);
    return mount ? describe(find_node(mount, path, true), file) : stat(path, file) == 0;
}

bool files_lstat(const struct mounts *mounts, const char *path, struct stat *file)
{
    const struct mount *mount = mounts_find(mounts, path);
    return mount ? describe(find_node(mount, path, false), file) : lstat(path, file) == 0;
}

bool files_readlink(const struct mounts *mounts, const char *path, char target[PATH_MAX])
{
    const struct mount *mount = mounts_find(mounts, path);
    const struct pack_node *node = mount ? find_node(mount, path, false) : NULL;
    ssize_t length = !mount ? readlink(path, target, PATH_MAX)
                     : node && node->kind == MEMBER_LINK
                         ? snprintf(target, PATH_MAX, "%s", node->target)
                         : -1;
    if (length <= 0 || length >= PATH_MAX)
        return false;
    target[length] = '\0';
    return true;
}

bool files_realpath(const struct mounts *mounts, const char *path, char real[PATH_MAX])
{
    const struct mount *mount = mounts_find(mounts, path);
    if (!mount)
        return realpath(path, real) != NULL;
    const struct pack_node *node = find_node(mount, path, true);
    return node && pack_path_of(node, mount->path, real);
}

static bool list_on_disk(const char *path, struct arena *arena, struct text_list *names)
{
    DIR *folder = opendir(path);
    bool ok = folder != NULL;
    for (const struct dirent *entry; ok && (entry = readdir(folder)) != NULL;) {
        const char *name = arena_copy_text(arena, entry->d_name, strlen(entry->d_name));
        ok = name && (strcmp(name, ".") == 0 || strcmp(name, "..") == 0 ||
                      text_list_add(names, arena, name));
    }
    int number = errno;
    if (folder)
        closedir(folder);
    errno = number;
    return ok;
}

static bool list_in_pack(const struct pack_node *folder, struct arena *arena,
                         struct text_list *names)
{
    bool ok = folder != NULL;
    for (const struct pack_node *node = folder ? folder->first_child : NULL; ok && node;
         node = node->next)
        ok = node->is_shortcut || text_list_add(names, arena, node->name);
    return ok;
}

bool files_list(const struct mounts *mounts, const char *folder, struct arena *arena,
                struct text_list *names)
{
    const struct mount *mount = mounts_find(mounts, folder);
    bool ok = mount ? list_in_pack(find_node(mount, folder, true), arena, names)
                    : list_on_disk(folder, arena, names);
    if (ok)
        vector_sort(names, text_compare_items);
    return ok;
}

bool files_is_plain(const struct mounts *mounts, const char *path)
{
    struct stat file;
    return files_stat(mounts, path, &file) && S_ISREG(file.st_mode) && file.st_size > 0;
}

enum profio_status files_open(const struct mounts *mounts, const char *path,
                              const struct progress *progress, struct input *input,
                              struct profio_error *error)
{
    const struct mount *mount = mounts_find(mounts, path);
    /* A pack's own path opens the archive anew. */
    if (!mount || strcmp(path, mount->path) == 0)
        return input_open(input, path, progress, error);
    *input = (struct input){0};
    const struct pack_node *node = find_node(mount, path, true);
    errno = node ? EISDIR : ENOENT;
    return node && node->kind == MEMBER_FILE
               ? pack_read(mount->pack, node, path, progress, input, error)
               : fail_errno(error, path, "cannot open");
}
