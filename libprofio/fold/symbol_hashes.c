/* Sums up the names in an image's file, so that two builds can be compared without their files. */
#include <zlib.h>

#include "base/text.h"
#include "fold/image_reader.h"
#include "symbols/image/symbol_runs.h"
#include "symbols/names/load.h"

/* Start-up code and stubs, which unrelated programs share. */
static bool is_startup_code(const char *name)
{
    return (name[0] == '_' && name[1] != 'Z' && name[1] != 'R') || strchr(name, '@') ||
           strcmp(name, "main") == 0 || strcmp(name, "frame_dummy") == 0 ||
           text_ends_with(name, "_tm_clones");
}

/* These return false when memory runs out. */

static bool make_sketch(const struct function_table *functions, struct symbol_hashes *result)
{
    VECTOR(uint32_t) hashes = {0};
    bool ok = true;
    for (size_t i = 0; ok && i < functions->spans.count; i++) {
        const struct function *function = &functions->spans.items[i].function;
        if (!function->name)
            continue;
        ok = is_startup_code(function->name) || vector_push(&hashes, symbol_hash(function->name));
    }
    size_t count = symbol_hashes_sort(hashes.items, hashes.count);
    result->sketch_count = MIN_OF(count, (size_t)SKETCH_SIZE);
    if (hashes.items)
        memcpy(result->sketch, hashes.items, result->sketch_count * sizeof *result->sketch);
    free(hashes.items);
    return ok;
}

static bool hash_all(const struct function_table *functions, struct arena *arena,
                     struct symbol_hashes *result)
{
    uint32_t *all = arena_take(arena, functions->raw.count * sizeof *all);
    if (!all)
        return false;
    for (size_t i = 0; i < functions->raw.count; i++)
        all[i] = symbol_hash(functions->raw.items[i].name);
    result->all = all;
    result->all_count = symbol_hashes_sort(all, functions->raw.count);
    return true;
}

bool image_reader_hash_symbols(struct image_source *source, uint32_t id,
                               const struct symbol_hashes **hashes)
{
    struct image_reader *reader = image_reader_of(source);
    struct image *file = image_reader_file(source, id);
    bool added;
    struct symbol_hashes *result =
        table_get(&reader->hashes, &file, sizeof file, sizeof *result, &added);
    *hashes = result;
    if (result && added && !file->build_id)
        result->file_crc = (uint32_t)crc32_z(0, file->input.bytes.data, file->input.bytes.size);
    return result &&
           (!added || !file->functions.is_loaded ||
            (symbol_runs_expand(&file->functions) && make_sketch(&file->functions, result) &&
             (!image_is_stripped(file) || hash_all(&file->functions, &reader->arena, result))));
}
