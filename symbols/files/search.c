#include "symbols/files/search.h"

#include <ctype.h>
#include <string.h>

#include "base/error.h"
#include "base/text.h"
#include "symbols/files/sysroot.h"

static const char *const compressed_endings[] = {".xz", ".zst", ".gz"};

size_t uncompressed_name_length(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(compressed_endings); i++)
        if (text_ends_with(name, compressed_endings[i]))
            return strlen(name) - strlen(compressed_endings[i]);
    return strlen(name);
}

const char *search_format(struct search *search, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *text = arena_format_list(&search->context->arena, format, arguments);
    va_end(arguments);
    if (!text)
        search->failed = search->ended = true;
    return text ? text : "";
}

void search_note_tried(struct search *search, const char *place)
{
    if (!search->ended && !text_list_add(&search->found.tried, &search->context->arena, place))
        search->failed = search->ended = true;
}

static const char *join_place(struct search *search, const char *root, const char *path)
{
    return search_format(search, "%.*s%s", root ? folder_length(root) : 0, root ? root : "", path);
}

void search_note_place(struct search *search, const char *root, const char *path)
{
    search_note_tried(search, join_place(search, root, path));
}

/* The outcome of opening a file. */
struct opened {
    struct image *file;
    const char *fault;
};

static struct opened open_anew(struct search *search, const char *path)
{
    struct opened opened = {0};
    struct profio_error error;
    enum profio_status status = input_is_plain_file(path)
                                    ? image_open(search->context, path, &opened.file, &error)
                                    : fail(&error, PROFIO_ERROR_FORMAT, path, "the file is empty");
    search->failed |= status == PROFIO_ERROR_MEMORY;
    opened.fault = status == PROFIO_OK ? NULL : search_format(search, "%s", error.message);
    return opened;
}

/* Many captures may each ask for a file, and one may spell its path in many ways. */
static struct opened open_once(struct search *search, const char *path)
{
    char real[PATH_MAX];
    const char *key = realpath(path, real) ? real : path;
    bool added;
    struct opened *opened =
        table_get(&search->context->shared_files, key, strlen(key), sizeof *opened, &added);
    if (opened && added)
        *opened = open_anew(search, path);
    search->failed |= !opened;
    return opened ? *opened : (struct opened){NULL, ""};
}

static void open_file(struct search *search, const char *path)
{
    struct opened opened =
        search->is_for_debug_file ? open_anew(search, path) : open_once(search, path);
    const char *fault =
        opened.file && search->check ? search->check(search, opened.file) : opened.fault;
    search->ended |= search->failed || !fault || !search->check;
    if (!fault)
        search->found = (struct found_image){.image = opened.file, .tried = search->found.tried};
    else if (*fault && !search->found.fault)
        search->found.fault = fault;
}

/* False if no regular file is there. */
static bool open_if_present(struct search *search, const char *root, const char *path)
{
    char found[PATH_MAX];
    if (!sysroot_resolve(root, path, found))
        return false;
    open_file(search, found);
    return true;
}

void search_try(struct search *search, const char *root, const char *path)
{
    if (search->ended)
        return;
    const char *place = join_place(search, root, path);
    if (text_list_has(&search->found.tried, place))
        return;
    bool present = open_if_present(search, root, path);
    int length = (int)uncompressed_name_length(path);
    for (size_t i = 0; search->may_be_compressed && !present && i <= COUNT_OF(compressed_endings);
         i++)
        present = open_if_present(
            search, root,
            search_format(search, "%.*s%s", length, path, i > 0 ? compressed_endings[i - 1] : ""));
    if (present || !search->is_quiet)
        search_note_tried(search, place);
}

void search_try_user_dirs(struct search *search, const char *path)
{
    if (strstr(path, "/../"))
        return;
    for (const char **folder = search->context->debug_dirs; *folder; folder++)
        search_try(search, NULL,
                   search_format(search, "%.*s%s", folder_length(*folder), *folder, path));
}

void search_try_debug_dirs(struct search *search, const char *path)
{
    search_try_user_dirs(search, path);
    search_try(search, search->context->sysroot, search_format(search, "/usr/lib/debug%s", path));
}

/* In lower case; NULL unless it is safe in a path. */
static const char *build_id_for_path(struct search *search, const char *build_id)
{
    char id[2 * LONGEST_BUILD_ID + 1] = "";
    size_t length = strspn(build_id, "0123456789abcdefABCDEF");
    if (length < 4 || length >= sizeof id || build_id[length])
        return NULL;
    for (size_t i = 0; i < length; i++)
        id[i] = (char)tolower((unsigned char)build_id[i]);
    const char *text = search_format(search, "%s", id);
    return *text ? text : NULL;
}

size_t search_cache_count(const struct search *search)
{
    size_t count = 0;
    while (search->context->debug_dirs[count])
        count++;
    return count + 1;
}

struct rooted_path search_cache_place(struct search *search, size_t index, const char *build_id,
                                      const char *name)
{
    const struct symbol_context *context = search->context;
    const char *folder = context->debug_dirs[index], *root = NULL,
               *id = build_id_for_path(search, build_id);
    if (!folder && context_allows_host(context)) {
        folder = context->home ? search_format(search, "%.*s/.debug", folder_length(context->home),
                                               context->home)
                               : NULL;
    } else if (!folder) {
        folder = "/.debug";
        root = context->sysroot;
    }
    if (!folder || !id)
        return (struct rooted_path){0};
    return (struct rooted_path){root,
                                search_format(search, "%.*s/.build-id/%.2s/%s%s",
                                              folder_length(folder), folder, id, id + 2, name)};
}

void search_try_caches(struct search *search, const char *build_id, const char *name)
{
    bool was_quiet = search->is_quiet;
    search->is_quiet = true;
    for (size_t i = 0; i < search_cache_count(search); i++) {
        struct rooted_path place = search_cache_place(search, i, build_id, name);
        if (place.path)
            search_try(search, place.root, place.path);
    }
    search->is_quiet = was_quiet;
}

void search_try_build_id(struct search *search, const char *build_id)
{
    const char *id = build_id_for_path(search, build_id);
    if (!id)
        return;
    search_try_debug_dirs(search, search_format(search, "/.build-id/%.2s/%s.debug", id, id + 2));
    /* The layout of debuginfod's cache. */
    search_try_user_dirs(search, search_format(search, "/%s/debuginfo", id));
    search_try_caches(search, id, "/debug");
}
