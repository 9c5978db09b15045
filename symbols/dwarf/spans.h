/* Turns ranges that may nest or overlap into one value for each address. */
#ifndef SYMBOLS_DWARF_SPANS_H
#define SYMBOLS_DWARF_SPANS_H

#include "base/vector.h"

struct span {
    uint64_t start, end;
    size_t value;
};

/* A zeroed map is empty; free(map.list.items) ends it. */
struct span_map {
    VECTOR(struct span) list;
};

/* Call after the last span is pushed. Where spans overlap, the later one wins. False when memory
 * runs out. */
bool span_map_build(struct span_map *map);

/* NULL if none covers the address. */
const struct span *span_map_find(const struct span_map *map, uint64_t address);

#endif
