#include "formats/perf/folder.h"

#include <sys/stat.h>

#include "base/error.h"
#include "base/text.h"

#define SAVED_KALLSYMS "kcore_dir/kallsyms"

/* Returns NULL when memory runs out. */
static const char *path_beside(struct arena *arena, const char *main_path, const char *name)
{
    return arena_format(arena, "%.*s%s", (int)(text_base_name(main_path) - main_path), main_path,
                        name);
}

static bool is_data_file(const char *name)
{
    if (!text_starts_with(name, "data."))
        return false;
    const char *number = name + strlen("data.");
    size_t digits = strspn(number, "0123456789");
    return digits > 0 && digits == strlen(number);
}

/* False, with errno set, on failure. */
static bool list_data_files(const struct mounts *mounts, const char *folder, struct arena *arena,
                            struct text_list *names)
{
    bool ok = files_list(mounts, folder, arena, names);
    size_t kept = 0;
    for (size_t i = 0; i < names->count; i++)
        if (is_data_file(names->items[i]))
            names->items[kept++] = names->items[i];
    names->count = kept;
    return ok;
}

/* A thread whose CPUs were never sampled leaves an empty file. */
static enum profio_status add_file(struct perf *perf, const char *name, struct profio_error *error)
{
    struct perf_part part = {.name = path_beside(&perf->source->arena, perf->source->path, name)};
    struct stat file;
    if (!part.name)
        return fail_memory(error);
    if (files_stat(&perf->source->mounts, part.name, &file) &&
        (file.st_size == 0 || !S_ISREG(file.st_mode)))
        return PROFIO_OK;
    enum profio_status status =
        files_open(&perf->source->mounts, part.name, &perf->source->progress, &part.input, error);
    part.bytes = part.input.bytes;
    part.end_reason = part.input.decompression_error;
    return status == PROFIO_OK ? perf_add_part(perf, part, error) : status;
}

/* perf numbers the files from 0. */
static bool warn_of_missing_files(struct perf *perf, struct text_list names)
{
    size_t count = names.count;
    bool has_gap = count == 0;
    for (size_t i = 0; i < count; i++) {
        const char *digits = names.items[i] + strlen("data.");
        uint64_t number;
        has_gap |= !text_to_decimal(digits, strlen(digits), &number) || number >= count;
    }
    return !has_gap || source_warn_of_damage(
                           perf->source, "truncated", perf->source->bytes.size, 0,
                           "perf record --threads put the samples in the files data.0, data.1 "
                           "and so on, and %s missing; give the whole folder",
                           count == 0 ? "they are" : "some are");
}

enum profio_status perf_add_folder(struct perf *perf, struct profio_error *error)
{
    struct source *source = perf->source;
    const char *folder = source->path ? path_beside(&source->arena, source->path, ".") : NULL;
    if (source->path && !folder)
        return fail_memory(error);
    struct text_list names = {0};
    if (folder && !list_data_files(&source->mounts, folder, &source->arena, &names))
        return fail_errno(error, folder, "cannot list");
    enum profio_status status = fail_memory_unless(warn_of_missing_files(perf, names), error);
    for (size_t i = 0; status == PROFIO_OK && i < names.count; i++)
        status = add_file(perf, names.items[i], error);
    return status;
}

bool perf_find_kallsyms(struct source *source, const char **path)
{
    *path = NULL;
    if (!source->path || strcmp(text_base_name(source->path), PERF_MAIN_FILE) != 0)
        return true;
    const char *saved = path_beside(&source->arena, source->path, SAVED_KALLSYMS);
    struct stat file;
    *path = saved && files_stat(&source->mounts, saved, &file) ? saved : NULL;
    return saved != NULL;
}

bool perf_list_folder(const char *main_path, void (*found)(void *data, const char *path),
                      void *data)
{
    struct arena arena = {0};
    const char *path = path_beside(&arena, main_path, ".");
    struct text_list names = {0};
    if (path && !list_data_files(&(struct mounts){0}, path, &arena, &names) && memory_ran_out())
        path = NULL;
    for (size_t i = 0; path && i < names.count; i++)
        if ((path = path_beside(&arena, main_path, names.items[i])))
            found(data, path);
    if (path && (path = path_beside(&arena, main_path, SAVED_KALLSYMS)))
        found(data, path);
    bool ok = path != NULL;
    arena_free(&arena);
    return ok;
}
