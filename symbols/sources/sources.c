#include "symbols/sources/sources.h"

#include <stdio.h>
#include <string.h>

#include "base/bounds.h"
#include "base/input.h"
#include "base/text.h"
#include "symbols/files/debug_file.h"
#include "symbols/files/debuginfod_cache.h"
#include "symbols/files/sysroot.h"
#include "symbols/sources/source_names.h"

/* The search for one file. It goes on past those that are refused, and remembers the first. The
 * functions that take a search return false when memory runs out. */
struct source_search {
    const struct symbol_context *context;
    struct source_places places;
    struct arena *arena;
    const struct source_file *file;
    struct source_text *text;
    bool ended;
};

/* The paths in an image that came in a pack must not lead to this host's files. */
static const char *root_of(const struct source_search *search)
{
    return search->context->sysroot ? search->context->sysroot : search->context->pack_root;
}

/* GNU as has stored the checksum with its bytes reversed. */
static bool has_checksum(struct bytes bytes, const uint8_t *checksum)
{
    uint8_t digest[MD5_SIZE], reversed[MD5_SIZE];
    md5_of(bytes, digest);
    for (size_t i = 0; i < MD5_SIZE; i++)
        reversed[i] = digest[MD5_SIZE - 1 - i];
    return memcmp(digest, checksum, MD5_SIZE) == 0 || memcmp(reversed, checksum, MD5_SIZE) == 0;
}

static bool record_result(struct source_search *search, const char *path,
                          enum source_refusal refusal)
{
    struct source_text *text = search->text;
    search->ended |= refusal == SOURCE_NOT_REFUSED;
    if (text->path && refusal != SOURCE_NOT_REFUSED)
        return true;
    text->refusal =
        refusal == SOURCE_IS_NO_SOURCE && is_script_name(path) ? SOURCE_IS_SCRIPT : refusal;
    text->path = arena_copy_text(search->arena, path, strlen(path));
    return text->path != NULL;
}

static bool take_lines(struct source_search *search, const char *path, struct bytes bytes)
{
    struct text_piece rest, line;
    enum profio_status status = lines_decode(bytes, path, search->arena, &rest, NULL);
    if (status != PROFIO_OK)
        return status != PROFIO_ERROR_MEMORY;
    bool ok = record_result(search, path, SOURCE_NOT_REFUSED);
    while (ok && lines_next(&rest, &line))
        ok = vector_push(&search->text->lines, line);
    return ok;
}

/* Works on a copy, since an editor may be saving the file. A file with the right checksum is shown
 * whatever its name is, because whoever made the image already had its text. */
static bool read_file(struct source_search *search, const char *path, bool has_source_name,
                      bool is_in_place)
{
    struct input input;
    context_note_opened(search->context, path);
    enum profio_status status = files_open(&search->context->mounts, path, NULL, &input, NULL);
    if (status != PROFIO_OK)
        return status != PROFIO_ERROR_MEMORY;
    const char *copy =
        arena_copy_text(search->arena, (const char *)input.bytes.data, input.bytes.size);
    struct bytes bytes = {(const uint8_t *)copy, input.bytes.size};
    search->text->edited_ns = is_in_place ? input.written_ns : 0;
    input_close(&input);
    if (copy && search->file->checksum && !has_checksum(bytes, search->file->checksum))
        return record_result(search, path,
                             has_source_name ? SOURCE_IS_OTHER_VERSION : SOURCE_IS_NO_SOURCE);
    return copy && take_lines(search, path, bytes);
}

static bool lies_inside(const char *real_path, const char *folder)
{
    char real_folder[PATH_MAX];
    if (!realpath(folder, real_folder))
        return false;
    size_t length = (size_t)folder_length(real_folder);
    return strncmp(real_path, real_folder, length) == 0 &&
           (real_path[length] == '/' || !real_path[length]);
}

/* `folder` is the one that the user gave, or NULL. A link is judged by its target. */
static bool try_file(struct source_search *search, const char *folder, const char *path)
{
    const struct mounts *mounts = &search->context->mounts;
    char real[PATH_MAX];
    struct stat file;
    if (search->ended || !files_is_plain(mounts, path) || !files_realpath(mounts, path, real) ||
        (folder && !lies_inside(real, folder)) || !files_stat(mounts, real, &file))
        return true;
    bool has_source_name = is_source_name(real) || (folder && is_script_name(real));
    if ((has_source_name || search->file->checksum) && file.st_size <= MAX_SOURCE_SIZE)
        return read_file(search, path, has_source_name, !folder && !root_of(search));
    return record_result(search, path, SOURCE_IS_NO_SOURCE);
}

static bool try_mapped(struct source_search *search, const char *pair, const char *path)
{
    const char *replacement = text_pair_value(pair);
    size_t length = (size_t)(replacement - 1 - pair);
    while (length > 0 && pair[length - 1] == '/')
        length--;
    /* Paths have lost their "./". */
    while (length > 0 && pair[0] == '.' && (length == 1 || pair[1] == '/')) {
        size_t step = MIN_OF(length, 2u);
        pair += step, length -= step;
    }
    bool is_relative = length == 0 && pair[0] != '/' && path[0] != '/';
    if (!is_relative && (strncmp(path, pair, length) != 0 || (path[length] != '/' && path[length])))
        return true;
    char mapped[PATH_MAX];
    return snprintf(mapped, sizeof mapped, "%.*s%s%s", folder_length(replacement), replacement,
                    is_relative ? "/" : "", path + length) >= PATH_MAX ||
           try_file(search, *replacement ? replacement : "/", mapped);
}

/* Tries ever shorter ends of the path, down to the file's bare name. */
static bool try_folders(struct source_search *search, const char *path)
{
    for (const char *end = path; end && !search->ended; end = strchr(end + 1, '/')) {
        for (const char *const *folder = search->places.folders; folder && *folder; folder++) {
            char joined[PATH_MAX];
            if (snprintf(joined, sizeof joined, "%.*s/%s", folder_length(*folder), *folder,
                         end + (*end == '/')) < PATH_MAX &&
                !try_file(search, *folder, joined))
                return false;
        }
    }
    return true;
}

static bool lies_in_given_folder(const struct source_places *places, const char *real_path)
{
    for (const char *const *folder = places->folders; folder && *folder; folder++)
        if (lies_inside(real_path, *folder))
            return true;
    for (const char *const *pair = places->maps; pair && *pair; pair++)
        if (lies_inside(real_path, text_pair_value(*pair)))
            return true;
    return false;
}

/* Whether a path enters one of the user's folders and then ends outside all of them. A path that
 * starts with ".." always counts as leaving. */
static bool leaves_given_folder(const struct source_places *places, const struct source_file *file)
{
    if (!(places->folders && *places->folders) && !(places->maps && *places->maps))
        return false;
    if (text_starts_with(file->identity, "../"))
        return true;
    bool has_entered = false, is_inside = false;
    for (size_t length = 1; file->path[length - 1]; length++) {
        char start[PATH_MAX], real[PATH_MAX];
        if (file->path[length] && file->path[length] != '/')
            continue;
        snprintf(start, sizeof start, "%.*s", (int)length, file->path);
        is_inside = realpath(start, real) && lies_in_given_folder(places, real);
        has_entered |= is_inside;
    }
    return has_entered && !is_inside;
}

static bool try_as_compiled(struct source_search *search, const char *path)
{
    char found[PATH_MAX];
    return search->ended ||
           !sysroot_resolve(&search->context->mounts, root_of(search), path, found) ||
           try_file(search, NULL, found);
}

/* A server vouches that the file is source, and of the image's build. */
static bool try_debuginfod(struct source_search *search, const struct image *owner)
{
    char id[BUILD_ID_TEXT_SIZE], cached[PATH_MAX];
    struct download download = {DOWNLOAD_SOURCE, id, search->file->path};
    if (search->ended || !owner || download.name[0] != '/' ||
        !build_id_for_path(id, owner->build_id))
        return true;
    const char *path = debuginfod_cache_find(download, cached) ? cached : NULL;
    if (!path && search->context->fetcher &&
        !fetcher_download(search->context->fetcher, download, &path))
        return false;
    struct stat file;
    return !path || stat(path, &file) != 0 || file.st_size > MAX_SOURCE_SIZE ||
           read_file(search, path, true, false);
}

/* Such an image was built elsewhere, so a file at the same path here may be another version. */
static bool has_fetched_lines(struct image *owner)
{
    const struct image *file = owner ? debug_file_with_dwarf(owner) : NULL;
    return file && debuginfod_cache_holds(file);
}

/* A path with ".." fails if the build folder is gone, so it is also tried with that resolved. */
static bool find(struct source_search *search)
{
    const struct source_file *file = search->file;
    if (!*file->identity || strnlen(file->path, PATH_MAX) == PATH_MAX)
        return true;
    bool ok = true, has_one_form = strcmp(file->path, file->identity) == 0;
    for (const char *const *pair = search->places.maps; ok && pair && *pair; pair++)
        ok = try_mapped(search, *pair, file->path) &&
             (has_one_form || try_mapped(search, *pair, file->identity));
    if (!ok || !try_folders(search, file->identity))
        return false;
    struct image *const *first =
        table_find(&search->context->file_owners, file->identity, strlen(file->identity));
    struct image *owner = first ? *first : NULL;
    if (has_fetched_lines(owner) && !try_debuginfod(search, owner))
        return false;
    if (!search->ended && (root_of(search) || !leaves_given_folder(&search->places, file)))
        ok = try_as_compiled(search, file->path) &&
             (has_one_form || try_as_compiled(search, file->identity));
    return ok && try_debuginfod(search, owner);
}

bool source_read(const struct symbol_context *context, const struct source_file *file,
                 struct source_places places, struct arena *arena, struct source_text *text)
{
    return find(&(struct source_search){context, places, arena, file, text, false});
}
