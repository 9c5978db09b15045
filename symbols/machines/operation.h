/* What an instruction does to the flow of control, the stack pointer and the saved registers. That
 * is all that unwinding needs, and it does not depend on a disassembler.
 *
 * Registers have the numbers of their machine's instruction encoding. An address of Thumb, MIPS16
 * or microMIPS code has bit 0 set. */
#ifndef SYMBOLS_MACHINES_OPERATION_H
#define SYMBOLS_MACHINES_OPERATION_H

#include "base/cursor.h"
#include "base/macros.h"

enum {
    X86_LINK = 16, /* stands for the return address, which x86 keeps on the stack */
    POWERPC_LINK = 32,
    REGISTER_PC = 33,
    REGISTER_COUNT,
    REGISTER_ZERO = REGISTER_COUNT, /* as the base of an effect, the constant 0 */
    NO_REGISTER,
    MAX_EFFECTS = 18
};

#define REGISTER_BIT(number) ((uint64_t)1 << (number))
#define REGISTER_RANGE(first, last) (2 * REGISTER_BIT(last) - REGISTER_BIT(first))

enum flow {
    FLOW_NEXT,
    FLOW_CALL,
    FLOW_JUMP,
    FLOW_RETURN,
    FLOW_STOP /* a trap, or bytes that are no known instruction */
};

/* Where a call or a jump leads. */
enum destination {
    TO_UNKNOWN,
    TO_ADDRESS,  /* `target` */
    TO_SLOT,     /* the address that is stored at `target` */
    TO_FUNCTION, /* some function, and never a place in the present one */
    TO_CASE      /* some case of a switch; `target` is one of them, or 0 */
};

struct effect {
    enum effect_kind {
        EFFECT_SET,      /* number = base + offset */
        EFFECT_ADD,      /* number = base + the register that `offset` numbers */
        EFFECT_SUBTRACT, /* number = base - the register that `offset` numbers */
        EFFECT_OR,       /* number = base | offset */
        EFFECT_LOAD,     /* number = the word at base + offset */
        EFFECT_STORE     /* the word at base + offset = number */
    } kind;
    uint8_t number, base;
    int64_t offset;
};

/* Data that lies among the code, as in ARM and MIPS16 programs. */
struct inline_data {
    uint64_t address; /* or 0 */
    /* Of a literal that is loaded, or of an entry in a jump's table. It is 0 if the instruction
     * only takes the address. */
    unsigned size;
};

struct operation {
    unsigned size;
    enum flow flow;
    enum destination destination;
    uint64_t target;
    uint8_t via; /* the register that holds the destination after the effects, or NO_REGISTER */
    uint8_t conditional_count; /* how many of the next instructions it makes conditional */
    bool is_conditional, is_padding;
    bool is_entry_mark; /* where an indirect call may arrive */
    bool has_delay_slot, skips_slot_unless_taken;
    struct inline_data data;
    uint64_t clobbered; /* the registers that get other values, after the effects */
    unsigned effect_count;
    struct effect effects[MAX_EFFECTS];
};

/* An instruction, and the code that follows it. */
struct code_site {
    struct cursor code;
    uint64_t address, section_address; /* the second is that of the cursor's first byte */
    uint32_t elf_flags;
    unsigned word_size; /* of a register */
};

/* Decoders start from an operation that does nothing, and leave the size to their caller: it is
 * how far they moved the cursor. They fail the cursor for what they do not know. */
void x86_decode(struct code_site *site, struct operation *operation);
void arm_decode(struct code_site *site, struct operation *operation);
void thumb_decode(struct code_site *site, struct operation *operation);
void aarch64_decode(struct code_site *site, struct operation *operation);
void mips_decode(struct code_site *site, struct operation *operation);
void mips16_decode(struct code_site *site, struct operation *operation);
void powerpc_decode(struct code_site *site, struct operation *operation);
void riscv_decode(struct code_site *site, struct operation *operation);

/* The helpers of the decoders. */

static inline uint64_t extend_sign(uint64_t value, unsigned bits)
{
    uint64_t sign = (uint64_t)1 << (bits - 1);
    return ((value & (2 * sign - 1)) ^ sign) - sign;
}

/* The bits from `high` down to `low`, as manuals number them. */
static inline uint32_t bits_of(uint32_t word, unsigned high, unsigned low)
{
    return word >> low & (UINT32_MAX >> (31 - high + low));
}

static inline int64_t signed_bits_of(uint32_t word, unsigned high, unsigned low)
{
    return (int64_t)extend_sign(word >> low, high - low + 1);
}

static inline void add_effect(struct operation *operation, enum effect_kind kind, unsigned number,
                              unsigned base, int64_t offset)
{
    if (number != REGISTER_ZERO)
        operation->effects[operation->effect_count++] =
            (struct effect){kind, (uint8_t)number, (uint8_t)base, offset};
}

static inline void clobber(struct operation *operation, unsigned number)
{
    operation->clobbered |= REGISTER_BIT(number);
}

/* `number` moves to or from the word at `base` + `offset`, and then `base` changes by `change`. A
 * change comes first, so that a load into `base` itself stands. */
static inline void add_transfer(struct operation *operation, bool is_load, unsigned number,
                                unsigned base, int64_t offset, int64_t change)
{
    if (change)
        add_effect(operation, EFFECT_SET, base, base, change);
    add_effect(operation, is_load ? EFFECT_LOAD : EFFECT_STORE, number, base, offset - change);
}

static inline void go_to(struct operation *operation, enum flow flow, uint64_t target)
{
    operation->flow = flow;
    operation->destination = TO_ADDRESS;
    operation->target = target;
}

static inline void branch_to(struct operation *operation, uint64_t target)
{
    go_to(operation, FLOW_JUMP, target);
    operation->is_conditional = true;
}

static inline void go_via(struct operation *operation, enum flow flow, unsigned number)
{
    operation->flow = flow;
    operation->via = (uint8_t)number;
}

#endif
