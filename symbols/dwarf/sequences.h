/* A unit's line table with its sequences kept apart. libdw sorts all rows together, which is slow,
 * and mixes up those of code that the linker discarded or folded with the real ones. */
#ifndef SYMBOLS_DWARF_SEQUENCES_H
#define SYMBOLS_DWARF_SEQUENCES_H

#include "symbols/dwarf/line_header.h"

struct line_row {
    uint64_t address;
    uint32_t file, line;
};

struct sequence {
    uint64_t start, end;
    uint64_t reach; /* the highest end of this and all earlier sequences */
    size_t first_row, row_count;
};

/* Zeroed, it is empty. */
struct sequences {
    VECTOR(struct sequence) list; /* by start */
    VECTOR(struct line_row) rows;
    bool is_cut;
};

/* Reads every complete sequence of a line table. False when memory runs out. */
bool sequences_read(struct sequences *sequences, const struct line_header *header);

/* The row in effect at an address of the sequence. */
const struct line_row *sequence_row(const struct sequences *sequences,
                                    const struct sequence *sequence, uint64_t address);

void sequences_free(struct sequences *sequences);

#endif
