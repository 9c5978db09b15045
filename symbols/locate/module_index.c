#include "symbols/locate/module_index.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

#include "symbols/image/file_names.h"

struct folder_queue {
    VECTOR(const char *) paths;
};

static bool list_entry(struct module_index *index, struct folder_queue *queue, const char *folder,
                       const char *name)
{
    const char *path = arena_format(&index->paths.arena, "%s/%s", folder, name);
    struct stat file;
    if (!path)
        return false;
    if (files_lstat(index->mounts, path, &file) && S_ISDIR(file.st_mode))
        return vector_push(&queue->paths, path);
    if (!files_stat(index->mounts, path, &file) || !S_ISREG(file.st_mode))
        return true;
    struct module_key key = module_key_of(name);
    struct text_list *known =
        table_get(&index->paths, key.text, strlen(key.text), sizeof *known, NULL);
    return known && text_list_add(known, &index->paths.arena, path);
}

static bool list_tree(struct module_index *index, const char *top)
{
    struct folder_queue queue = {0};
    struct arena arena = {0};
    bool ok = vector_push(&queue.paths, top);
    for (size_t next = 0; ok && next < queue.paths.count; next++) {
        const char *folder = queue.paths.items[next];
        struct text_list names = {0};
        ok = files_list(index->mounts, folder, &arena, &names) || errno != ENOMEM;
        for (size_t i = 0; ok && i < names.count; i++)
            ok = names.items[i][0] == '.' || list_entry(index, &queue, folder, names.items[i]);
        arena_clear(&arena);
    }
    free(queue.paths.items);
    arena_free(&arena);
    return ok;
}

void module_index_init(struct module_index *index, const struct mounts *mounts,
                       const char **folders)
{
    *index = (struct module_index){.mounts = mounts, .folders = folders};
}

bool module_index_find(struct module_index *index, const char *name, struct text_list *paths)
{
    for (const char **folder = index->folders; !index->is_listed && *folder; folder++)
        if (!list_tree(index, *folder))
            return false;
    index->is_listed = true;
    struct module_key key = module_key_of(name);
    const struct text_list *known = table_find(&index->paths, key.text, strlen(key.text));
    *paths = known ? *known : (struct text_list){0};
    return true;
}

void module_index_free(struct module_index *index)
{
    table_free(&index->paths);
}
