/* Chooses the rule for an address of one image, from its tables and its code. */
#ifndef SYMBOLS_UNWIND_UNWINDER_H
#define SYMBOLS_UNWIND_UNWINDER_H

#include "symbols/unwind/cfi.h"
#include "symbols/unwind/prologue.h"

enum {
    MOST_RULES = 4
};

struct unwinder {
    struct code code;
    struct cfi_tables tables;
    struct table maps, rule_lists;
    struct table exits, entrances, recursions, slots; /* exits.c fills these in */
    bool has_slots;
    /* It is part of a Linux kernel that unwinds by ORC tables, or on MIPS and ARM by other means
     * than frame records. */
    bool has_own_unwinder;
    bool is_c_library, is_go;
    bool is_static; /* so the code that starts the program and its threads is its own */
    bool is_blank;  /* its code is nothing but padding, so the real one was taken out */
};

/* An instruction at which a function was stopped. */
struct code_place {
    uint64_t address;
    bool is_interrupted; /* otherwise it is a return address */
};

/* Whether the file has code of a machine that profio can unwind. */
bool image_can_unwind(const struct image *image);

/* That must hold, and its symbols must be loaded. NULL when memory runs out. */
struct unwinder *unwinder_open(struct image *image);

/* The rule that is most likely right, or NULL. */
const struct frame_rule *unwinder_rule(struct unwinder *unwinder, struct code_place place);

/* Further rules to try if that one leads nowhere. The list ends with NULL. */
const struct frame_rule *const *unwinder_other_rules(struct unwinder *unwinder,
                                                     struct code_place place);

/* An address inside the instruction, with the mode bit. */
uint64_t unwinder_instruction(const struct unwinder *unwinder, struct code_place place);

/* The function at such an address, with or without a name. */
struct extent unwinder_extent(struct unwinder *unwinder, uint64_t address);

/* What following the code from the function's start shows at such an address, or NULL. */
const struct frame_row *unwinder_row(struct unwinder *unwinder, uint64_t address);

enum pointer_use unwinder_pointer_use(struct unwinder *unwinder, struct code_place place);

/* Whether the extent is a part that was split off from a function, or a label in assembly. Those
 * start with a frame in place. */
bool unwinder_is_part(struct unwinder *unwinder, struct extent extent);

/* Whether the names show that the compiler or BOLT has split `part` off from `whole`, as with
 * "f.cold". */
bool extent_is_part_of(struct extent part, struct extent whole);

void unwinder_close(struct unwinder *unwinder);

#endif
