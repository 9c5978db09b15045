/* An image's machine code, as the analysis of frames reads it. Addresses have bit 0 set in Thumb
 * and MIPS16 code. */
#ifndef SYMBOLS_UNWIND_CODE_H
#define SYMBOLS_UNWIND_CODE_H

#include "symbols/image/image.h"
#include "symbols/unwind/rule.h"

/* An analysis mostly ends with "not known". It also does when memory runs out, and then sets
 * `is_out_of_memory`, which the owner must test. */
struct code {
    struct image *image;
    const struct convention *convention;
    unsigned word_size;
    bool is_out_of_memory;
    const struct image_code *section; /* the latest that was read, or NULL */
    struct table rules;
    struct arena arena;
};

/* An instruction together with its delay slot. */
struct step {
    struct operation operation, slot;
    uint64_t next; /* the address behind both */
};

/* The bounds of a function, or of a part that the compiler has split off. */
struct extent {
    uint64_t start, end; /* `start` has the mode bit. Both are 0 if they are not known */
    const char *name;    /* or NULL */
};

static inline uint64_t code_plain_address(const struct code *code, uint64_t address)
{
    return address & ~(uint64_t)code->image->machine->has_mode_bit;
}

static inline bool extent_holds(struct extent extent, uint64_t address)
{
    return address >= extent.start && address < extent.end;
}

/* Returns `has_memory`. */
static inline bool code_check_memory(struct code *code, bool has_memory)
{
    code->is_out_of_memory |= !has_memory;
    return has_memory;
}

/* Its instructions can be read only if the machine has a convention. */
struct code code_of(struct image *image);

/* Where there is no code, or none that is known, the flow is FLOW_STOP. */
void code_read(struct code *code, uint64_t address, struct step *step);

/* Reads the call that a return address follows. False if there is none. */
bool code_read_call(struct code *code, uint64_t return_address, struct step *step);

/* Whether the operation calls a function that is known never to return. */
bool code_never_returns(const struct code *code, const struct operation *operation);

/* Adds the mode bit to an address that was sampled, and so may lack it. */
uint64_t code_with_mode(const struct code *code, uint64_t address);

/* The only copy of a rule, which lives as long as `code`; or NULL. */
const struct frame_rule *code_keep_rule(struct code *code, const struct frame_rule *rule);

#endif
