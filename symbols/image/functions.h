/* An image's symbol table. It turns the raw symbols into at most one function for each address. */
#ifndef SYMBOLS_IMAGE_FUNCTIONS_H
#define SYMBOLS_IMAGE_FUNCTIONS_H

#include <stdint.h>

#include "base/table.h"

/* Where symbols share an address, the earlier kind gives the name. */
enum symbol_kind {
    SYMBOL_FUNCTION,
    SYMBOL_UNTYPED, /* in code, but not declared a function */
    SYMBOL_BOUNDARY /* names no code, and only ends the unsized symbol before it */
};

enum symbol_binding {
    BINDING_GLOBAL,
    BINDING_WEAK,
    BINDING_LOCAL
};

struct raw_symbol {
    uint64_t address;
    uint64_t size;  /* 0 if unknown */
    uint64_t limit; /* the furthest that it may end, if it has no size */
    const char *name;
    enum symbol_kind kind;
    enum symbol_binding binding;
    const char *module;                      /* in a kallsyms; interned, or NULL */
    const struct raw_symbol *next_same_name; /* set by functions_index_names */
};

struct function {
    uint64_t address, end;
    const char *name, *module;
    bool has_aliases; /* further symbols have its address and its size */
};

struct function_span {
    uint64_t start, end;
    struct function function;
};

/* Addresses that get no name because a JIT map gives them two. */
struct overlap {
    uint64_t start, end;
};

/* What an ARM or MIPS symbol says about the bytes from its address on. */
struct code_mark {
    uint64_t address;
    enum code_kind {
        CODE_STANDARD,
        CODE_COMPRESSED, /* Thumb, MIPS16 or microMIPS */
        CODE_DATA
    } kind;
};

/* Whether the file's linker can do identical code folding. */
enum linker_kind {
    LINKER_NOT_SOUGHT,
    LINKER_UNKNOWN,
    LINKER_NEVER_FOLDS,
    LINKER_FOLDS
};

/* See symbol_runs.h. */
struct run_symbol {
    uint64_t address;
    const char *name; /* NULL for the first of a run, which is a raw symbol too */
};

struct symbol_runs {
    VECTOR(struct run_symbol) list;     /* by address */
    struct function *functions;         /* for each, filled in when it is found */
    struct function_span *former_spans; /* from before the runs were expanded */
};

/* A zeroed table is empty. Names are not copied. */
struct function_table {
    bool is_loaded;
    const char *fault;             /* why some of the symbols could not be read, or NULL */
    VECTOR(struct raw_symbol) raw; /* sorted by functions_build */
    struct table by_name;
    VECTOR(struct function_span) spans; /* sorted and disjoint */
    VECTOR(uint64_t) span_index;        /* every fourth span's start; small enough for the cache */
    VECTOR(struct overlap) overlaps;    /* sorted by both ends */
    VECTOR(struct code_mark) marks;     /* sorted once the symbols are loaded */
    enum linker_kind linker;
    bool has_local_symbols, has_text_symbol;
    uint64_t text_symbol; /* the address of `_text`, by which a Linux kernel is placed */

    /* Only for a kernel's listing. */
    struct symbol_runs runs;
    struct table modules;   /* the names of the modules in it */
    bool hides_addresses;   /* every address is 0, as kptr_restrict makes them */
    bool may_be_other_boot; /* it was found by a search, which proves only its build */
};

/* Mapping symbols such as $t and $x.1, MIPS labels such as $L12, and other assemblers' labels. */
bool is_assembler_label(const char *name);

/* False when memory runs out. */
bool functions_add(struct function_table *table, struct raw_symbol symbol);

/* Sorts the raw symbols and makes spans of them. False when memory runs out. */
bool functions_build(struct function_table *table);

/* Adds to a built table. False when memory runs out. */
bool functions_add_marks(struct function_table *table, const struct code_mark *marks, size_t count);

/* Like functions_build, for a JIT map, whose sized symbols never nest. Where two overlap, neither
 * wins. */
bool functions_build_unambiguous(struct function_table *table);

const struct function *functions_find(const struct function_table *table, uint64_t address);

bool functions_overlap_at(const struct function_table *table, uint64_t address);

/* Readies a built table for functions_named, once. False when memory runs out. */
bool functions_index_names(struct function_table *table);

/* The head of the list of symbols with that name, or NULL. */
const struct raw_symbol *functions_named(const struct function_table *table, const char *name,
                                         size_t length);

/* Leaves the table empty. */
void functions_free(struct function_table *table);

#endif
