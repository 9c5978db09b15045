/* The table by which Go's run-time system prints its own stacks, known as .gopclntab. Stripping
 * does not remove it. This reads that of Go 1.16 and later. Whatever is damaged describes no code.
 */
#ifndef SYMBOLS_GO_TABLE_H
#define SYMBOLS_GO_TABLE_H

#include "symbols/image/position.h"

struct go_table {
    struct image *image;
    enum go_version {
        GO_1_16 = 16,
        GO_1_18 = 18,
        GO_1_20 = 20
    } version;
    unsigned instruction_unit;
    uint64_t text;        /* from which the functions' addresses count; 0 in Go 1.16 */
    struct cursor module; /* at the linker's description of the whole program */
    uint64_t data_base;   /* from which a function's further tables count, once it is known */
    bool has_sought_data;
    size_t function_count;
    struct bytes names, unit_files, files, values, functions;
    struct table scopes;
};

struct go_function {
    struct function function;       /* its name may be NULL */
    uint32_t first_line;            /* or 0 */
    uint32_t first_file;            /* of its package, in `unit_files` */
    uint32_t files, lines, inlines; /* where those start in `values`, or 0 */
    uint64_t inline_tree;           /* from `data_base`; or UINT64_MAX */
};

/* Sets `image->go` if it has such a table, and adds the functions to its raw symbols if
 * `needs_symbols`. False when memory runs out. */
bool go_table_open(struct image *image, bool needs_symbols);

struct go_function go_function_at(const struct go_table *table, size_t index);

/* The index of the function that holds the address, or `function_count`. */
size_t go_function_index(const struct go_table *table, uint64_t address);

/* NULL if there is none at the offset. */
const char *go_text_at(struct bytes texts, uint64_t offset);

/* Fills in a zeroed position. False when memory runs out. */
bool go_position(struct go_table *table, uint64_t address, struct position *position);

#endif
