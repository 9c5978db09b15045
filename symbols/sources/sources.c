#include "symbols/sources/sources.h"

#include <stdio.h>
#include <string.h>

#include "base/bounds.h"
#include "base/input.h"
#include "base/text.h"
#include "symbols/files/sysroot.h"
#include "symbols/sources/source_names.h"

/* The search for one file. It goes on past those that are refused, and remembers the first. The
 * functions that take a search return false when memory runs out. */
struct source_search {
    struct sources *sources;
    const struct source_file *file;
    struct source_text *text;
    bool ended;
};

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
    text->refusal = refusal;
    text->path = arena_copy_text(&search->sources->files.arena, path, strlen(path));
    return text->path != NULL;
}

static bool take_lines(struct source_search *search, const char *path, struct bytes bytes)
{
    struct text_piece rest, line;
    enum profio_status status =
        lines_decode(bytes, path, &search->sources->files.arena, &rest, NULL);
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
    context_note_opened(search->sources->context, path);
    enum profio_status status = input_open(&input, path, NULL, NULL);
    if (status != PROFIO_OK)
        return status != PROFIO_ERROR_MEMORY;
    const char *copy = arena_copy_text(&search->sources->files.arena,
                                       (const char *)input.bytes.data, input.bytes.size);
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
    char real[PATH_MAX];
    struct stat file;
    if (search->ended || !input_is_plain_file(path) || !realpath(path, real) ||
        (folder && !lies_inside(real, folder)) || stat(real, &file) != 0)
        return true;
    bool has_source_name = is_source_name(real) || (folder && is_script_name(real));
    if ((has_source_name || search->file->checksum) && file.st_size <= MAX_SOURCE_SIZE)
        return read_file(search, path, has_source_name,
                         !folder && !search->sources->context->sysroot);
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
        for (const char *const *folder = search->sources->folders; folder && *folder; folder++) {
            char joined[PATH_MAX];
            if (snprintf(joined, sizeof joined, "%.*s/%s", folder_length(*folder), *folder,
                         end + (*end == '/')) < PATH_MAX &&
                !try_file(search, *folder, joined))
                return false;
        }
    }
    return true;
}

static bool lies_in_given_folder(const struct sources *sources, const char *real_path)
{
    for (const char *const *folder = sources->folders; folder && *folder; folder++)
        if (lies_inside(real_path, *folder))
            return true;
    for (const char *const *pair = sources->maps; pair && *pair; pair++)
        if (lies_inside(real_path, text_pair_value(*pair)))
            return true;
    return false;
}

/* Whether a path enters one of the user's folders and then ends outside all of them. A path that
 * starts with ".." always counts as leaving. */
static bool leaves_given_folder(const struct sources *sources, const struct source_file *file)
{
    if (!(sources->folders && *sources->folders) && !(sources->maps && *sources->maps))
        return false;
    if (text_starts_with(file->identity, "../"))
        return true;
    bool has_entered = false, is_inside = false;
    for (size_t length = 1; file->path[length - 1]; length++) {
        char start[PATH_MAX], real[PATH_MAX];
        if (file->path[length] && file->path[length] != '/')
            continue;
        snprintf(start, sizeof start, "%.*s", (int)length, file->path);
        is_inside = realpath(start, real) && lies_in_given_folder(sources, real);
        has_entered |= is_inside;
    }
    return has_entered && !is_inside;
}

static bool try_as_compiled(struct source_search *search, const char *path)
{
    char found[PATH_MAX];
    return search->ended || !sysroot_resolve(search->sources->context->sysroot, path, found) ||
           try_file(search, NULL, found);
}

/* A path with ".." fails if the build folder is gone, so it is also tried with that resolved. */
static bool find(struct source_search *search)
{
    const struct source_file *file = search->file;
    if (!*file->identity || strnlen(file->path, PATH_MAX) == PATH_MAX)
        return true;
    bool ok = true, has_one_form = strcmp(file->path, file->identity) == 0;
    for (const char *const *pair = search->sources->maps; ok && pair && *pair; pair++)
        ok = try_mapped(search, *pair, file->path) &&
             (has_one_form || try_mapped(search, *pair, file->identity));
    if (!ok || !try_folders(search, file->identity))
        return false;
    if (search->ended ||
        (!search->sources->context->sysroot && leaves_given_folder(search->sources, file)))
        return true;
    return try_as_compiled(search, file->path) &&
           (has_one_form || try_as_compiled(search, file->identity));
}

void sources_init(struct sources *sources, const struct symbol_context *context,
                  const char *const *folders, const char *const *maps)
{
    *sources = (struct sources){.context = context, .folders = folders, .maps = maps};
}

struct source_version source_version_of(const struct source_file *file)
{
    struct source_version version = {(uintptr_t)file->identity, {0}};
    if (file->checksum)
        memcpy(version.checksum, file->checksum, MD5_SIZE);
    return version;
}

const struct source_text *sources_get(struct sources *sources, const struct source_file *file)
{
    bool added;
    struct source_version version = source_version_of(file);
    struct source_text *text =
        table_get(&sources->files, &version, sizeof version, sizeof *text, &added);
    struct source_search search = {sources, file, text, false};
    return text && (!added || find(&search)) ? text : NULL;
}

void sources_free(struct sources *sources)
{
    for (size_t i = 0; i < table_count(&sources->files); i++)
        free(((struct source_text *)table_at(&sources->files, i))->lines.items);
    table_free(&sources->files);
}
