/* An ELF file or symbol listing. Addresses here are the file's own, unless they are said to be
 * run-time ones. A relocatable file is numbered as if loaded at 0. */
#ifndef SYMBOLS_IMAGE_H
#define SYMBOLS_IMAGE_H

#include <profio/record.h>

#include "base/arena.h"
#include "base/input.h"
#include "base/warnings.h"
#include "symbols/functions.h"

enum {
    USUAL_PAGE = 1 << 12 /* where nothing gives the page size */
};

enum image_kind {
    IMAGE_FIXED,       /* an executable or a kernel, linked for one address */
    IMAGE_MOVABLE,     /* a shared library or a PIE */
    IMAGE_RELOCATABLE, /* a module, laid out section by section */
    IMAGE_LISTING
};

/* Code in a linked file; any loaded section in a relocatable one. */
struct image_piece {
    uint64_t address, size, alignment;
    bool executable;
};

/* What the user put after the '@' of FILE@ADDR. */
enum image_pin {
    PIN_NONE,
    PIN_ADDRESS,
    PIN_SLIDE
};

struct image {
    const char *path;
    enum image_kind kind;
    unsigned machine;         /* EM_NONE for a listing */
    const char *architecture; /* as struct profio_capture names it; NULL for a listing */
    unsigned address_bytes;   /* 4 or 8 */
    uint64_t entry, lowest;
    const char *interpreter; /* or NULL */
    const char *build_id;    /* in hex, or NULL */
    VECTOR(struct image_piece) pieces;
    enum image_pin pin;
    uint64_t pin_value;

    bool symbols_loaded;
    const char *fault; /* set if part of the symbols could not be read */
    struct function_table functions;

    struct input input;
    struct elf_file *elf;
    struct arena arena;
};

/* Reads an ELF file's headers only; a listing is read whole. */
enum profio_status image_open(const char *path, struct image **result, struct profio_error *error);

/* The same for "FILE", "FILE@ADDR" or "FILE@+SLIDE". If FILE is a folder and `in_folder` is not
 * NULL, that file in it is meant. */
enum profio_status image_open_pinned(const char *argument, const char *in_folder,
                                     struct image **image, struct profio_error *error);

/* Does its work once. False when memory runs out. */
bool image_load_symbols(struct image *image);

/* Warns if the loaded symbols are damaged, or if there are none. */
void image_warn_of_symbols(const struct image *image, struct warnings *warnings);

/* Whether both have a build id, and those differ by more than a padding of zeros. */
bool image_is_other_build(const struct image *image, const char *build_id);

/* An address inside the call instruction that `return_address` follows. */
uint64_t image_call_address(const struct image *image, uint64_t return_address);

void image_close(struct image *image);

#endif
