/* Finds the unit that has the code at an address. .debug_aranges tells that quickly, but clang
 * writes none by default, and it may list only part of a unit. So the first time that it has no
 * answer, the ranges are read from the units themselves. */
#ifndef SYMBOLS_DWARF_UNIT_RANGES_H
#define SYMBOLS_DWARF_UNIT_RANGES_H

#include "symbols/dwarf/unit.h"

/* A zeroed one is ready for use. The value of a span is the offset of a unit's entry. */
struct unit_ranges {
    struct span_map from_aranges, from_units;
    bool has_read_aranges, has_read_units;
    struct damage damage;
};

/* These return false when memory runs out. They use the first reader, and do nothing when they are
 * called again. */
bool unit_ranges_read_aranges(struct unit_ranges *known, struct dwarf_reader *reader);
bool unit_ranges_read_units(struct unit_ranges *known, struct dwarf_reader *reader);

/* Looks in what has been read so far. NULL if no unit has the address. */
const struct span *unit_ranges_find(const struct unit_ranges *known, uint64_t address);

void unit_ranges_free(struct unit_ranges *known);

#endif
