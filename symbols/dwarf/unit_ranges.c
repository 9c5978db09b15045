#include "symbols/dwarf/unit_ranges.h"

#include <dwarf.h>

#include "base/error.h"

static void add_range(struct unit_ranges *unit_ranges, const struct dwarf_source *source,
                      struct span_map *map, uint64_t start, uint64_t end, Dwarf_Off unit)
{
    if (start < end && dwarf_range_is_real(source, start, end))
        unit_ranges->failed |= !vector_push(&map->list, (struct span){start, end, (size_t)unit});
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

static void build(struct unit_ranges *unit_ranges, struct span_map *map)
{
    unit_ranges->failed |= memory_ran_out();
    vector_sort(&map->list, compare_units_falling);
    unit_ranges->failed |= !span_map_build(map);
}

static void read_aranges(struct unit_ranges *unit_ranges, const struct dwarf_source *source)
{
    unit_ranges->has_read_aranges = true;
    errno = 0;
    Dwarf_Aranges *ranges;
    size_t count;
    if (dwarf_getaranges(source->handle.dwarf, &ranges, &count) != 0)
        count = 0;
    for (size_t i = 0; i < count; i++) {
        Dwarf_Addr start;
        Dwarf_Word size;
        Dwarf_Off unit;
        if (dwarf_getarangeinfo(dwarf_onearange(ranges, i), &start, &size, &unit) == 0)
            add_range(unit_ranges, source, &unit_ranges->from_aranges, start, start + size, unit);
    }
    build(unit_ranges, &unit_ranges->from_aranges);
}

/* libdw takes a unit that runs past the end of its section for a shorter one. */
static bool is_cut(const struct dwarf_source *source, Dwarf_Die *unit)
{
    Dwarf_Off start = dwarf_dieoffset(unit) - dwarf_cuoffset(unit), end;
    return dwarf_tag(unit) != DW_TAG_type_unit &&
           dwarf_nextcu(source->handle.dwarf, start, &end, NULL, NULL, NULL, NULL) == 0 &&
           end > source->info.size;
}

static void read_ranges_of_units(struct unit_ranges *unit_ranges, struct dwarf_source *source)
{
    unit_ranges->has_read_units = true;
    errno = 0;
    Dwarf_CU *unit = NULL;
    Dwarf_Die die;
    Dwarf_Off offset = 0;
    int result;
    while ((result = dwarf_get_units(source->handle.dwarf, unit, &unit, NULL, NULL, &die, NULL)) ==
           0) {
        struct range_walk range = {0};
        offset = die.addr ? dwarf_dieoffset(&die) : offset;
        while (die.addr && dwarf_next_range(source, &die, &range))
            add_range(unit_ranges, source, &unit_ranges->from_units, range.start, range.end,
                      offset);
        if (!die.addr || range.next < 0 || dwarf_tag(&die) == DW_TAG_invalid ||
            is_cut(source, &die))
            damage_note(&unit_ranges->damage, "the unit", offset);
    }
    if (result < 0)
        damage_note(&unit_ranges->damage, "the unit after that", offset);
    build(unit_ranges, &unit_ranges->from_units);
}

const struct span *unit_ranges_find(struct unit_ranges *unit_ranges, struct dwarf_source *source,
                                    uint64_t address)
{
    if (!unit_ranges->has_read_aranges)
        read_aranges(unit_ranges, source);
    const struct span *span =
        unit_ranges->failed ? NULL : span_map_find(&unit_ranges->from_aranges, address);
    if (!span && !unit_ranges->failed && !unit_ranges->has_read_units)
        read_ranges_of_units(unit_ranges, source);
    return span || unit_ranges->failed ? span : span_map_find(&unit_ranges->from_units, address);
}

void unit_ranges_free(struct unit_ranges *unit_ranges)
{
    free(unit_ranges->from_aranges.list.items);
    free(unit_ranges->from_units.list.items);
}
