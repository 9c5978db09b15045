#include "symbols/dwarf/index.h"

#include <dwarf.h>

#include "symbols/debug_file.h"
#include "symbols/dwarf/unit.h"

/* .debug_aranges leads to a unit quickly, but clang writes none by default. So the units themselves
 * are asked for their ranges as soon as it fails. Spans hold the offsets of units' entries. */
struct dwarf_index {
    struct dwarf_source source;
    struct dwarf_handle shared;
    struct span_map listed, stated;
    bool has_asked_units;
    struct table units;
};

static void add_range(struct dwarf_index *index, struct span_map *map, uint64_t start, uint64_t end,
                      Dwarf_Off unit)
{
    if (start < end && dwarf_range_is_real(&index->source, start, end))
        index->source.failed |= !vector_push(&map->list, (struct span){start, end, (size_t)unit});
}

/* Several units claim a function of which the linker kept one copy, and it is the first one's. A
 * claim from 0 is the weakest. */
static int compare_units_falling(const void *left, const void *right)
{
    const struct span *a = left, *b = right;
    if ((a->start == 0) != (b->start == 0))
        return COMPARE(a->start, b->start);
    return a->value != b->value ? COMPARE(b->value, a->value) : COMPARE(a->start, b->start);
}

static void build(struct dwarf_index *index, struct span_map *map)
{
    vector_sort(&map->list, compare_units_falling);
    index->source.failed |= !span_map_build(map);
}

static void read_listed_ranges(struct dwarf_index *index)
{
    Dwarf_Aranges *ranges;
    size_t count;
    if (dwarf_getaranges(index->source.handle.dwarf, &ranges, &count) != 0)
        return;
    for (size_t i = 0; i < count; i++) {
        Dwarf_Addr start;
        Dwarf_Word size;
        Dwarf_Off unit;
        if (dwarf_getarangeinfo(dwarf_onearange(ranges, i), &start, &size, &unit) == 0)
            add_range(index, &index->listed, start, start + size, unit);
    }
    build(index, &index->listed);
}

/* libdw takes a unit that runs past the end of its section for a shorter one. */
static bool is_cut(const struct dwarf_source *source, Dwarf_Die *unit)
{
    const Elf_Data *data = dwarf_handle_section(&source->handle, source->file, "info");
    Dwarf_Off start = dwarf_dieoffset(unit) - dwarf_cuoffset(unit), end;
    return data && dwarf_tag(unit) != DW_TAG_type_unit &&
           dwarf_nextcu(source->handle.dwarf, start, &end, NULL, NULL, NULL, NULL) == 0 &&
           end > data->d_size;
}

static void ask_units(struct dwarf_index *index)
{
    index->has_asked_units = true;
    Dwarf_CU *unit = NULL;
    Dwarf_Die die;
    Dwarf_Off offset = 0;
    int result;
    while ((result = dwarf_get_units(index->source.handle.dwarf, unit, &unit, NULL, NULL, &die,
                                     NULL)) == 0) {
        Dwarf_Addr base, start, end;
        ptrdiff_t next = die.addr ? 0 : -1;
        offset = die.addr ? dwarf_dieoffset(&die) : offset;
        while (next >= 0 && (next = dwarf_ranges(&die, next, &base, &start, &end)) > 0)
            add_range(index, &index->stated, start, end, offset);
        if (next < 0 || dwarf_tag(&die) == DW_TAG_invalid || is_cut(&index->source, &die))
            dwarf_note_damage(&index->source, "the unit", offset);
    }
    if (result < 0)
        dwarf_note_damage(&index->source, "the unit after that", offset);
    build(index, &index->stated);
}

static bool open_shared_file(struct dwarf_index *index)
{
    const struct image *file = index->source.file;
    const char *name;
    struct found_image found;
    if (!debug_file_find_shared(file, &name, &found))
        return false;
    const char *cause = found.image ? dwarf_handle_open(&index->shared, found.image) : found.fault;
    if (index->shared.dwarf)
        dwarf_setalt(index->source.handle.dwarf, index->shared.dwarf);
    else if (name)
        warnings_add(&file->context->warnings, "missing-image", SEVERE, NULL,
                     "%s keeps names of inlined functions in %s: %s", file->path, name,
                     cause ? cause : "it is missing; give its folder with --debug-dir DIR");
    return true;
}

bool dwarf_index_open(struct image *image, struct image *file, struct dwarf_index **result)
{
    struct dwarf_index *index = *result = calloc(1, sizeof *index);
    if (!index)
        return false;
    index->source.image = image;
    index->source.file = file;
    index->source.shift = file->kind == IMAGE_RELOCATABLE ? -MODULE_BASE : file->shift;
    const char *cause = dwarf_handle_open(&index->source.handle, file);
    if (cause) {
        warnings_add(&image->context->warnings, "damaged-image", SEVERE, NULL,
                     "%s: cannot read its DWARF: %s", file->path, cause);
        dwarf_index_close(index);
        *result = NULL;
        return true;
    }
    index->source.failed = !open_shared_file(index);
    read_listed_ranges(index);
    return !index->source.failed;
}

bool dwarf_index_find(struct dwarf_index *index, uint64_t address, struct position *position)
{
    address -= index->source.shift;
    const struct span *span = span_map_find(&index->listed, address);
    if (!span && !index->has_asked_units)
        ask_units(index);
    span = span ? span : span_map_find(&index->stated, address);
    if (!span || index->source.failed)
        return !index->source.failed;
    bool added;
    struct unit *unit =
        table_get(&index->units, &span->value, sizeof span->value, sizeof *unit, &added);
    if (!unit)
        return false;
    if (added && !dwarf_offdie(index->source.handle.dwarf, span->value, &unit->die)) {
        unit->die.addr = NULL;
        dwarf_note_damage(&index->source, "the unit", span->value);
    }
    if (unit->die.addr)
        unit_find(&index->source, unit, address, position);
    return !index->source.failed;
}

void dwarf_index_close(struct dwarf_index *index)
{
    if (!index)
        return;
    for (size_t i = 0; i < table_count(&index->units); i++)
        unit_free(table_at(&index->units, i));
    table_free(&index->units);
    free(index->listed.list.items);
    free(index->stated.list.items);
    table_free(&index->source.files);
    arena_free(&index->source.arena);
    dwarf_handle_close(&index->source.handle);
    dwarf_handle_close(&index->shared);
    free(index);
}
