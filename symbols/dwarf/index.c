#include "symbols/dwarf/index.h"

#include <dwarf.h>
#include <inttypes.h>

#include "base/bounds.h"
#include "base/error.h"
#include "base/sort.h"
#include "base/workers.h"
#include "symbols/dwarf/unit_ranges.h"
#include "symbols/elf/elf_file.h"
#include "symbols/files/debug_file.h"

enum {
    MOST_READERS = 16,
    LEAST_BYTE_BUDGET = 1 << 22,
    NEAR_AHEAD = 2,
    FAR_AHEAD = 4,
    UNITS_FOR_A_READER = 4 /* fewer are not worth opening another libdw handle */
};

struct query {
    uint64_t address;
    struct unit *unit; /* or NULL */
    struct position answer;
};

/* Orders the queries by address, so that they are answered unit by unit. */
struct sorted_query {
    uint64_t address;
    struct query *query;
};

struct dwarf_index {
    struct dwarf_source source;
    struct dwarf_handle shared;
    struct unit_ranges unit_ranges;
    struct table units;
    struct dwarf_reader readers[MOST_READERS]; /* the first has the source's handle */
    size_t reader_count;

    VECTOR(struct query) expected;
    VECTOR(struct sorted_query) sorted; /* empty until the expected queries are answered */
    size_t next_expected;
    bool has_warned_of_damage, has_warned_of_split;
};

static bool open_shared_file(struct dwarf_index *index)
{
    const struct image *file = index->source.file;
    const char *name;
    struct found_image found;
    if (!debug_file_find_shared(file, &name, &found))
        return false;
    const char *cause = found.image ? dwarf_handle_open(&index->shared, found.image) : found.fault;
    if (found.image && cause && memory_ran_out())
        return false;
    if (index->shared.dwarf)
        dwarf_setalt(index->source.handle.dwarf, index->shared.dwarf);
    return index->shared.dwarf || !name ||
           warnings_add(&file->context->warnings, "missing-image", SEVERE, NULL,
                        "%s keeps names of inlined functions in %s: %s", file->path, name,
                        cause ? cause : "it is missing; give its folder with --debug-dir DIR");
}

bool dwarf_index_open(struct image *image, struct image *file, struct dwarf_index **result)
{
    struct dwarf_index *index = calloc(1, sizeof *index);
    *result = NULL;
    if (!index || pthread_mutex_init(&index->source.context_lock, NULL) != 0) {
        free(index);
        return false;
    }
    struct dwarf_source *source = &index->source;
    source->image = image;
    source->file = file;
    source->shift = file->kind == IMAGE_RELOCATABLE ? -MODULE_BASE : file->elf->shift;
    const char *cause = dwarf_handle_open(&source->handle, file);
    if (cause) {
        bool ok = !memory_ran_out() &&
                  warnings_add(&image->context->warnings, "damaged-image", SEVERE, NULL,
                               "%s: cannot read its DWARF: %s", file->path, cause);
        dwarf_index_close(index);
        return ok;
    }
    Dwarf *dwarf = source->handle.dwarf;
    source->info = dwarf_section_bytes(dwarf, "info");
    source->abbreviations = dwarf_section_bytes(dwarf, "abbrev");
    source->lines = dwarf_section_bytes(dwarf, "line");
    source->strings = (struct string_sections){dwarf_section_bytes(dwarf, "str"),
                                               dwarf_section_bytes(dwarf, "line_str")};
    uint64_t listed = (uint64_t)source->lines.size + dwarf_section_bytes(dwarf, "ranges").size +
                      dwarf_section_bytes(dwarf, "rnglists").size + source->info.size;
    source->byte_budget = (size_t)MIN_OF(MAX_OVERLAP * listed + LEAST_BYTE_BUDGET, SIZE_MAX);
    index->readers[index->reader_count++] = (struct dwarf_reader){.source = source, .dwarf = dwarf};
    *result = index;
    return open_shared_file(index);
}

/* Opens a handle for one more thread, on sections that are already decompressed and relocated. A
 * failure does no harm, since the other readers do the work. */
static bool add_reader(struct dwarf_index *index)
{
    struct dwarf_reader reader = {.source = &index->source};
    reader.dwarf = dwarf_begin_elf(index->source.handle.elf, DWARF_C_READ, NULL);
    if (index->shared.dwarf)
        reader.shared = dwarf_begin_elf(index->shared.elf, DWARF_C_READ, NULL);
    if (!reader.dwarf || (index->shared.dwarf && !reader.shared)) {
        dwarf_end(reader.dwarf);
        dwarf_end(reader.shared);
        return false;
    }
    if (reader.shared)
        dwarf_setalt(reader.dwarf, reader.shared);
    index->readers[index->reader_count++] = reader;
    return true;
}

/* Sets the query's unit. False when memory runs out. */
static bool find_unit(struct dwarf_index *index, struct query *query)
{
    const struct span *span;
    if (!unit_ranges_find(&index->unit_ranges, &index->source, query->address, &span))
        return false;
    query->unit =
        span ? table_get(&index->units, &span->value, sizeof span->value, sizeof *query->unit, NULL)
             : NULL;
    if (query->unit)
        query->unit->offset = span->value;
    return !span || query->unit;
}

/* Whether the unit belongs to this reader. It goes to the first reader that claims it. */
static bool claim(struct unit *unit, struct dwarf_reader *reader)
{
    struct dwarf_reader *owner = unit->reader;
    return owner ? owner == reader : atomic_compare_exchange_strong(&unit->reader, &owner, reader);
}

/* The expected queries, as work for threads. */
struct batch {
    struct dwarf_index *index;
    bool results[MOST_READERS]; /* of each reader's work; false if memory ran out */
};

static void answer_for_reader(void *context, size_t item)
{
    struct batch *batch = context;
    struct dwarf_index *index = batch->index;
    bool ok = true;
    for (size_t i = 0; ok && i < index->sorted.count; i++) {
        struct query *query = index->sorted.items[i].query;
        if (query->unit && claim(query->unit, &index->readers[item]))
            ok = unit_find(query->unit, query->address, &query->answer);
    }
    batch->results[item] = ok;
}

static int compare_queries(const void *left, const void *right)
{
    return COMPARE(((const struct sorted_query *)left)->address,
                   ((const struct sorted_query *)right)->address);
}

static bool answer_expected(struct dwarf_index *index)
{
    for (size_t i = 0; i < index->expected.count; i++) {
        struct query *query = &index->expected.items[i];
        if (!vector_push(&index->sorted, (struct sorted_query){query->address, query}))
            return false;
    }
    vector_sort_by(&index->sorted, struct sorted_query, address, compare_queries);
    size_t known = table_count(&index->units);
    for (size_t i = 0; i < index->sorted.count; i++)
        if (!find_unit(index, index->sorted.items[i].query))
            return false;
    size_t pieces = (table_count(&index->units) - known) / UNITS_FOR_A_READER;
    size_t jobs = workers_count(index->source.image->context->jobs, pieces);
    while (index->reader_count < MIN_OF(jobs, (size_t)MOST_READERS) && add_reader(index))
        continue;
    struct batch batch = {.index = index};
    workers_run(jobs, index->reader_count, answer_for_reader, &batch);
    for (size_t i = 0; i < index->reader_count; i++)
        if (!batch.results[i])
            return false;
    return true;
}

bool dwarf_index_expect(struct dwarf_index *index, uint64_t address)
{
    if (index->sorted.count > 0)
        index->sorted.count = index->expected.count = index->next_expected = 0;
    return vector_push(&index->expected, (struct query){.address = address - index->source.shift});
}

static bool warn_of_damage(struct dwarf_index *index, const struct damage *damage)
{
    if (!damage->part || index->has_warned_of_damage)
        return true;
    index->has_warned_of_damage = true;
    return warnings_add(&index->source.image->context->warnings, "damaged-image", SEVERE, NULL,
                        "%s: cannot read %s at offset %" PRIu64
                        " of .debug_info: %s; some lines or inlined functions are missing",
                        index->source.file->path, damage->part, damage->offset, damage->cause);
}

/* Runs as each answer is handed out, so that the warnings do not depend on the threads' timing. */
static bool warn(struct dwarf_index *index, const struct unit *unit)
{
    if (!warn_of_damage(index, &index->unit_ranges.damage) ||
        (unit && !warn_of_damage(index, &unit->damage)))
        return false;
    if (!unit || !unit->lacks_split_unit || index->has_warned_of_split)
        return true;
    index->has_warned_of_split = true;
    const struct dwarf_handle *handle = &index->source.handle;
    if (handle->package)
        return warnings_add(
            &index->source.image->context->warnings, "no-lines", NOTICE, NULL,
            "%s keeps its inlined functions in %s, which %s", index->source.file->path,
            handle->package,
            handle->reads_package  ? "lacks some, and so is damaged or from another build"
            : LIBDW_READS_PACKAGES ? "is read only beside the unpacked file that has the DWARF"
                                   : "needs a profio that was built with elfutils 0.191 or later");
    return warnings_add(
        &index->source.image->context->warnings, "no-lines", NOTICE, NULL,
        "%s keeps its inlined functions in .dwo files, which are read only from where "
        "they were built, and not with a sysroot",
        index->source.file->path);
}

/* The answers are scattered in memory, so the next few are prefetched. */
static struct query take_expected(struct dwarf_index *index)
{
    const struct query *next = &index->expected.items[index->next_expected++];
    if (index->expected.count - index->next_expected < FAR_AHEAD)
        return *next;
    const struct query *far = next + FAR_AHEAD;
    const struct scope *near = next[NEAR_AHEAD].answer.scope;
    fetch_near(far->unit, offsetof(struct unit, damage));
    fetch_near(far->answer.line.file, 0);
    fetch_near(far->answer.scope, 0);
    fetch_near(near ? near->outer : NULL, 0);
    fetch_near(near ? near->name : NULL, 0);
    return *next;
}

bool dwarf_index_find(struct dwarf_index *index, uint64_t address, struct position *position)
{
    if (index->sorted.count < index->expected.count && !answer_expected(index))
        return false;
    struct query query = {.address = address - index->source.shift};
    if (index->next_expected < index->expected.count &&
        index->expected.items[index->next_expected].address == query.address) {
        query = take_expected(index);
    } else if (!find_unit(index, &query)) {
        return false;
    } else if (query.unit) {
        claim(query.unit, index->readers);
        if (!unit_find(query.unit, query.address, &query.answer))
            return false;
    }
    *position = query.answer;
    return warn(index, query.unit);
}

bool dwarf_index_build_folder(struct dwarf_index *index, uint64_t address, const char **path)
{
    struct query query = {.address = address - index->source.shift};
    bool ok = find_unit(index, &query);
    *path = ok && query.unit && query.unit->is_read
                ? dwarf_text_of(&query.unit->die, DW_AT_comp_dir)
                : NULL;
    return ok;
}

static void close_reader(struct dwarf_reader *reader)
{
    for (size_t i = 0; i < table_count(&reader->files); i++)
        free(((struct listed_files *)table_at(&reader->files, i))->list.items);
    table_free(&reader->files);
    table_free(&reader->origins);
    entries_free(&reader->entries);
    arena_free(&reader->arena);
    if (reader->dwarf != reader->source->handle.dwarf)
        dwarf_end(reader->dwarf);
    dwarf_end(reader->shared);
}

void dwarf_index_close(struct dwarf_index *index)
{
    if (!index)
        return;
    for (size_t i = 0; i < table_count(&index->units); i++)
        unit_free(table_at(&index->units, i));
    table_free(&index->units);
    for (size_t i = 0; i < index->reader_count; i++)
        close_reader(&index->readers[i]);
    unit_ranges_free(&index->unit_ranges);
    free(index->expected.items);
    free(index->sorted.items);
    dwarf_handle_close(&index->source.handle);
    dwarf_handle_close(&index->shared);
    pthread_mutex_destroy(&index->source.context_lock);
    free(index);
}
