/* An ELF file or symbol listing. Addresses here are the file's own, unless they are said to be
 * run-time ones. A relocatable file is numbered as if loaded at 0. */
#ifndef SYMBOLS_IMAGE_IMAGE_H
#define SYMBOLS_IMAGE_IMAGE_H

#include <profio/record.h>

#include "base/input.h"
#include "base/text_list.h"
#include "symbols/image/context.h"
#include "symbols/image/functions.h"
#include "symbols/machines/machine.h"

enum {
    USUAL_PAGE = 1 << 12, /* where nothing gives the page size */
    LONGEST_BUILD_ID = 64
};

enum image_kind {
    IMAGE_FIXED,       /* an executable or a kernel, linked for one address */
    IMAGE_MOVABLE,     /* a shared library or a PIE */
    IMAGE_RELOCATABLE, /* a module, laid out section by section */
    IMAGE_LISTING
};

/* What is mapped as code in a linked file; a section of a module's one block. */
struct image_piece {
    uint64_t address, size, alignment;
    bool executable;
    uint64_t offset; /* in a linked file that has its code */
};

/* An executable section, or a segment in a file without sections. */
struct image_code {
    uint64_t address, size;
    const uint8_t *bytes; /* NULL in a debug file */
};

/* What ARM and MIPS files say of the bytes from an address on. */
struct code_mark {
    uint64_t address;
    enum code_kind {
        CODE_STANDARD,
        CODE_COMPRESSED, /* Thumb, MIPS16 or microMIPS */
        CODE_DATA
    } kind;
};

enum image_pin {
    PIN_NONE,
    PIN_ADDRESS, /* FILE@ADDR */
    PIN_SLIDE,   /* FILE@+SLIDE */
    PIN_KALLSYMS /* a slide from kallsyms, which yields to one in the capture */
};

/* Whether the linker of a file can fold functions with the same code. */
enum linker_kind {
    LINKER_NOT_SOUGHT,
    LINKER_UNKNOWN,
    LINKER_NEVER_FOLDS,
    LINKER_FOLDS
};

struct found_image {
    struct image *image; /* or NULL */
    const char *fault;   /* why a file that is there cannot be used, or NULL */
    const char *change;  /* how `image` shows that it is no longer what ran, or NULL */
    bool is_unconfirmed; /* the capture's build id may have been read from the wrong file */
    bool is_same_file;   /* its inode and its time show that it is the very file that ran */
    struct text_list tried;
};

struct image {
    struct symbol_context *context;
    const char *path;
    const char *target_path; /* where a capture says that it lay, or NULL */
    enum image_kind kind;
    const struct machine *machine; /* &machine_unknown for a listing */
    uint32_t elf_flags;
    const char *architecture; /* as struct profio_capture names it; NULL for a listing */
    const char *target;       /* the same, with class and byte order */
    unsigned address_bytes;   /* 4 or 8 */
    bool big_endian;
    uint64_t entry, lowest, highest;
    const char *interpreter; /* or NULL */
    const char *build_id;    /* in hex, or NULL */
    VECTOR(struct image_piece) pieces;
    size_t unplaced_pieces; /* the last so many, of a module, which only a kallsyms can place */
    VECTOR(struct image_code) code; /* sorted and disjoint */
    bool is_given;        /* by the user; a capture can name any other file, so none is quoted */
    uint64_t first_bytes; /* their hash, when an ELF file was opened */
    enum image_pin pin;
    uint64_t pin_value;

    bool symbols_loaded;
    const char *fault; /* set if part of the symbols could not be read */
    struct function_table functions;
    enum linker_kind linker;
    VECTOR(struct code_mark) marks; /* sorted once the symbols are loaded */
    struct table modules;           /* the names of those in a kallsyms */
    bool hides_addresses;           /* a kallsyms of zeros, which names nothing */
    bool may_be_other_boot; /* a kernel's listing that is known only to be of the right build */
    bool is_generated;      /* a listing of code that was made at run time */

    bool debug_sought, dwarf_sought, has_warned_of_lines;
    struct found_image debug; /* its separate debug file */
    struct dwarf_index *dwarf;

    /* Of a debug file. */
    const struct image *stripped;
    uint64_t shift; /* from its addresses to those of `stripped` */

    struct input input;
    struct elf_file *elf;
    struct arena arena;
};

/* Reads an ELF file's headers only; a listing is read whole. The context owns the result. */
enum profio_status image_open(struct symbol_context *context, const char *path,
                              struct image **result, struct profio_error *error);

/* The same for a compressed ELF file inside another. */
enum profio_status image_open_compressed(struct symbol_context *context, const char *name,
                                         struct bytes compressed, struct image **result,
                                         struct profio_error *error);

/* The same for an ELF file in memory, which it copies. */
enum profio_status image_open_copy(struct symbol_context *context, const char *name,
                                   struct bytes bytes, struct image **result);

/* A listing of one function at 0. NULL when memory runs out. */
struct image *image_of_function(struct symbol_context *context, const char *name, uint64_t size);

/* Like image_open, for "FILE", "FILE@ADDR" or "FILE@+SLIDE". If FILE is a folder and `in_folder` is
 * not NULL, the first file of that list which is in it is meant. */
enum profio_status image_open_pinned(struct symbol_context *context, const char *argument,
                                     const char *const *in_folder, struct image **image,
                                     struct profio_error *error);

/* Fails if its file has been overwritten in place since it was opened. */
enum profio_status image_check_unchanged(const struct image *image, struct profio_error *error);

/* Whether both have a build id, and those differ by more than perf's padding or cutting to 20
 * bytes. */
bool image_is_other_build(const struct image *image, const char *build_id);

/* Whether it has a build id, and that is not another. */
bool image_is_build(const struct image *image, const char *build_id);

/* The code section that holds the address, or NULL. */
const struct image_code *image_code_at(const struct image *image, uint64_t address);

/* What the bytes at an address are. `end` gets the address of the next mark, or UINT64_MAX. The
 * symbols must be loaded. */
enum code_kind image_code_kind(const struct image *image, uint64_t address, uint64_t *end);

bool image_code_is_big_endian(const struct image *image);

/* Clears the bit that marks Thumb, MIPS16 and microMIPS code. */
uint64_t image_instruction_address(const struct image *image, uint64_t address);

/* Whether the file holds the bytes of its code. A listing or a debug file does not. */
bool image_has_code(const struct image *image);

/* In hex. NULL when memory runs out. */
const char *build_id_text(struct arena *arena, struct bytes id);

void image_close(struct image *image);

#endif
