/* Which unit has the code at an address. .debug_aranges tells that quickly, but clang writes none
 * by default, and may list only part of a unit, so the units themselves are asked for their ranges
 * as soon as it fails. */
#ifndef SYMBOLS_DWARF_UNIT_RANGES_H
#define SYMBOLS_DWARF_UNIT_RANGES_H

#include "symbols/dwarf/unit.h"

/* Zeroed, it is ready. Spans hold the offsets of units' entries. */
struct unit_ranges {
    struct span_map from_aranges, from_units;
    bool has_read_aranges, has_read_units;
    struct damage damage;
    bool failed; /* memory ran out */
};

/* NULL if no unit has it. */
const struct span *unit_ranges_find(struct unit_ranges *unit_ranges, struct dwarf_source *source,
                                    uint64_t address);

void unit_ranges_free(struct unit_ranges *unit_ranges);

#endif
