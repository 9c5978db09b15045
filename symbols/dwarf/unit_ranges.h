/* Which unit has the code at an address. .debug_aranges tells that quickly, but clang writes none
 * by default, and may list only part of a unit, so the units themselves are asked for their ranges
 * as soon as it fails. */
#ifndef SYMBOLS_DWARF_UNIT_RANGES_H
#define SYMBOLS_DWARF_UNIT_RANGES_H

#include "symbols/dwarf/unit.h"

/* Zeroed, it is ready. Spans hold the offsets of units' entries. */
struct directory {
    struct span_map listed, stated;
    bool has_read_list, has_asked_units;
    struct damage damage;
    bool failed; /* memory ran out */
};

/* NULL if no unit has it. */
const struct span *directory_find(struct directory *directory, struct dwarf_source *source,
                                  uint64_t address);

void directory_free(struct directory *directory);

#endif
