/* The functions, inlined copies and lines of one compilation unit. Addresses are DWARF's own. */
#ifndef SYMBOLS_DWARF_UNIT_H
#define SYMBOLS_DWARF_UNIT_H

#include "symbols/dwarf/handle.h"
#include "symbols/dwarf/spans.h"
#include "symbols/positions.h"

/* What all units of an image share. */
struct dwarf_source {
    struct image *image, *file;
    struct dwarf_handle handle;
    uint64_t shift;     /* from DWARF's addresses to the image's */
    struct table files; /* a path that libdw owns, to its struct source_file */
    struct arena arena;
    bool is_damaged, lacks_split_unit; /* each is warned of once */
    bool failed;                       /* memory ran out */
};

/* Named only when an address lands in it. */
struct unit_scope {
    void *entry;  /* for dwarf_die_addr_die */
    size_t outer; /* an index plus 1, or 0 */
    const struct scope *named;
};

/* Set `die` and zero the rest. */
struct unit {
    Dwarf_Die die;
    bool is_read;
    bool has_discarded_code; /* on top of a real function at 0 */
    VECTOR(struct unit_scope) scopes;
    struct span_map spans;
};

/* Warns once, with libdw's last error. */
void dwarf_note_damage(struct dwarf_source *source, const char *part, uint64_t offset);

/* False for code that the linker discarded, which keeps its entries, at 0 or far outside. */
bool dwarf_range_is_real(const struct dwarf_source *source, uint64_t start);

/* Sets only what it finds. */
void unit_find(struct dwarf_source *source, struct unit *unit, uint64_t address,
               struct position *position);

/* Walks the unit's entries. */
void unit_list_scopes(struct dwarf_source *source, struct unit *unit, Dwarf_Die *root);

void unit_free(struct unit *unit);

#endif
