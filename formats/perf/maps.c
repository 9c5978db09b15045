#include "formats/perf/maps.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/text.h"
#include "formats/perf/perf.h"

#define KERNEL "[kernel.kallsyms]"

enum {
    PROT_RUN = 4,
    KSYMBOL_REMOVED = 1,
    BUILD_ID_FIELD = 24
};

struct mmap {
    int64_t pid;
    uint64_t start, size, offset;
    uint64_t device, inode, generation; /* each may be 0 */
    struct bytes build_id;
    bool is_code, is_injected;
    const char *path;
};

/* perf reads build ids by path when the recording ends, so an id is of no use where one path stood
 * for several files, as in containers or during a build. */
struct file {
    const char *build_id;
    uint64_t inode;
    bool is_ambiguous;
};

struct generation {
    uint64_t time, number;
};

static bool read_mmap(const struct perf_record *record, struct mmap *mmap)
{
    struct cursor body = record->body;
    *mmap = (struct mmap){.pid = PROFIO_UNKNOWN, .is_code = !(record->misc & MISC_MMAP_DATA)};
    if (record->type == PERF_KSYMBOL) {
        mmap->start = cursor_u64(&body);
        mmap->size = cursor_u32(&body);
        cursor_u16(&body); /* its kind */
        mmap->is_code = !(cursor_u16(&body) & KSYMBOL_REMOVED);
    } else {
        mmap->pid = perf_take_id(&body);
        perf_take_id(&body);
        mmap->start = cursor_u64(&body);
        mmap->size = cursor_u64(&body);
        mmap->offset = cursor_u64(&body);
    }
    if (record->type == PERF_MMAP2 && record->misc & MISC_MMAP_BUILD_ID) {
        const uint8_t *field = cursor_take(&body, BUILD_ID_FIELD);
        if (field)
            mmap->build_id = (struct bytes){field + 4, MIN_OF(field[0], BUILD_ID_ROOM)};
    } else if (record->type == PERF_MMAP2) {
        mmap->device = (uint64_t)cursor_u32(&body) << 32;
        mmap->device |= cursor_u32(&body);
        mmap->inode = cursor_u64(&body);
        mmap->generation = cursor_u64(&body);
    }
    if (record->type == PERF_MMAP2) {
        /* The mappings that perf synthesizes for the kernel and its modules have no protection
         * bits. */
        uint32_t protection = cursor_u32(&body);
        mmap->is_code &= protection == 0 || protection & PROT_RUN;
        cursor_u32(&body);
    }
    mmap->size = MIN_OF(mmap->size, ~mmap->start);
    mmap->path = perf_take_last_text(&body);
    /* `perf inject --jit` writes a file for each generated function. It gives all the generation 1,
     * and the file's mode in place of a protection. */
    mmap->is_injected =
        mmap->generation == 1 && text_starts_with(text_base_name(mmap->path), "jitted-");
    mmap->is_code |= mmap->is_injected;
    mmap->generation = mmap->is_injected ? 0 : mmap->generation;
    return !body.failed;
}

/* Returns the id in hex, or NULL if it is all zeros. */
static const char *format_build_id(struct perf_maps *maps, struct bytes id)
{
    text_from_bytes(maps->build_id, id.data, id.size);
    return maps->build_id[strspn(maps->build_id, "0")] ? maps->build_id : NULL;
}

static bool keep_build_id(struct perf *perf, struct bytes id, const char **text)
{
    *text = format_build_id(&perf->maps, id);
    return text_keep(&perf->source->arena, text);
}

static struct file *file_at(struct perf *perf, const char *path)
{
    return table_get(&perf->maps.files, path, strlen(path), sizeof(struct file), NULL);
}

/* perf lists the kernel's build id under the name of the file that it read the symbols from. */
static bool names_kernel(const char *path)
{
    return path[0] == '[' ? text_starts_with(path, "[kernel.")
                          : !strstr(text_base_name(path), ".ko");
}

bool perf_note_build_id(struct perf *perf, struct perf_record *record)
{
    struct cursor *body = &record->body;
    cursor_u32(body); /* the machine, which the mode also tells */
    const uint8_t *field = cursor_take(body, BUILD_ID_FIELD);
    const char *path = perf_take_last_text(body);
    enum perf_mode mode = perf_mode_of(record);
    if (body->failed || mode > PERF_MODE_USER)
        return true;
    size_t size = record->misc & MISC_BUILD_ID_SIZE ? MIN_OF(field[BUILD_ID_ROOM], BUILD_ID_ROOM)
                                                    : BUILD_ID_ROOM;
    const char *id;
    if (!keep_build_id(perf, (struct bytes){field, size}, &id))
        return false;
    if (!id)
        return true;
    struct file *file =
        file_at(perf, mode == PERF_MODE_KERNEL && names_kernel(path) ? KERNEL : path);
    if (!file)
        return false;
    file->is_ambiguous |= file->build_id && strcmp(file->build_id, id) != 0;
    file->build_id = id;
    return true;
}

/* The path of the kernel's mapping ends in the name of a symbol, and the offset is that symbol's
 * address. */
static bool note_kernel(struct perf *perf, const struct mmap *mmap)
{
    struct profio_map *kernel = &perf->maps.kernel;
    kernel->symbol = text_starts_with(mmap->path, KERNEL) ? mmap->path + strlen(KERNEL) : NULL;
    kernel->address = mmap->offset;
    kernel->size =
        mmap->offset - mmap->start < mmap->size ? mmap->start + mmap->size - mmap->offset : 0;

    perf->maps.has_wide_addresses |= mmap->offset > UINT32_MAX;
    return keep_build_id(perf, mmap->build_id, &kernel->build_id);
}

static bool is_kernel(const struct perf_record *record, const struct mmap *mmap)
{
    return perf_mode_of(record) == PERF_MODE_KERNEL &&
           text_starts_with(mmap->path, "[kernel.kallsyms");
}

static bool is_module(const struct perf_record *record, const struct mmap *mmap)
{
    return perf_mode_of(record) == PERF_MODE_KERNEL && record->type != PERF_KSYMBOL &&
           (mmap->path[0] == '/' || mmap->path[0] == '[') && !is_kernel(record, mmap);
}

static int compare_modules(const void *left, const void *right)
{
    const struct perf_module *a = left, *b = right;
    return COMPARE(a->start, b->start);
}

void perf_sort_modules(struct perf_maps *maps)
{
    vector_sort(&maps->modules, compare_modules);
}

/* From Linux 6.4 a module's address is that of its code, and its size also covers its data, which
 * lies elsewhere. The code ends no later than where the next module's begins. */
static uint64_t size_of_module(const struct perf_maps *maps, const struct mmap *mmap)
{
    size_t next = SORTED_UP_TO(&maps->modules, start, mmap->start);
    return next < maps->modules.count
               ? MIN_OF(mmap->size, maps->modules.items[next].start - mmap->start)
               : mmap->size;
}

static bool note_file(struct perf *perf, const struct mmap *mmap, uint64_t time)
{
    struct file *file = file_at(perf, mmap->path);
    if (!file)
        return false;
    file->is_ambiguous |= file->inode && file->inode != mmap->inode;
    file->inode = mmap->inode;
    if (!mmap->generation)
        return true;
    uint64_t key[] = {table_index(file), mmap->inode};
    struct generation *latest =
        table_get(&perf->maps.generations, key, sizeof key, sizeof *latest, NULL);
    if (latest && time >= latest->time)
        *latest = (struct generation){time, mmap->generation};
    return latest != NULL;
}

bool perf_note_mapping(struct perf *perf, struct perf_record *record,
                       const struct perf_origin *origin)
{
    struct mmap mmap;
    record->body.failed = !read_mmap(record, &mmap);
    if (record->body.failed)
        return true;
    perf->maps.has_wide_addresses |= mmap.start > UINT32_MAX;
    perf->maps.are_cut |= (record->misc & MISC_MAPS_CUT) != 0;
    return (!is_kernel(record, &mmap) || note_kernel(perf, &mmap)) &&
           (!is_module(record, &mmap) ||
            vector_push(&perf->maps.modules, (struct perf_module){mmap.start})) &&
           (!mmap.is_code || !mmap.inode || note_file(perf, &mmap, origin->time));
}

static const char *listed_build_id(const struct perf *perf, const char *path)
{
    const struct file *file = table_find(&perf->maps.files, path, strlen(path));
    return file && !file->is_ambiguous ? file->build_id : NULL;
}

bool perf_emit_kernel(struct perf *perf)
{
    struct profio_map map = perf->maps.kernel;
    map.path = KERNEL;
    map.anchor = PROFIO_ANCHOR_KERNEL;
    map.kernel = true;
    map.symbol = map.symbol && *map.symbol ? map.symbol : "_text";
    map.size = map.size ? map.size : MAX_OF(~map.address, 1u);
    map.build_id = map.build_id ? map.build_id : listed_build_id(perf, KERNEL);
    struct perf_origin origin = {NULL, PROFIO_UNKNOWN, PROFIO_UNKNOWN, PROFIO_UNKNOWN, 0};
    perf_draft(perf, PROFIO_RECORD_MAP, &origin)->as.map = map;
    return source_emit(perf->source);
}

static bool has_no_file(const char *path)
{
    static const char *const starts[] = {"//anon",  "/dev/zero", "/anon_hugepage", "/SYSV",
                                         "/memfd:", "[anon",     "[heap]",         "[stack"};
    for (size_t i = 0; i < COUNT_OF(starts); i++)
        if (text_starts_with(path, starts[i]))
            return true;
    return false;
}

/* A 64-bit kernel has another vdso for 32-bit programs, which perf lists under another name. */
static const char *vdso_name(const struct perf *perf, uint64_t start)
{
    const struct profio_capture *capture = &perf->source->capture;
    bool is_compat =
        capture->address_bytes == 8 && start <= UINT32_MAX &&
        (listed_build_id(perf, "[vdso32]") || text_compare(capture->architecture, "x86") == 0);
    return is_compat ? "[vdso32]" : "[vdso]";
}

static void describe_user_map(struct perf *perf, const struct mmap *mmap, struct profio_map *map)
{
    struct perf_maps *maps = &perf->maps;
    if (has_no_file(mmap->path) && !map->build_id) {
        snprintf(maps->path, sizeof maps->path, "/tmp/perf-%" PRId64 ".map", MAX_OF(mmap->pid, -1));
        map->anchor = PROFIO_ANCHOR_JIT;
        map->list_pattern = "/tmp/perf-*.map";
        map->path = maps->path;
        return;
    }
    bool is_vdso = strcmp(mmap->path, "[vdso]") == 0;
    map->anchor = PROFIO_ANCHOR_OFFSET;
    map->path = is_vdso ? vdso_name(perf, mmap->start) : mmap->path;
    map->is_written_later = mmap->is_injected;
    map->file_offset = is_vdso ? 0 : mmap->offset;
    const struct file *file =
        mmap->inode ? table_find(&maps->files, mmap->path, strlen(mmap->path)) : NULL;
    uint64_t key[] = {file ? table_index(file) : 0, mmap->inode};
    const struct generation *latest =
        file && mmap->generation ? table_find(&maps->generations, key, sizeof key) : NULL;
    if (latest && latest->number != mmap->generation) {
        /* The inode was reused for a later file of the same name. This is the path that the kernel
         * would now show. */
        snprintf(maps->path, sizeof maps->path, "%.4096s (deleted)", mmap->path);
        map->path = maps->path;
    } else if (file) {
        map->inode = mmap->inode;
        map->device = mmap->device;
        map->generation = mmap->generation;
    }
}

bool perf_translate_mapping(struct perf *perf, const struct perf_record *record,
                            struct perf_origin origin)
{
    struct mmap mmap;
    enum perf_mode mode = perf_mode_of(record);
    if (!read_mmap(record, &mmap) || mmap.size == 0 || mode > PERF_MODE_USER ||
        is_kernel(record, &mmap))
        return true;
    bool in_kernel = mode == PERF_MODE_KERNEL || record->type == PERF_KSYMBOL;
    origin.pid = in_kernel ? PROFIO_UNKNOWN : mmap.pid;
    origin.tid = PROFIO_UNKNOWN;
    /* perf does not record munmap, but a mapping of data shows that any code there is gone. */
    if (!mmap.is_code) {
        perf_draft(perf, PROFIO_RECORD_UNMAP, &origin)->as.unmap =
            (struct profio_unmap){mmap.start, mmap.start + mmap.size, in_kernel};
        return source_emit(perf->source);
    }
    bool of_module = is_module(record, &mmap);
    struct profio_map map = {.path = mmap.path,
                             .anchor = of_module ? PROFIO_ANCHOR_START : PROFIO_ANCHOR_FUNCTION,
                             .address = mmap.start,
                             .size = of_module ? size_of_module(&perf->maps, &mmap) : mmap.size,
                             .kernel = in_kernel,
                             .build_id = format_build_id(&perf->maps, mmap.build_id)};
    if (!in_kernel)
        describe_user_map(perf, &mmap, &map);
    if (!map.build_id)
        map.build_id = listed_build_id(perf, map.path);
    perf_draft(perf, PROFIO_RECORD_MAP, &origin)->as.map = map;
    return source_emit(perf->source);
}

void perf_maps_free(struct perf_maps *maps)
{
    free(maps->modules.items);
    table_free(&maps->files);
    table_free(&maps->generations);
}
