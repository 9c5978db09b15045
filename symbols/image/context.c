#include "symbols/image/context.h"

#include <string.h>

#include "base/md5.h"

/* Drops "." and doubled slashes. Also dropping "folder/.." is wrong if the folder is a link. */
static void normalize_path(char *path, bool drops_parents)
{
    char *start = path + (path[0] == '/'), *end = start, *floor = start;
    for (const char *name = start; *(name += strspn(name, "/"));) {
        size_t length = strcspn(name, "/");
        bool is_parent = length == 2 && strncmp(name, "..", 2) == 0;
        if (drops_parents && is_parent && end > floor) {
            while (end > floor && *--end != '/')
                continue;
        } else if (length > 1 || name[0] != '.') {
            if (end > start)
                *end++ = '/';
            memmove(end, name, length);
            end += length;
            floor = is_parent ? end : floor;
        }
        name += length;
    }
    *end = '\0';
}

const struct source_file *context_source_file(struct symbol_context *context, struct image *owner,
                                              const char *const *parts, size_t count,
                                              const uint8_t *checksum)
{
    size_t size = 1 + MD5_SIZE;
    for (size_t i = 0; i < count; i++)
        size += parts[i] ? strlen(parts[i]) + 1 : 0;
    char *whole = calloc(size, 1), *end = whole;
    if (!whole)
        return NULL;
    for (size_t i = 0; i < count; i++)
        if (parts[i])
            end = stpcpy(stpcpy(end, parts[i]), i + 1 < count ? "/" : "");
    normalize_path(whole, false);
    /* The checksum is part of the key, so two versions of a file share only their identity. */
    size_t length = strlen(whole);
    if (checksum)
        memcpy(whole + length + 1, checksum, MD5_SIZE);
    struct source_file *file = table_get(
        &context->files, whole, checksum ? length + 1 + MD5_SIZE : length, sizeof *file, NULL);
    if (file && !file->identity) {
        normalize_path(whole, true);
        const char *key = table_key(file);
        struct image **first =
            table_get(&context->file_owners, whole, strlen(whole), sizeof *first, NULL);
        if (first && !*first)
            *first = owner;
        *file = (struct source_file){key, first ? table_key(first) : NULL,
                                     checksum ? (const uint8_t *)key + length + 1 : NULL};
    }
    free(whole);
    return file && file->identity ? file : NULL;
}

void context_close(struct symbol_context *context)
{
    free(context->images.items);
    mounts_free(&context->mounts);
    table_free(&context->kernel_listings);
    table_free(&context->shared_files);
    table_free(&context->demangled);
    table_free(&context->files);
    table_free(&context->file_owners);
    warnings_free(&context->warnings);
    arena_free(&context->arena);
}
