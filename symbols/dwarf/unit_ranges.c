#include "symbols/dwarf/unit_ranges.h"

#include <dwarf.h>

#include "base/error.h"

static bool add_range(struct span_map *map, const struct dwarf_source *source, uint64_t start,
                      uint64_t end, Dwarf_Off unit)
{
    return start >= end || !dwarf_range_is_real(source, start, end) ||
           vector_push(&map->list, (struct span){start, end, (size_t)unit});
}

/* Where the linker kept one copy of a function, several units list it, and it belongs to the first.
 * A range that starts at 0 loses to all others. Later spans win, so the order is reversed. */
static int compare_units_falling(const void *left, const void *right)
{
    const struct span *a = left, *b = right;
    if ((a->start == 0) != (b->start == 0))
        return COMPARE(a->start, b->start);
    return a->value != b->value ? COMPARE(b->value, a->value) : COMPARE(a->start, b->start);
}

static bool build(struct span_map *map)
{
    vector_sort(&map->list, compare_units_falling);
    return span_map_build(map);
}

bool unit_ranges_read_aranges(struct unit_ranges *known, struct dwarf_reader *reader)
{
    if (known->has_read_aranges)
        return true;
    const struct dwarf_source *source = reader->source;
    known->has_read_aranges = true;
    dwarf_list_units(reader);
    errno = 0;
    Dwarf_Aranges *ranges;
    size_t count;
    if (dwarf_getaranges(source->handle.dwarf, &ranges, &count) != 0) {
        if (memory_ran_out())
            return false;
        count = 0;
    }
    for (size_t i = 0; i < count; i++) {
        Dwarf_Addr start;
        Dwarf_Word size;
        Dwarf_Off unit;
        if (dwarf_getarangeinfo(dwarf_onearange(ranges, i), &start, &size, &unit) == 0 &&
            !add_range(&known->from_aranges, source, start, start + size, unit))
            return false;
    }
    return build(&known->from_aranges);
}

/* libdw takes a unit that runs past the end of its section for a shorter one. */
static bool is_cut(const struct dwarf_source *source, Dwarf_Die *unit)
{
    Dwarf_Off start = dwarf_dieoffset(unit) - dwarf_cuoffset(unit), end;
    return dwarf_tag(unit) != DW_TAG_type_unit &&
           dwarf_nextcu(source->handle.dwarf, start, &end, NULL, NULL, NULL, NULL) == 0 &&
           end > source->info.size;
}

bool unit_ranges_read_units(struct unit_ranges *known, struct dwarf_reader *reader)
{
    if (known->has_read_units)
        return true;
    struct dwarf_source *source = reader->source;
    known->has_read_units = true;
    errno = 0;
    Dwarf_CU *unit = NULL;
    Dwarf_Die die;
    Dwarf_Off offset = 0;
    int result;
    while ((result = dwarf_get_units(source->handle.dwarf, unit, &unit, NULL, NULL, &die, NULL)) ==
           0) {
        struct range_walk range = {0};
        Dwarf_Off previous = offset;
        offset = die.addr ? dwarf_dieoffset(&die) : offset;
        dwarf_mark_read(source, (size_t)(offset - MIN_OF(previous, offset)));
        while (die.addr && dwarf_next_range(source, &die, &range))
            if (!add_range(&known->from_units, source, range.start, range.end, offset))
                return false;
        if (!die.addr || range.next < 0 || dwarf_tag(&die) == DW_TAG_invalid ||
            is_cut(source, &die))
            damage_note(&known->damage, "the unit", offset);
    }
    if (result < 0)
        damage_note(&known->damage, "the unit after that", offset);
    return !(known->damage.part && memory_ran_out()) && build(&known->from_units);
}

const struct span *unit_ranges_find(const struct unit_ranges *known, uint64_t address)
{
    const struct span *span = span_map_find(&known->from_aranges, address);
    return span ? span : span_map_find(&known->from_units, address);
}

void unit_ranges_free(struct unit_ranges *known)
{
    free(known->from_aranges.list.items);
    free(known->from_units.list.items);
}
