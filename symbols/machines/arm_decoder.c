/* ARM, and what its Thumb mode shares with it. */
#include "symbols/machines/arm_decoder.h"

unsigned arm_register(unsigned number)
{
    return number == ARM_PC ? REGISTER_PC : number;
}

/* A load of the program counter from the stack is a return, and any other a jump. */
static void go_by_load(struct operation *operation, unsigned base, enum destination otherwise)
{
    go_via(operation, base == ARM_SP ? FLOW_RETURN : FLOW_JUMP, REGISTER_PC);
    operation->destination = otherwise;
}

void arm_transfer(struct operation *operation, bool is_load, unsigned number, unsigned base,
                  int64_t offset, int64_t change)
{
    add_transfer(operation, is_load, arm_register(number), arm_register(base), offset, change);
    if (is_load && number == ARM_PC)
        go_by_load(operation, base, TO_FUNCTION);
}

void arm_transfer_list(struct operation *operation, bool is_load, uint32_t list, unsigned base,
                       int64_t offset, int64_t change)
{
    /* Old frames load the stack pointer too. The base gets its value last. */
    int64_t own_offset = offset;
    for (unsigned number = 0; number <= ARM_PC; number++) {
        if (!(list >> number & 1))
            continue;
        if (number == base)
            own_offset = offset;
        else
            add_transfer(operation, is_load, arm_register(number), base, offset, 0);
        offset += 4;
    }
    if (list >> base & 1)
        add_transfer(operation, is_load, base, base, own_offset, 0);
    if (change && !(is_load && list >> base & 1))
        add_effect(operation, EFFECT_SET, base, base, change);
    if (is_load && list >> ARM_PC & 1)
        go_via(operation, FLOW_RETURN, REGISTER_PC);
}

void arm_decode_list(uint32_t word, struct operation *operation)
{
    int64_t size = 4 * (int64_t)__builtin_popcount(word & 0xffff);
    bool steps_first = bits_of(word, 24, 24), rises = bits_of(word, 23, 23);
    arm_transfer_list(operation, bits_of(word, 20, 20), word & 0xffff, bits_of(word, 19, 16),
                      (rises ? 0 : -size) + (steps_first == rises ? 4 : 0),
                      !bits_of(word, 21, 21) ? 0
                      : rises                ? size
                                             : -size);
}

/* The program counter reads as two instructions ahead, rounded down to a word. */
void arm_note_data(const struct code_site *site, int64_t offset, unsigned size,
                   struct operation *operation)
{
    uint64_t counter = (site->address + (site->address & 1 ? 4 : 8)) & ~(uint64_t)3;
    operation->data = (struct inline_data){counter + (uint64_t)offset, size};
}

void arm_decode_coprocessor(const struct code_site *site, uint32_t word,
                            struct operation *operation)
{
    unsigned base = bits_of(word, 19, 16), other = bits_of(word, 15, 12);
    int64_t size = 4 * (int64_t)bits_of(word, 7, 0);
    if (bits_of(word, 27, 20) == 0xc5) { /* moves to two registers */
        clobber(operation, base);
        clobber(operation, other);
    } else if (bits_of(word, 27, 25) == 6 && bits_of(word, 21, 21)) { /* vpush and the like */
        add_effect(operation, EFFECT_SET, base, base, bits_of(word, 23, 23) ? size : -size);
    } else if ((word & 0x0f3f0e00) == 0x0d1f0a00) { /* vldr of a literal */
        arm_note_data(site, bits_of(word, 23, 23) ? size : -size, word & 0x100 ? 8 : 4, operation);
    } else if ((word & 0x0f100010) == 0x0e100010) { /* moves to one register */
        clobber(operation, other);
    }
}

void arm_load_literal(const struct code_site *site, unsigned number, int64_t offset,
                      struct operation *operation)
{
    arm_note_data(site, offset, 4, operation);
    struct cursor literal =
        cursor_at((struct bytes){site->code.data, site->code.size},
                  operation->data.address - site->section_address, site->code.big_endian);
    int64_t value = (int32_t)cursor_u32(&literal);
    if (number == ARM_PC)
        go_by_load(operation, ARM_PC, TO_FUNCTION);
    else if (literal.failed)
        clobber(operation, number);
    else
        add_effect(operation, EFFECT_SET, number, REGISTER_ZERO, value);
}

void arm_go_via(struct operation *operation, unsigned number)
{
    go_via(operation, number == ARM_LINK ? FLOW_RETURN : FLOW_JUMP, number);
    operation->destination = number == ARM_SCRATCH ? TO_FUNCTION : TO_UNKNOWN;
}

/* The offset and the change of a load or store with an immediate. */
static void transfer_indexed(uint32_t word, bool is_load, unsigned count, int64_t amount,
                             struct operation *operation)
{
    int64_t offset = bits_of(word, 23, 23) ? amount : -amount;
    bool is_ahead = bits_of(word, 24, 24);
    int64_t change = !is_ahead || bits_of(word, 21, 21) ? offset : 0;
    unsigned number = bits_of(word, 15, 12), base = bits_of(word, 19, 16);
    if (count == 2)
        arm_transfer_list(operation, is_load, 3u << number & 0xffff, base, is_ahead ? offset : 0,
                          change);
    else
        arm_transfer(operation, is_load, number, base, is_ahead ? offset : 0, change);
}

static void decode_single(const struct code_site *site, uint32_t word, struct operation *operation)
{
    unsigned number = bits_of(word, 15, 12), base = bits_of(word, 19, 16);
    bool is_load = bits_of(word, 20, 20), is_plain = !(word & 0x02400000);
    int64_t amount = bits_of(word, 11, 0);
    if (is_plain && is_load && base == ARM_PC)
        arm_load_literal(site, number, bits_of(word, 23, 23) ? amount : -amount, operation);
    else if (is_plain)
        transfer_indexed(word, is_load, 1, amount, operation);
    else if (is_load && number == ARM_PC)
        go_by_load(operation, ARM_PC, base == ARM_PC ? TO_CASE : TO_UNKNOWN);
    else if (is_load)
        clobber(operation, number);
    if (operation->destination == TO_CASE)
        arm_note_data(site, 0, 4, operation);
}

/* Multiplications, and the loads and stores of halves and pairs. */
static void decode_extra(const struct code_site *site, uint32_t word, struct operation *operation)
{
    unsigned kind = bits_of(word, 6, 5);
    bool is_pair = !bits_of(word, 20, 20) && kind >= 2;
    if (is_pair && bits_of(word, 22, 22)) {
        int64_t amount = bits_of(word, 11, 8) << 4 | bits_of(word, 3, 0);
        transfer_indexed(word, kind == 2, 2, amount, operation);
        if (bits_of(word, 19, 16) == ARM_PC)
            arm_note_data(site, bits_of(word, 23, 23) ? amount : -amount, 8, operation);
        return;
    }
    bool multiplies = kind == 0 && !bits_of(word, 24, 24);
    if (multiplies)
        clobber(operation, bits_of(word, 19, 16));
    if (multiplies ? bits_of(word, 23, 23) : kind == 0 || bits_of(word, 20, 20) || kind == 2)
        clobber(operation, bits_of(word, 15, 12));
}

static void decode_arithmetic(uint32_t word, struct operation *operation)
{
    enum {
        SUB = 2,
        ADD = 4,
        MOV = 13
    };
    unsigned opcode = bits_of(word, 24, 21), result = bits_of(word, 15, 12),
             first = arm_register(bits_of(word, 19, 16)),
             second = arm_register(bits_of(word, 3, 0));
    bool is_immediate = bits_of(word, 25, 25), is_plain = !is_immediate && !bits_of(word, 11, 4);
    uint64_t byte = word & 0xff;
    int64_t amount = (int32_t)((byte << 32 | byte) >> 2 * bits_of(word, 11, 8));
    if (opcode >> 2 == 2) /* comparisons */
        return;
    if (result == ARM_PC) {
        arm_go_via(operation, opcode == MOV && is_plain ? second : NO_REGISTER);
        if (opcode == ADD && first == REGISTER_PC)
            operation->destination = TO_CASE;
    } else if (is_immediate && (opcode == ADD || opcode == SUB || opcode == MOV)) {
        add_effect(operation, EFFECT_SET, result, opcode == MOV ? REGISTER_ZERO : first,
                   opcode == SUB ? -amount : amount);
    } else if (is_plain && opcode == MOV) {
        add_effect(operation, EFFECT_SET, result, second, 0);
    } else if (is_plain && (opcode == ADD || opcode == SUB)) {
        add_effect(operation, opcode == ADD ? EFFECT_ADD : EFFECT_SUBTRACT, result, first, second);
    } else {
        clobber(operation, result);
    }
}

static void decode_data(struct code_site *site, uint32_t word, struct operation *operation)
{
    unsigned result = bits_of(word, 15, 12);
    int64_t half = bits_of(word, 19, 16) << 12 | bits_of(word, 11, 0);
    if ((word & 0x0fffffff) == 0x01a0e00f) { /* `mov lr, pc` makes a call of the next jump */
        cursor_u32(&site->code);
        operation->flow = FLOW_CALL;
    } else if ((word & 0x0ffffff0) == 0x012fff10) {
        arm_go_via(operation, bits_of(word, 3, 0));
    } else if ((word & 0x0ffffff0) == 0x012fff30) {
        operation->flow = FLOW_CALL;
    } else if ((word & 0x0e000090) == 0x90) {
        decode_extra(site, word, operation);
    } else if (bits_of(word, 27, 20) == 0x30) { /* movw */
        add_effect(operation, EFFECT_SET, result, REGISTER_ZERO, half);
    } else if (bits_of(word, 27, 20) == 0x34) { /* movt */
        add_effect(operation, EFFECT_OR, result, result, (int32_t)(half << 16));
    } else if ((word & 0x0fff0ff0) == 0x016f0f10) { /* clz */
        clobber(operation, result);
    } else {
        decode_arithmetic(word, operation);
    }
    operation->is_padding = word == 0xe320f000 || word == 0xe1a00000;
}

/* adr is an addition to the program counter. */
static void note_address(const struct code_site *site, struct operation *operation)
{
    const struct effect *effect = operation->effects;
    if (operation->effect_count == 1 && effect->kind == EFFECT_SET && effect->base == REGISTER_PC)
        arm_note_data(site, effect->offset, 0, operation);
}

void arm_decode(struct code_site *site, struct operation *operation)
{
    if (site->address & 1) {
        thumb_decode(site, operation);
        note_address(site, operation);
        return;
    }
    uint32_t word = cursor_u32(&site->code);
    unsigned condition = word >> 28, group = bits_of(word, 27, 25);
    uint64_t target = site->address + 8 + 4 * extend_sign(word, 24);
    site->code.failed |= site->address % 4 != 0 || (word & 0xfff000f0) == 0xe7f000f0;
    operation->is_conditional = condition < 14;
    if (condition == 15) {
        if (group == 5) /* blx */
            go_to(operation, FLOW_CALL, target + 2 * (uint64_t)bits_of(word, 24, 24) + 1);
    } else if (group <= 1) {
        decode_data(site, word, operation);
        note_address(site, operation);
    } else if (group == 3 && bits_of(word, 4, 4)) { /* divisions and operations on parts */
        clobber(operation,
                bits_of(word, 24, 23) == 2 ? bits_of(word, 19, 16) : bits_of(word, 15, 12));
    } else if (group <= 3) {
        decode_single(site, word, operation);
    } else if (group == 4) {
        arm_decode_list(word, operation);
    } else if (group == 5) {
        go_to(operation, bits_of(word, 24, 24) ? FLOW_CALL : FLOW_JUMP, target);
    } else {
        arm_decode_coprocessor(site, word, operation);
    }
}
