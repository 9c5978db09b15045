/* DWARF's call-frame information, in .eh_frame and .debug_frame. libdw cannot evaluate it for MIPS,
 * and is not in every build. Whatever is damaged describes no code. */
#ifndef SYMBOLS_UNWIND_CFI_H
#define SYMBOLS_UNWIND_CFI_H

#include "symbols/unwind/code.h"

enum {
    CFI_TABLE_COUNT = 4
};

struct cfi_place {
    uint64_t start;
    size_t offset;
};

/* A zeroed table is empty. */
struct cfi_table {
    const struct image *image; /* whose code it describes */
    struct bytes bytes;
    uint64_t address; /* at which the bytes are loaded */
    uint64_t shift;   /* from a debug file's addresses to the image's */
    bool is_debug_frame;

    /* The linker's sorted pairs of offsets from `search_base`, or else an index of our own. */
    struct bytes search_table;
    uint64_t search_base;
    VECTOR(struct cfi_place) index;
};

/* The description of a function: its FDE, and the CIE which that refers to. */
struct cfi_entry {
    const struct cfi_table *table;
    uint64_t start, end;
    struct cursor initial, program;
    uint64_t code_factor, return_column;
    int64_t data_factor;
    uint8_t encoding; /* of its addresses */
    bool is_signal_frame, is_compressed;
};

/* Those of an image and its debug files, .eh_frame first. Each is opened once the earlier lack an
 * address. They start zeroed. */
struct cfi_tables {
    struct cfi_table items[CFI_TABLE_COUNT];
    size_t count;
};

/* Looks in the first `count` tables. */
bool cfi_tables_find(struct cfi_tables *tables, struct code *code, uint64_t address, size_t count,
                     struct cfi_entry *entry);

/* The code around an address that cfi_tables_find has not found in any of them, up to the entries
 * on either side. */
struct extent cfi_tables_gap_at(const struct cfi_tables *tables, uint64_t address);

void cfi_tables_free(struct cfi_tables *tables);

/* Reads an address of the code, in the entry's encoding. */
uint64_t cfi_take_address(const struct cfi_entry *entry, struct cursor *cursor);

/* The rule at an address of the entry's. False if there is none that can be used. */
bool cfi_rule(const struct cfi_entry *entry, uint64_t address, struct frame_rule *rule);

#endif
