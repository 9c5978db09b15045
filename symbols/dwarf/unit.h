/* The functions, inlined copies and lines of one compilation unit. Addresses are DWARF's own. */
#ifndef SYMBOLS_DWARF_UNIT_H
#define SYMBOLS_DWARF_UNIT_H

#include <pthread.h>
#include <stdatomic.h>

#include "symbols/dwarf/entries.h"
#include "symbols/dwarf/handle.h"
#include "symbols/dwarf/sequences.h"
#include "symbols/dwarf/spans.h"
#include "symbols/image/position.h"

/* What all units of an image share. Only the last three fields change while units are read. */
struct dwarf_source {
    struct image *image, *file;
    struct dwarf_handle handle;
    uint64_t shift; /* from DWARF's addresses to the image's */
    struct bytes info, abbreviations, lines;
    struct string_sections strings;
    pthread_mutex_t context_lock; /* for the names and files of the image's context */
    atomic_size_t byte_budget;    /* see dwarf_spend_budget */
    atomic_size_t resident_bytes; /* see dwarf_mark_read */
};

/* What one thread needs to read units. A libdw handle must not be shared, so each has its own, and
 * a unit stays with the reader that it started with. */
struct dwarf_reader {
    struct dwarf_source *source;
    Dwarf *dwarf, *shared; /* `shared` is the file that dwz made, or NULL */
    struct entries entries;
    struct table files;   /* maps a Dwarf_CU to its struct listed_files */
    struct table origins; /* maps the address of an abstract entry to its struct scope */
    struct arena arena;
    bool has_listed_units;
};

/* Says what could not be read. `part` is NULL if there is no damage. */
struct damage {
    const char *part, *cause;
    uint64_t offset;
};

/* A function or an inlined copy. Its name is read only when an address lands in it. */
struct unit_scope {
    Dwarf_Die die;
    size_t outer; /* the index of the enclosing scope plus 1, or 0 if there is none */
    const struct scope *named;
};

/* A unit is read when the first address lands in it. */
struct unit {
    struct dwarf_reader *_Atomic reader;
    Dwarf_Off offset;
    Dwarf_Die die;
    bool is_read, was_read, lacks_split_unit; /* the second stays set after unit_forget */
    struct damage damage;                     /* the first that was met */
    VECTOR(struct unit_scope) scopes;
    struct span_map spans;
    struct sequences sequences;
};

/* Records damage with libdw's last error, unless some is recorded already. */
void damage_note(struct damage *damage, const char *part, uint64_t offset);

/* Charges the bytes of a line table or a range list. False once the total far exceeds the size of
 * the sections, as it does in a hostile file where all entries name one long list. */
bool dwarf_spend_budget(struct dwarf_source *source, size_t size);

/* Notes that the pages around so many bytes of .debug_info were read. Every few megabytes it takes
 * the large sections out of resident memory, where a kernel's would fill hundreds. */
void dwarf_mark_read(struct dwarf_source *source, size_t size);

/* libdw reads the header of every unit ahead of the one that it is asked for, and remembers them.
 * This lets it do so while their pages are released. */
void dwarf_list_units(struct dwarf_reader *reader);

/* Iterates over the ranges of an entry, starting from zeros. */
struct range_walk {
    ptrdiff_t next; /* negative after damage, or once the byte budget is spent */
    size_t count;
    Dwarf_Addr base, start, end;
};

bool dwarf_next_range(struct dwarf_source *source, Dwarf_Die *die, struct range_walk *walk);

/* False for code that the linker discarded. Its entries remain, at address 0 or far away. */
bool dwarf_range_is_real(const struct dwarf_source *source, uint64_t start, uint64_t end);

/* A string attribute of the entry or of one that it refers to; or NULL. */
const char *dwarf_text_of(Dwarf_Die *die, unsigned name);

/* The entry's linkage name, or else its plain name, or NULL. */
const char *dwarf_symbol_of(Dwarf_Die *die);

/* The next five return false when memory runs out. */

/* Fills in as much of a zeroed position as the unit knows. */
bool unit_find(struct unit *unit, uint64_t address, struct position *position);

/* Lists the functions and inlined copies among the entries under `root`. */
bool unit_list_scopes(struct unit *unit, Dwarf_Die *root);

bool unit_read_lines(struct unit *unit);

/* Sets the line of a position whose scope is already known. */
bool unit_find_line(struct unit *unit, uint64_t address, struct position *position);

/* `source` gets the file with that number in the table of any unit, or NULL. */
bool unit_file(struct dwarf_reader *reader, Dwarf_CU *unit, uint32_t number,
               const struct source_file **source);

/* Frees the tables that answered the queries so far; the answers stay valid. It does so only once,
 * so that a unit that is in steady use is read at most twice. */
void unit_forget(struct unit *unit);

void unit_free(struct unit *unit);

#endif
