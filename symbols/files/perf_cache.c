#include "symbols/files/perf_cache.h"

#include "base/text.h"

/* A cache keeps the files of the build "abcdef" as .build-id/ab/cdef/NAME. */
static bool try_caches(struct search *search, const char *build_id, const char *name,
                       bool (*try_place)(struct search *, const char *root, const char *path))
{
    const struct symbol_context *context = search->context;
    char id[BUILD_ID_TEXT_SIZE];
    if (!build_id_for_path(id, build_id))
        return true;
    const char *entry = search_format(search, ".build-id/%.2s/%s%s", id, id + 2, name);
    bool ok = entry != NULL;
    for (const char **folder = context->debug_dirs; ok && *folder; folder++)
        ok = try_place(search, NULL,
                       search_format(search, "%.*s/%s", folder_length(*folder), *folder, entry));
    const char *root = context_allows_host(context) ? NULL : context->sysroot,
               *home = root ? "" : context->home;
    return ok && (!home || try_place(search, root,
                                     search_format(search, "%.*s/.debug/%s", folder_length(home),
                                                   home, entry)));
}

static bool try_quietly(struct search *search, const char *root, const char *path)
{
    bool was_quiet = search->is_quiet;
    search->is_quiet = true;
    bool ok = search_try(search, root, path);
    search->is_quiet = was_quiet;
    return ok;
}

/* In old versions of perf the entry is the file itself, and not a folder. */
bool perf_cache_try_image(struct search *search, const char *build_id, bool is_vdso)
{
    return try_caches(search, build_id, is_vdso ? "/vdso" : "/elf", try_quietly) &&
           try_caches(search, build_id, "", try_quietly);
}

bool perf_cache_try_debug_file(struct search *search, const char *build_id)
{
    return try_caches(search, build_id, "/debug", try_quietly);
}

bool perf_cache_try_kallsyms(struct search *search, const char *build_id,
                             bool (*try_place)(struct search *, const char *root, const char *path))
{
    return try_caches(search, build_id, "/kallsyms", try_place);
}
