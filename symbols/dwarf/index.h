/* An image's DWARF, read through libdw one unit at a time, as addresses land in them. Damage
 * becomes a warning of the image's context. Each function returns false when memory runs out. */
#ifndef SYMBOLS_DWARF_INDEX_H
#define SYMBOLS_DWARF_INDEX_H

#include "symbols/image/position.h"

struct dwarf_index;

/* `file` is the image or its debug file. `index` gets NULL if the DWARF cannot be used. */
bool dwarf_index_open(struct image *image, struct image *file, struct dwarf_index **index);

/* See image_expect_position. */
bool dwarf_index_expect(struct dwarf_index *index, uint64_t address);

/* Parts of the position that are unknown are left as zeros. */
bool dwarf_index_find(struct dwarf_index *index, uint64_t address, struct position *position);

/* Gives NULL unless the address is in a unit that has been read. */
bool dwarf_index_build_folder(struct dwarf_index *index, uint64_t address, const char **path);

void dwarf_index_close(struct dwarf_index *index);

#endif
