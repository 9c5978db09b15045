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

/* How to pass an unwanted entry whose code is one byte, and whose size or sibling is at a fixed
 * place. */
struct quick_skip {
    uint8_t size;    /* with the code; 0 if the entry needs the general way */
    uint8_t sibling; /* where its four-byte reference to that lies, or 0 if it has no children */
};

/* A zeroed one is ready for entries_start. It can be used for one unit after another. */
struct entries {
    VECTOR(struct abbreviation) table; /* by code */
    VECTOR(struct skip_step) steps;
    const void *abbreviations; /* the bytes that `table` was read from */
    struct encoding encoding;
    bool (*is_wanted)(unsigned tag);
    struct quick_skip quick_skips[UINT8_MAX + 1]; /* by an entry's first byte */

    Dwarf_Die root;
    size_t root_position;
    struct cursor cursor; /* over the unit; failed if that is damaged */
    size_t depth;         /* of the next entry */
    uint64_t sibling;     /* the position of the last entry's sibling, or 0 if unknown */
};

/* `info` and `abbreviations` are the sections that hold the unit of `root`. Entries whose tags are
 * not wanted may be left out, with all their children. False when memory runs out. */
bool entries_start(struct entries *entries, Dwarf_Die *root, struct bytes info,
                   struct bytes abbreviations, bool big_endian, bool (*is_wanted)(unsigned tag));

/* Gives the next entry that is no deeper than `deepest`. False at the end of the unit, and at
 * damage. */
bool entries_next(struct entries *entries, size_t deepest, struct entry *entry);

void entries_free(struct entries *entries);

#endif
