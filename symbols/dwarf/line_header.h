/* The header of a line table. libdw gives its files only with all its rows decoded and sorted. */
#ifndef SYMBOLS_DWARF_LINE_HEADER_H
#define SYMBOLS_DWARF_LINE_HEADER_H

#include "base/vector.h"
#include "symbols/dwarf/forms.h"

struct line_header {
    struct encoding encoding;
    unsigned address_step, line_range, opcode_base;
    int line_base;
    const uint8_t *operand_counts; /* of the standard opcodes, from 1 */
    struct cursor files, program;
};

struct listed_file {
    const char *folder, *name; /* either may be NULL; so is a folder that is the compiler's own */
    const uint8_t *checksum;   /* its MD5, or NULL */
    const struct source_file *source; /* NULL; the caller may cache its lookup here */
};

/* The files, indexed by their numbers. A zeroed list is empty; free(list.items) frees it. */
struct listed_files {
    VECTOR(struct listed_file) list;
};

struct string_sections {
    struct bytes plain, of_lines; /* .debug_str and .debug_line_str */
};

/* False if the table at the cursor is damaged. */
bool line_header_read(struct line_header *header, struct cursor table);

/* Leaves the list empty if it is damaged or its names are elsewhere. False when memory runs out. */
bool line_header_list_files(const struct line_header *header, const struct string_sections *strings,
                            struct listed_files *files);

#endif
