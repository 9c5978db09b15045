/* Steps through the entries of a unit, and reads only their tags. Most describe types and data, and
 * libdw takes five times as long to get past them. What an entry says is still left to libdw. */
#ifndef SYMBOLS_DWARF_ENTRIES_H
#define SYMBOLS_DWARF_ENTRIES_H

#include <elfutils/libdw.h>

#include "base/vector.h"
#include "symbols/dwarf/forms.h"

struct entry {
    Dwarf_Die die;
    unsigned tag;
    size_t depth;    /* 0 for the unit's own */
    bool has_ranges; /* it has DW_AT_ranges or DW_AT_low_pc */
};

/* How to skip an entry that has this abbreviation. */
struct abbreviation {
    uint64_t code;
    unsigned tag;
    bool has_children, has_ranges;
    uint32_t first_step, step_count;
    size_t rest; /* the bytes that follow the last step */
};

/* A run of values with fixed sizes, followed by one value that has to be read. */
struct skip_step {
    size_t skip;
    uint64_t form;
    bool is_sibling;
};

/* A zeroed one is ready for entries_start. It can be used for one unit after another. */
struct entries {
    VECTOR(struct abbreviation) table; /* by code */
    VECTOR(struct skip_step) steps;
    const void *abbreviations; /* the bytes that `table` was read from */
    struct encoding encoding;

    Dwarf_Die root;
    size_t root_position;
    struct cursor cursor; /* over the unit; failed if that is damaged */
    size_t depth;         /* of the next entry */
    uint64_t sibling;     /* the position of the last entry's sibling, or 0 if unknown */
};

/* `info` and `abbreviations` are the sections that hold the unit of `root`. False when memory runs
 * out. */
bool entries_start(struct entries *entries, Dwarf_Die *root, struct bytes info,
                   struct bytes abbreviations, bool big_endian);

/* Gives the next entry that is no deeper than `deepest`. False at the end of the unit, and at
 * damage. */
bool entries_next(struct entries *entries, size_t deepest, struct entry *entry);

void entries_free(struct entries *entries);

#endif
