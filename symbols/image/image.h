/* An ELF file or a symbol listing. Addresses here are the file's own, not run-time ones. A
 * relocatable file is numbered as if it were loaded at 0. */
#ifndef SYMBOLS_IMAGE_IMAGE_H
#define SYMBOLS_IMAGE_IMAGE_H

#include <profio/record.h>

#include "base/input.h"
#include "base/text_list.h"
#include "symbols/image/context.h"
#include "symbols/image/functions.h"
#include "symbols/machines/machine.h"

enum {
    USUAL_PAGE = 1 << 12,  /* where nothing gives the page size */
    LONGEST_BUILD_ID = 64, /* in bytes */
    BUILD_ID_TEXT_SIZE = 2 * LONGEST_BUILD_ID + 1
};

enum image_kind {
    IMAGE_FIXED,       /* an executable or a kernel, linked for one address */
    IMAGE_MOVABLE,     /* a shared library or a PIE */
    IMAGE_RELOCATABLE, /* a module, laid out section by section */
    IMAGE_LISTING
};

/* A part that is loaded as a whole: a code segment of a linked file, or a module's section. */
struct image_piece {
    uint64_t address, size, alignment;
    bool executable;
    uint64_t offset; /* in the file; unused for a module */
};

/* An executable section, or a segment in a file without sections. */
struct image_code {
    uint64_t address, size;
    const uint8_t *bytes; /* NULL in a debug file */
};

/* What the file's headers say, and a link to each thing that another folder knows about it. */
struct image {
    struct symbol_context *context;
    const char *path;
    const char *pack_root; /* the tree of the pack that came with its capture, or NULL */
    struct input input;
    struct arena arena;

    enum image_kind kind;
    bool is_generated;             /* it lists code that was made at run time */
    const struct machine *machine; /* &machine_unknown for a listing */
    uint32_t elf_flags;
    const char *architecture; /* as struct profio_capture names it; NULL for a listing */
    const char *target;       /* the same with word size and byte order, for messages */
    unsigned address_bytes;   /* 4 or 8 */
    bool big_endian;
    uint64_t entry, lowest, highest;
    const char *interpreter; /* or NULL */
    const char *build_id;    /* in hex, or NULL */
    VECTOR(struct image_piece) pieces;
    size_t unplaced_pieces; /* how many of a module's last pieces only a kallsyms can place */
    VECTOR(struct image_code) code; /* sorted and disjoint */

    struct function_table functions; /* the symbol table, which names/load.h fills in */
    struct elf_file *elf;            /* elf/elf_file.h; NULL for a listing */
    struct debug_search *debug;      /* files/debug_file.h; never NULL */
    struct image_lines *lines;       /* names/positions.c; NULL until a line is asked for */
    struct go_table *go;             /* go/table.h; NULL unless its symbols or DWARF are lacking */
    struct unnamed_code *unnamed;    /* unwind/unnamed.c; NULL until such a function is sought */
    struct image_pin *pin;           /* placement/placement.h; NULL unless its address is fixed */
};

/* Whether both build ids exist, and differ by more than perf's padding or its cut to 20 bytes. */
bool build_ids_differ(const char *of_file, const char *recorded);

/* The same for an image's build id. */
bool image_is_other_build(const struct image *image, const char *build_id);

/* Whether the image has a build id, and `build_id` is the same or NULL. */
bool image_is_build(const struct image *image, const char *build_id);

/* The code section that holds the address, or NULL. */
const struct image_code *image_code_at(const struct image *image, uint64_t address);

/* A cursor at the address in that section, in the byte order of data; a failed one if it has none.
 */
struct cursor image_code_cursor(const struct image *image, uint64_t address);

/* What the bytes at an address are. `end` gets the address of the next mark, or UINT64_MAX. The
 * symbols must be loaded. */
enum code_kind image_code_kind(const struct image *image, uint64_t address, uint64_t *end);

bool image_code_is_big_endian(const struct image *image);

/* Clears the bit that marks Thumb, MIPS16 and microMIPS code. */
uint64_t image_instruction_address(const struct image *image, uint64_t address);

/* Whether the file holds the bytes of its code. A listing or a debug file does not. */
bool image_has_code(const struct image *image);

#endif
