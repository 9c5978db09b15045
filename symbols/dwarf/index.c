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
    FAR_AHEAD = 8,
    UNITS_FOR_A_READER = 4, /* fewer are not worth opening another libdw handle */
    MOST_UNITS_KEPT = 256   /* of those that one batch reads */
};

struct query {
    uint64_t address;
    struct unit *unit; /* or NULL */
    struct position answer;
    const struct function *function; /* only for prefetching; or NULL */
};

struct sorted_query {
    uint64_t key; /* its address, and then its unit's offset */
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

/* Sets the query's unit, as far as the ranges that have been read show it. False when memory runs
 * out. */
static bool find_known_unit(struct dwarf_index *index, struct query *query)
{
    const struct span *span = unit_ranges_find(&index->unit_ranges, query->address);
    query->unit =
        span ? table_get(&index->units, &span->value, sizeof span->value, sizeof *query->unit, NULL)
             : NULL;
    if (query->unit)
        query->unit->offset = span->value;
    return !span || query->unit;
}

static bool find_unit(struct dwarf_index *index, struct query *query)
{
    struct unit_ranges *ranges = &index->unit_ranges;
    return unit_ranges_read_aranges(ranges, index->readers) && find_known_unit(index, query) &&
           (query->unit ||
            (unit_ranges_read_units(ranges, index->readers) && find_known_unit(index, query)));
}

/* Whether the unit belongs to this reader. It goes to the first reader that claims it. */
static bool claim(struct unit *unit, struct dwarf_reader *reader)
{
    struct dwarf_reader *owner = unit->reader;
    return owner ? owner == reader : atomic_compare_exchange_strong(&unit->reader, &owner, reader);
}

/* Some of the expected queries, as work for threads. */
struct batch {
    struct dwarf_index *index;
    const struct sorted_query *queries; /* by unit */
    size_t count;
    bool reads_ranges; /* of the units, while the other threads start on the queries */
    bool forgets_units;
    bool results[MOST_READERS]; /* of each reader's work; false if memory ran out */
};

static void answer_for_reader(void *context, size_t item)
{
    struct batch *batch = context;
    struct dwarf_reader *reader = &batch->index->readers[item];
    const struct dwarf_source *source = reader->source;
    dwarf_list_units(reader);
    bool ok = item > 0 || !batch->reads_ranges ||
              unit_ranges_read_units(&batch->index->unit_ranges, reader);
    for (size_t first = 0, end = 0; ok && first < batch->count; first = end) {
        struct unit *unit = batch->queries[first].query->unit;
        while (end < batch->count && batch->queries[end].key == batch->queries[first].key)
            end++;
        if (!unit || !claim(unit, reader))
            continue;
        for (size_t i = first; i < end; i++)
            __builtin_prefetch(batch->queries[i].query);
        for (size_t i = first; ok && i < end; i++) {
            struct query *query = batch->queries[i].query;
            query->function =
                functions_find(&source->image->functions, query->address + source->shift);
            ok = unit_find(unit, query->address, &query->answer);
        }
        if (batch->forgets_units)
            unit_forget(unit);
    }
    batch->results[item] = ok;
}

static int compare_queries(const void *left, const void *right)
{
    const struct sorted_query *a = left, *b = right;
    return COMPARE(a->key, b->key);
}

/* Answers the sorted queries from `first` on whose units are known, and moves `first` behind them.
 */
static bool answer_known(struct dwarf_index *index, size_t *first)
{
    struct sorted_query *queries = index->sorted.items + *first;
    size_t count = index->sorted.count - *first, units = table_count(&index->units);
    struct batch batch = {.index = index, .queries = queries};
    for (size_t i = 0; i < count; i++) {
        struct query *query = queries[i].query;
        __builtin_prefetch(queries[MIN_OF(i + FAR_AHEAD, count - 1)].query);
        if (!find_known_unit(index, query))
            return false;
        queries[i].key = query->unit ? query->unit->offset : UINT64_MAX;
        batch.count += query->unit != NULL;
    }
    sort_by_number(queries, count, sizeof *queries, 0, compare_queries);
    units = table_count(&index->units) - units;
    *first += batch.count;
    batch.reads_ranges = batch.count < count;
    batch.forgets_units = units > MOST_UNITS_KEPT;
    size_t jobs = workers_count(index->source.image->context->jobs, units / UNITS_FOR_A_READER);
    while (index->reader_count < MIN_OF(jobs, (size_t)MOST_READERS) && add_reader(index))
        continue;
    workers_run(jobs, index->reader_count, answer_for_reader, &batch);
    for (size_t i = 0; i < index->reader_count; i++)
        if (!batch.results[i])
            return false;
    return true;
}

static bool answer_expected(struct dwarf_index *index)
{
    for (size_t i = 0; i < index->expected.count; i++) {
        struct query *query = &index->expected.items[i];
        if (!vector_push(&index->sorted, (struct sorted_query){query->address, query}))
            return false;
    }
    vector_sort_by(&index->sorted, struct sorted_query, key, compare_queries);
    size_t answered = 0;
    return unit_ranges_read_aranges(&index->unit_ranges, index->readers) &&
           answer_known(index, &answered) &&
           (answered == index->sorted.count || answer_known(index, &answered));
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

static void fetch_scope(const struct scope *scope)
{
    if (!scope)
        return;
    fetch_near(scope->name, 0);
    fetch_near(scope->outer, 0);
    fetch_near(scope->called.file, 0);
}

/* The answers are scattered in memory, so the next few are prefetched, one level of pointers at a
 * time. */
static struct query take_expected(struct dwarf_index *index)
{
    const struct query *next = &index->expected.items[index->next_expected++];
    if (index->expected.count - index->next_expected < FAR_AHEAD)
        return *next;
    const struct query *far = next + FAR_AHEAD, *middle = next + FAR_AHEAD / 2,
                       *near = next + NEAR_AHEAD;
    fetch_near(far->unit, offsetof(struct unit, damage));
    fetch_near(far->answer.line.file, 0);
    fetch_near(far->answer.scope, 0);
    for (int line = -2; line <= 2; line++)
        fetch_near(far->function, line * CACHE_LINE);
    fetch_near(middle->function ? middle->function->name : NULL, 0);
    fetch_near(source_line_path(middle->answer.line), 0);
    fetch_scope(middle->answer.scope);
    fetch_scope(near->answer.scope ? near->answer.scope->outer : NULL);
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
    *path = ok && query.unit && (query.unit->is_read || query.unit->was_read)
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
