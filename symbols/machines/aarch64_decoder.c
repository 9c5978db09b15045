#include "symbols/machines/operation.h"

enum {
    LINK = 30,
    SP = 31
};

/* Register 31 is the stack pointer in some places, and zero in the others. */
static unsigned or_zero(unsigned number)
{
    return number == SP ? REGISTER_ZERO : number;
}

static void decode_immediate(uint32_t word, uint64_t address, struct operation *operation)
{
    unsigned result = bits_of(word, 4, 0), group = bits_of(word, 25, 23),
             kind = bits_of(word, 30, 29);
    bool is_wide = word >> 31;
    if (group <= 1) { /* adr, adrp */
        uint64_t offset = extend_sign(bits_of(word, 23, 5) << 2 | kind, 21);
        add_effect(operation, EFFECT_SET, or_zero(result), REGISTER_ZERO,
                   (int64_t)(is_wide ? ((address >> 12) + offset) << 12 : address + offset));
    } else if (group == 2 && is_wide) { /* add, sub */
        int64_t amount = (int64_t)bits_of(word, 21, 10) << 12 * bits_of(word, 22, 22);
        add_effect(operation, EFFECT_SET, kind & 1 ? or_zero(result) : result, bits_of(word, 9, 5),
                   kind & 2 ? -amount : amount);
    } else if (group == 5) { /* movn, movz, movk */
        uint64_t value = (uint64_t)bits_of(word, 20, 5) << 16 * bits_of(word, 22, 21);
        add_effect(operation, kind == 3 ? EFFECT_OR : EFFECT_SET, or_zero(result),
                   kind == 3 ? or_zero(result) : REGISTER_ZERO, (int64_t)(kind ? value : ~value));
    } else {
        clobber(operation, group == 4 && kind != 3 ? result : or_zero(result));
    }
}

static void decode_registers(uint32_t word, struct operation *operation)
{
    unsigned result = bits_of(word, 4, 0), first = bits_of(word, 9, 5),
             second = or_zero(bits_of(word, 20, 16));
    if ((word & 0xffe0ffe0) == 0xaa0003e0) /* mov */
        add_effect(operation, EFFECT_SET, or_zero(result), second, 0);
    else if ((word & 0xbfe0fc00) == 0x8b206000) /* add and sub, which may use the stack pointer */
        add_effect(operation, word >> 30 & 1 ? EFFECT_SUBTRACT : EFFECT_ADD, result, first, second);
    else if (word >> 24 == 0x8b && result != SP) /* with a shift or an extension */
        add_effect(operation, EFFECT_ADD, result, first, NO_REGISTER);
    else if ((word & 0x3fe00000) == 0x0b200000)
        clobber(operation, result);
    else if ((word & 0x1fe00000) != 0x1a400000) /* conditional comparisons have no result */
        clobber(operation, or_zero(result));
}

static void transfer(struct operation *operation, uint32_t word, bool is_whole, unsigned number,
                     int64_t offset)
{
    bool is_load = bits_of(word, 22, 22), is_vector = bits_of(word, 26, 26);
    if (is_whole && !is_vector)
        add_transfer(operation, is_load, or_zero(number), bits_of(word, 9, 5), offset, 0);
    else if (is_load && !is_vector)
        clobber(operation, or_zero(number));
}

static void decode_pair(uint32_t word, struct operation *operation)
{
    unsigned size = word >> 30, mode = bits_of(word, 24, 23), base = bits_of(word, 9, 5),
             first = bits_of(word, 4, 0), second = bits_of(word, 14, 10);
    int64_t offset =
        signed_bits_of(word, 21, 15) * (4 << (bits_of(word, 26, 26) ? size : size >> 1));
    int64_t start = mode == 1 ? 0 : offset;
    /* A load into the base must come last. */
    transfer(operation, word, size == 2, first == base ? second : first,
             start + (first == base ? 8 : 0));
    transfer(operation, word, size == 2, first == base ? first : second,
             start + (first == base ? 0 : 8));
    if (mode & 1)
        add_effect(operation, EFFECT_SET, base, base, offset);
}

static void decode_memory(uint32_t word, struct operation *operation)
{
    unsigned number = bits_of(word, 4, 0), base = bits_of(word, 9, 5), mode = bits_of(word, 11, 10);
    bool is_whole = word >> 30 == 3 && !bits_of(word, 23, 23);
    bool is_general = !bits_of(word, 26, 26), is_prefetch = (word & 0xc4c00000) == 0xc0800000;
    if (bits_of(word, 29, 27) == 5) {
        decode_pair(word, operation);
        return;
    }
    if (bits_of(word, 29, 27) == 7 && bits_of(word, 24, 24)) {
        transfer(operation, word, is_whole, number, (int64_t)bits_of(word, 21, 10) * 8);
    } else if (bits_of(word, 29, 27) == 7 && !bits_of(word, 21, 21)) {
        int64_t offset = signed_bits_of(word, 20, 12);
        transfer(operation, word, is_whole, number, mode == 1 ? 0 : offset);
        if (mode & 1)
            add_effect(operation, EFFECT_SET, base, base, offset);
    } else {
        transfer(operation, word, false, number, 0);
    }
    /* Loads that extend the sign, and those of literals. */
    if (is_general && !is_prefetch &&
        ((bits_of(word, 29, 27) == 7 && bits_of(word, 23, 23)) || bits_of(word, 29, 27) == 3))
        clobber(operation, or_zero(number));
}

static void decode_branch(uint32_t word, uint64_t address, struct operation *operation)
{
    if (bits_of(word, 30, 26) == 5) { /* b, bl */
        go_to(operation, word >> 31 ? FLOW_CALL : FLOW_JUMP, address + 4 * extend_sign(word, 26));
    } else if (word >> 24 == 0x54 || bits_of(word, 30, 25) == 0x1a) { /* b.cond, cbz */
        branch_to(operation, address + 4 * extend_sign(word >> 5, 19));
    } else if (bits_of(word, 30, 25) == 0x1b) { /* tbz */
        branch_to(operation, address + 4 * extend_sign(word >> 5, 14));
    } else if (word >> 25 == 0x6b) { /* br, blr, ret and eret, perhaps with a signed pointer */
        static const enum flow flows[] = {FLOW_JUMP, FLOW_CALL, FLOW_RETURN, FLOW_STOP};
        unsigned number = bits_of(word, 9, 5);
        go_via(operation, flows[MIN_OF(bits_of(word, 23, 21), 3u)], number == SP ? LINK : number);
        /* Where branch targets are checked, only these two may lead to a function. */
        operation->destination = number == 16 || number == 17 ? TO_FUNCTION : TO_UNKNOWN;
    } else if ((word & 0xffe0001f) == 0xd4200000) { /* brk */
        operation->flow = FLOW_STOP;
    } else if (word >> 21 == 0x6a9) { /* mrs */
        clobber(operation, or_zero(bits_of(word, 4, 0)));
    }
    operation->is_padding = word == 0xd503201f;
}

void aarch64_decode(struct code_site *site, struct operation *operation)
{
    uint32_t word = cursor_u32(&site->code);
    unsigned group = bits_of(word, 28, 25);
    site->code.failed |= site->address % 4 != 0 || word >> 16 == 0;
    if (group >> 1 == 4)
        decode_immediate(word, site->address, operation);
    else if (group >> 1 == 5)
        decode_branch(word, site->address, operation);
    else if ((group & 5) == 4)
        decode_memory(word, operation);
    else if ((group & 7) == 5)
        decode_registers(word, operation);
    else if ((word & 0xffa0f800) == 0x04205000) /* addvl, addpl */
        clobber(operation, bits_of(word, 4, 0));
}
