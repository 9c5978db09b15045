#include "symbols/files/debuginfod_cache.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/text.h"

enum {
    LONGEST_ENDING = 117 /* of a source file's path, in its hashed name */
};

static bool find_folder(char folder[PATH_MAX])
{
    const char *given = getenv("DEBUGINFOD_CACHE_PATH"), *caches = getenv("XDG_CACHE_HOME"),
               *home = getenv("HOME");
    if (given && *given)
        return snprintf(folder, PATH_MAX, "%s", given) < PATH_MAX;
    home = home ? home : "/";
    if (snprintf(folder, PATH_MAX, "%s/.debuginfod_client_cache", home) < PATH_MAX &&
        access(folder, F_OK) == 0)
        return true;
    return snprintf(folder, PATH_MAX, "%s%s/debuginfod_client", caches && *caches ? caches : home,
                    caches && *caches ? "" : "/.cache") < PATH_MAX;
}

/* Up to elfutils 0.191, the name is the whole path. */
static void append_escaped(char *name, const char *path)
{
    text_append(name, PATH_MAX, "", "source");
    for (size_t i = 0; path[i] && i < NAME_MAX; i++)
        text_append(name, PATH_MAX, "", "%c%s", path[i] == '/' ? '#' : path[i],
                    path[i] == '/'   ? "#"
                    : path[i] == '#' ? "_"
                                     : "");
}

/* Later it is a hash of the path, and its ending. */
static void append_hashed(char *name, const char *path)
{
    uint32_t hash = 5381;
    size_t length = strlen(path);
    for (size_t i = 0; i < length; i++)
        hash = hash * 33 + (unsigned char)path[i];
    text_append(name, PATH_MAX, "", "source-%08" PRIx32 "-", hash);
    for (const char *c = path + length - MIN_OF(length, (size_t)LONGEST_ENDING); *c; c++) {
        bool is_kept = (*c >= '0' && *c <= '9') || ((*c | 0x20) >= 'a' && (*c | 0x20) <= 'z') ||
                       strchr(".-_", *c);
        text_append(name, PATH_MAX, "", "%c", is_kept ? *c : '#');
    }
}

/* Finds an entry that is empty, as the note of an absence is, or else one that is not. */
static bool find_entry(struct download download, bool is_empty, char path[PATH_MAX])
{
    for (int form = 0; form < 1 + (download.kind == DOWNLOAD_SOURCE) && find_folder(path); form++) {
        text_append(path, PATH_MAX, "", "/%s/", download.build_id);
        if (download.kind == DOWNLOAD_SOURCE)
            (form == 0 ? append_escaped : append_hashed)(path, download.name);
        else
            text_append(path, PATH_MAX, "", "%s",
                        download.kind == DOWNLOAD_DEBUG_FILE ? "debuginfo" : "executable");
        struct stat file;
        if (stat(path, &file) == 0 && S_ISREG(file.st_mode) && (file.st_size == 0) == is_empty)
            return true;
    }
    return false;
}

bool debuginfod_cache_find(struct download download, char path[PATH_MAX])
{
    return find_entry(download, false, path);
}

bool debuginfod_cache_holds(const struct image *file)
{
    char folder[PATH_MAX];
    return find_folder(folder) && text_starts_with(file->path, folder) &&
           file->path[strlen(folder)] == '/';
}

void debuginfod_cache_forget_absence(struct download download)
{
    char path[PATH_MAX];
    if (find_entry(download, true, path))
        unlink(path);
}

/* Older versions of perf pad an id of 8 or 16 bytes to 20. */
static bool build_id_for_server(char id[BUILD_ID_TEXT_SIZE], const char *build_id)
{
    if (!build_id_for_path(id, build_id))
        return false;
    for (size_t length = 16; length <= 32; length += 16)
        if (strlen(id) == 40 && strspn(id + length, "0") == 40 - length)
            id[length] = '\0';
    return true;
}

bool debuginfod_cache_try(struct search *search, enum download_kind kind, const char *build_id)
{
    char id[BUILD_ID_TEXT_SIZE], path[PATH_MAX];
    return search->ended || !build_id_for_server(id, build_id) ||
           !debuginfod_cache_find((struct download){kind, id, ""}, path) ||
           search_try(search, NULL, path);
}

/* The client keeps whatever a server sends. */
static bool check_download(struct symbol_context *context, struct profio_fetcher *fetcher,
                           struct download download, const char *path, struct image **file)
{
    struct profio_error error;
    enum profio_status status = image_open(context, path, false, file, &error);
    if (status == PROFIO_ERROR_MEMORY || (*file && image_is_build(*file, download.build_id)))
        return *file != NULL;
    const char *reason =
        !*file ? error.cause
               : arena_format(&context->arena, "it has the build id %s, and not %s",
                              (*file)->build_id ? (*file)->build_id : "none", download.build_id);
    *file = NULL;
    return reason && fetcher_reject(fetcher, download, path, reason);
}

bool debuginfod_cache_fill(struct symbol_context *context, struct profio_fetcher *fetcher,
                           struct download download, struct image **file)
{
    char id[BUILD_ID_TEXT_SIZE], cached[PATH_MAX];
    const char *path;
    *file = NULL;
    if (!fetcher || !build_id_for_server(id, download.build_id))
        return true;
    download.build_id = id;
    return debuginfod_cache_find(download, cached) ||
           (fetcher_download(fetcher, download, &path) &&
            (!path || check_download(context, fetcher, download, path, file)));
}
