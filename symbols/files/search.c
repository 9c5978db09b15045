#include "symbols/files/search.h"

#include <ctype.h>
#include <string.h>

#include "base/error.h"
#include "base/text.h"
#include "symbols/files/sysroot.h"
#include "symbols/image/file_names.h"

/* The outcome of opening a file. */
struct opened {
    struct image *file;
    const char *fault;
};

struct search search_start(struct symbol_context *context,
                           bool (*check)(struct search *, struct image *), const void *subject)
{
    return (struct search){.context = context, .check = check, .subject = subject};
}

bool build_id_for_path(char out[BUILD_ID_TEXT_SIZE], const char *build_id)
{
    size_t length = build_id ? strspn(build_id, "0123456789abcdefABCDEF") : 0;
    if (length < 4 || length >= BUILD_ID_TEXT_SIZE || build_id[length])
        return false;
    for (size_t i = 0; i <= length; i++)
        out[i] = (char)tolower((unsigned char)build_id[i]);
    return true;
}

bool search_accept(struct search *search, struct image *file)
{
    if (!search->ended)
        search->found = (struct found_image){.image = file, .tried = search->found.tried};
    search->ended = true;
    return true;
}

bool search_refuse(struct search *search, const char *format, ...)
{
    if (search->ended || search->found.fault)
        return true;
    va_list arguments;
    va_start(arguments, format);
    search->found.fault = arena_format_list(&search->context->arena, format, arguments);
    va_end(arguments);
    return search->found.fault != NULL;
}

static const char *join_place(struct search *search, const char *root, const char *path)
{
    root = root ? root : "";
    return path ? search_format(search, "%.*s%s", folder_length(root), root, path) : NULL;
}

bool search_note_tried(struct search *search, const char *root, const char *path)
{
    const char *place = join_place(search, root, path);
    return place &&
           (search->ended || text_list_add(&search->found.tried, &search->context->arena, place));
}

static bool open_anew(struct search *search, const char *path, struct opened *opened)
{
    struct profio_error error;
    enum profio_status status =
        files_is_plain(&search->context->mounts, path)
            ? image_open(search->context, path, false, &opened->file, &error)
            : fail(&error, PROFIO_ERROR_FORMAT, path, "the file is empty");
    if (status != PROFIO_OK && status != PROFIO_ERROR_MEMORY)
        opened->fault = search_format(search, "%s", error.message);
    if (opened->file)
        opened->file->pack_root = search->pack_root;
    return opened->file || opened->fault;
}

/* Each file is opened once, since many captures may ask for it, and by many paths. */
static bool open_and_check(struct search *search, const char *path)
{
    struct opened unshared = {0}, *opened = &unshared;
    char real[PATH_MAX];
    if (!search->is_for_debug_file) {
        const char *key = files_realpath(&search->context->mounts, path, real) ? real : path;
        opened = table_get(&search->context->shared_files, key, strlen(key), sizeof *opened, NULL);
    }
    if (!opened || !(opened->file || opened->fault || open_anew(search, path, opened)))
        return false;
    if (opened->file)
        return (search->check ? search->check : search_accept)(search, opened->file);
    bool ok = search_refuse(search, "%s", opened->fault);
    search->ended = !search->check;
    return ok;
}

bool search_try(struct search *search, const char *root, const char *path)
{
    const char *place = search->ended ? path : join_place(search, root, path);
    if (!place || search->ended || text_list_has(&search->found.tried, place))
        return place != NULL;
    char found[PATH_MAX];
    bool present = sysroot_resolve(&search->context->mounts, root, path, found);
    int length = (int)uncompressed_name_length(path);
    for (size_t i = 0; search->may_be_compressed && !present && i <= COUNT_OF(compressed_endings);
         i++) {
        const char *variant =
            search_format(search, "%.*s%s", length, path, i > 0 ? compressed_endings[i - 1] : "");
        if (!variant)
            return false;
        present = sysroot_resolve(&search->context->mounts, root, variant, found);
    }
    if (present && !open_and_check(search, found))
        return false;
    return search->ended || (!present && search->is_quiet) ||
           text_list_add(&search->found.tried, &search->context->arena, place);
}

bool search_try_user_dirs(struct search *search, const char *path)
{
    bool ok = path != NULL;
    for (const char **folder = search->context->debug_dirs; ok && *folder; folder++)
        ok = strstr(path, "/../") ||
             search_try(search, NULL,
                        search_format(search, "%.*s%s", folder_length(*folder), *folder, path));
    return ok;
}

bool search_try_debug_dirs(struct search *search, const char *path)
{
    return search_try_user_dirs(search, path) &&
           search_try(search, search_root(search), search_format(search, "/usr/lib/debug%s", path));
}
