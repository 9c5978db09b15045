#include "symbols/sources.h"

#include <stdio.h>
#include <string.h>

#include "base/text.h"
#include "symbols/sysroot.h"

static bool find_mapped(const char *pair, const char *path, char found[PATH_MAX])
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
        return false;
    char mapped[PATH_MAX];
    return snprintf(mapped, sizeof mapped, "%.*s%s%s", folder_length(replacement), replacement,
                    is_relative ? "/" : "", path + length) < PATH_MAX &&
           sysroot_resolve(NULL, mapped, found);
}

/* Tries ever shorter ends of the path, down to the file's bare name. */
static bool find_in_folders(const char *const *folders, const char *path, char found[PATH_MAX])
{
    for (const char *end = path; end; end = strchr(end + 1, '/')) {
        for (const char *const *folder = folders; folder && *folder; folder++) {
            char joined[PATH_MAX];
            if (!text_starts_with(end + (*end == '/'), "../") &&
                snprintf(joined, sizeof joined, "%.*s/%s", folder_length(*folder), *folder,
                         end + (*end == '/')) < PATH_MAX &&
                sysroot_resolve(NULL, joined, found))
                return true;
        }
    }
    return false;
}

/* A build folder that is gone cannot be left through "..", so both spellings are tried. */
static bool find(const struct sources *sources, const struct source_file *file,
                 char found[PATH_MAX])
{
    if (strnlen(file->path, PATH_MAX) == PATH_MAX)
        return false;
    for (const char *const *pair = sources->maps; pair && *pair; pair++)
        if (find_mapped(*pair, file->path, found) || find_mapped(*pair, file->identity, found))
            return true;
    return *file->identity && (find_in_folders(sources->folders, file->identity, found) ||
                               sysroot_resolve(sources->context->sysroot, file->path, found) ||
                               sysroot_resolve(sources->context->sysroot, file->identity, found));
}

static bool read_lines(struct source_text *text, const char *path, struct arena *arena)
{
    struct text_piece rest, line;
    enum profio_status status = input_open(&text->input, path, NULL, NULL);
    if (status == PROFIO_OK)
        status = lines_decode(text->input.bytes, path, arena, &rest, NULL);
    if (status != PROFIO_OK)
        return status != PROFIO_ERROR_MEMORY;
    while (lines_next(&rest, &line))
        if (!vector_push(&text->lines, line))
            return false;
    text->path = arena_copy_text(arena, path, strlen(path));
    return text->path != NULL;
}

const struct source_text *sources_get(struct sources *sources, const struct source_file *file)
{
    bool added;
    char path[PATH_MAX];
    struct source_text *text =
        table_get(&sources->files, &file->identity, sizeof file->identity, sizeof *text, &added);
    if (!text || !added || !find(sources, file, path) || !input_is_plain_file(path))
        return text;
    context_note_opened(sources->context, path);
    return read_lines(text, path, &sources->files.arena) ? text : NULL;
}

void sources_free(struct sources *sources)
{
    for (size_t i = 0; i < table_count(&sources->files); i++) {
        struct source_text *text = table_at(&sources->files, i);
        input_close(&text->input);
        free(text->lines.items);
    }
    table_free(&sources->files);
}
