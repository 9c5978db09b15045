#include "formats/perf/folder.h"

#include <dirent.h>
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

static int is_data_file(const struct dirent *entry)
{
    if (!text_starts_with(entry->d_name, "data."))
        return false;
    const char *number = entry->d_name + strlen("data.");
    size_t digits = strspn(number, "0123456789");
    return digits > 0 && digits == strlen(number);
}

/* A thread whose CPUs were never sampled leaves an empty file. */
static enum profio_status add_file(struct perf *perf, const char *name, struct profio_error *error)
{
    struct perf_part part = {.name = path_beside(&perf->source->arena, perf->source->path, name)};
    struct stat file;
    if (!part.name)
        return fail_memory(error);
    if (stat(part.name, &file) == 0 && (file.st_size == 0 || !S_ISREG(file.st_mode)))
        return PROFIO_OK;
    enum profio_status status = input_open(&part.input, part.name, &perf->source->progress, error);
    part.bytes = part.input.bytes;
    part.end_reason = part.input.decompression_error;
    return status == PROFIO_OK ? perf_add_part(perf, part, error) : status;
}

/* perf numbers the files from 0. */
static bool warn_of_missing_files(struct perf *perf, struct dirent **entries, int count)
{
    bool has_gap = count == 0;
    for (int i = 0; i < count; i++) {
        const char *digits = entries[i]->d_name + strlen("data.");
        uint64_t number;
        has_gap |= !text_to_decimal(digits, strlen(digits), &number) || number >= (uint64_t)count;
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
    struct dirent **entries = NULL;
    int count = folder ? scandir(folder, &entries, is_data_file, alphasort) : 0;
    if (count < 0)
        return fail_errno(error, folder, "cannot list");
    enum profio_status status =
        fail_memory_unless(warn_of_missing_files(perf, entries, count), error);
    for (int i = 0; i < count; i++) {
        if (status == PROFIO_OK)
            status = add_file(perf, entries[i]->d_name, error);
        free(entries[i]);
    }
    free(entries);
    return status;
}

bool perf_find_kallsyms(struct source *source, const char **path)
{
    *path = NULL;
    if (!source->path || strcmp(text_base_name(source->path), PERF_MAIN_FILE) != 0)
        return true;
    const char *saved = path_beside(&source->arena, source->path, SAVED_KALLSYMS);
    struct stat file;
    *path = saved && stat(saved, &file) == 0 ? saved : NULL;
    return saved != NULL;
}

bool perf_list_folder(const char *main_path, void (*found)(void *data, const char *path),
                      void *data)
{
    struct arena arena = {0};
    const char *path = path_beside(&arena, main_path, ".");
    DIR *folder = path ? opendir(path) : NULL;
    if (!folder && memory_ran_out())
        path = NULL;
    for (const struct dirent *entry; path && folder && (entry = readdir(folder)) != NULL;)
        if (is_data_file(entry) && (path = path_beside(&arena, main_path, entry->d_name)))
            found(data, path);
    if (path && (path = path_beside(&arena, main_path, SAVED_KALLSYMS)))
        found(data, path);
    bool ok = path != NULL;
    if (folder)
        closedir(folder);
    arena_free(&arena);
    return ok;
}
