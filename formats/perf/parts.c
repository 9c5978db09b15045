#include "formats/perf/parts.h"

#include <dirent.h>
#include <sys/stat.h>

#include "base/error.h"
#include "base/text.h"
#include "base/unpack.h"
#include "formats/perf/perf.h"

enum profio_status perf_add_part(struct perf *perf, struct perf_part part,
                                 struct profio_error *error)
{
    size_t count = perf->parts.list.count;
    if (count > 0) { /* the gap keeps the merge from joining two parts */
        const struct perf_part *last = &perf->parts.list.items[count - 1];
        part.base = last->base + last->bytes.size + 1;
    }
    perf->source->to_pass = perf->source->format->passes * (part.base + part.bytes.size);
    if (part.base + part.bytes.size < SIZE_MAX && vector_push(&perf->parts.list, part))
        return PROFIO_OK;
    input_close(&part.input);
    return fail_memory(error);
}

void perf_pass(struct perf *perf, size_t offset, size_t size)
{
    struct perf_part *part = perf_part_at(&perf->parts, offset);
    source_pass(perf->source, part->input.bytes.data ? &part->input : &perf->source->input,
                offset - (size_t)part->base, size);
}

const char *perf_path_beside(struct perf *perf, const char *name)
{
    struct source *source = perf->source;
    if (!source->path)
        return NULL;
    const char *path =
        arena_format(&source->arena, "%.*s%s", (int)(text_base_name(source->path) - source->path),
                     source->path, name);
    source->failed |= !path;
    return path;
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
    struct perf_part part = {.name = perf_path_beside(perf, name)};
    struct stat file;
    if (!part.name)
        return fail_memory(error);
    if (stat(part.name, &file) == 0 && (file.st_size == 0 || !S_ISREG(file.st_mode)))
        return PROFIO_OK;
    enum profio_status status = input_open(&part.input, part.name, &perf->source->progress, error);
    part.bytes = part.input.bytes;
    part.ending = part.input.packing_fault;
    return status == PROFIO_OK ? perf_add_part(perf, part, error) : status;
}

/* perf numbers the files from 0. */
static void warn_of_missing_files(struct perf *perf, struct dirent **entries, int count)
{
    bool has_gap = count == 0;
    for (int i = 0; i < count; i++) {
        const char *digits = entries[i]->d_name + strlen("data.");
        uint64_t number;
        has_gap |= !text_to_decimal(digits, strlen(digits), &number) || number >= (uint64_t)count;
    }
    if (has_gap)
        source_warn_of_damage(perf->source, "truncated", perf->source->bytes.size, 0,
                              "perf record --threads put the samples in the files data.0, data.1 "
                              "and so on, and %s missing; give the whole folder",
                              count == 0 ? "they are" : "some are");
}

enum profio_status perf_add_folder(struct perf *perf, struct profio_error *error)
{
    const char *folder = perf_path_beside(perf, ".");
    struct dirent **entries = NULL;
    int count = folder ? scandir(folder, &entries, is_data_file, alphasort) : 0;
    if (count < 0)
        return fail_errno(error, folder, "cannot list");
    warn_of_missing_files(perf, entries, count);
    enum profio_status status = PROFIO_OK;
    for (int i = 0; i < count; i++) {
        if (status == PROFIO_OK)
            status = add_file(perf, entries[i]->d_name, error);
        free(entries[i]);
    }
    free(entries);
    return status;
}

enum profio_status perf_add_unpacked(struct perf *perf, const char *file, struct input *packed,
                                     struct profio_error *error)
{
    struct perf_part part = {.name = arena_format(&perf->source->arena, "%s, unpacked", file),
                             .is_unpacked = true};
    if (!part.name)
        return fail_memory(error);
    if (!is_packed(packed->bytes)) {
        part.ending = "its compressed records do not start as zstd data does";
        return perf_add_part(perf, part, error);
    }
    enum profio_status status =
        unpack_input(packed, file, &perf->source->progress, &part.input, error);
    part.bytes = part.input.bytes;
    /* perf flushes the stream, and never ends it. */
    part.ending = part.input.is_only_cut ? NULL : part.input.packing_fault;
    return status == PROFIO_OK ? perf_add_part(perf, part, error) : status;
}

void perf_parts_free(struct perf_parts *parts)
{
    for (size_t i = 0; i < parts->list.count; i++)
        input_close(&parts->list.items[i].input);
    free(parts->list.items);
}
