/* The functions, inlined copies and lines of one compilation unit. Addresses are DWARF's own. */
#ifndef SYMBOLS_DWARF_UNIT_H
#define SYMBOLS_DWARF_UNIT_H

#include "symbols/dwarf/handle.h"
#include "symbols/dwarf/sequences.h"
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
    VECTOR(struct unit_scope) scopes;
    struct span_map spans;
    struct sequences sequences; /* empty where libdw's rows serve */
};

/* Warns once, with libdw's last error. */
void dwarf_note_damage(struct dwarf_source *source, const char *part, uint64_t offset);

/* False for code that the linker discarded, which keeps its entries, at 0 or far outside. */
bool dwarf_range_is_real(const struct dwarf_source *source, uint64_t start, uint64_t end);

/* Of the entry, or of one that it refers to; or NULL. */
const char *dwarf_text_of(Dwarf_Die *die, unsigned name);

/* Its linkage name, or else its name; or NULL. */
const char *dwarf_symbol_of(Dwarf_Die *die);

/* Sets only what it finds. */
void unit_find(struct dwarf_source *source, struct unit *unit, uint64_t address,
               struct position *position);

/* Walks the unit's entries. */
void unit_list_scopes(struct dwarf_source *source, struct unit *unit, Dwarf_Die *root);

void unit_read_lines(struct dwarf_source *source, struct unit *unit);

/* `scope` is that of the address, or NULL. */
struct source_line unit_line(struct dwarf_source *source, struct unit *unit, uint64_t address,
                             const struct scope *scope);

/* By its number in the unit's table; or NULL. */
const struct source_file *unit_file(struct dwarf_source *source, Dwarf_Die *unit, uint32_t number);

void unit_free(struct unit *unit);

#endif
