/* MIPS I to MIPS64 release 6. Of the compressed modes, mips16_decoder.c has the older. */
#include "symbols/machines/machine.h"

enum {
    CALLED_REGISTER = 25, /* a function that is entered indirectly needs its address in t9 */
    LINK = 31
};

struct fields {
    uint32_t word;
    unsigned source, second, result; /* rs, rt and rd */
    int64_t immediate;
    uint64_t next;
    bool is_wide, is_release_6;
};

static unsigned or_zero(unsigned number)
{
    return number ? number : REGISTER_ZERO;
}

static void go_via_register(struct operation *operation, bool links, unsigned number)
{
    go_via(operation, links ? FLOW_CALL : number == LINK ? FLOW_RETURN : FLOW_JUMP, number);
    operation->destination = number == CALLED_REGISTER ? TO_FUNCTION : TO_CASE;
}

static void decode_special(const struct fields *it, struct operation *operation)
{
    unsigned function = it->word & 0x3f;
    bool is_or = function == 0x25;
    if (function == 0x08 || function == 0x09) { /* jr, jalr */
        go_via_register(operation, it->result != REGISTER_ZERO, it->source);
        operation->has_delay_slot = true;
    } else if (function == 0x0d || (function == 0x34 && it->source == it->second)) { /* traps */
        operation->flow = FLOW_STOP;
    } else if (is_or && (it->second == REGISTER_ZERO || it->source == REGISTER_ZERO)) {
        add_effect(operation, EFFECT_ADD, it->result, it->source, it->second);
    } else if (function == 0x21 || function == 0x2d || function == 0x23 || function == 0x2f) {
        add_effect(operation, function & 2 ? EFFECT_SUBTRACT : EFFECT_ADD, it->result, it->source,
                   it->second);
    } else if (function != 0x0c && function != 0x0f && (function < 0x30 || function > 0x36)) {
        clobber(operation, it->result); /* all but system calls, barriers and traps */
    }
    operation->is_padding = it->word == 0;
}

static void branch(const struct fields *it, bool is_always, bool is_likely,
                   struct operation *operation)
{
    go_to(operation, FLOW_JUMP, it->next + 4 * (uint64_t)it->immediate);
    operation->is_conditional = !is_always;
    operation->has_delay_slot = true;
    operation->skips_slot_unless_taken = is_likely;
}

/* Branches on the sign of a register. Those that link also serve to learn the own address. */
static void decode_sign_branch(const struct fields *it, struct operation *operation)
{
    unsigned kind = bits_of(it->word, 20, 16);
    if (kind & 0x0c)
        return;
    if (kind & 0x10 && (it->immediate == 1 || (it->source == REGISTER_ZERO && !(kind & 1)))) {
        clobber(operation, LINK);
        return;
    }
    branch(it, it->source == REGISTER_ZERO && kind & 1, kind & 2, operation);
    operation->flow = kind & 0x10 ? FLOW_CALL : FLOW_JUMP;
}

/* Release 6 gave some opcodes to branches with no delay slot. Returns whether this is one. */
static bool decode_compact(const struct fields *it, struct operation *operation)
{
    unsigned opcode = it->word >> 26;
    bool has_source = it->source != REGISTER_ZERO;
    if (opcode == 0x32 || opcode == 0x3a)
        go_to(operation, opcode == 0x3a ? FLOW_CALL : FLOW_JUMP,
              it->next + 4 * extend_sign(it->word, 26));
    else if ((opcode == 0x36 || opcode == 0x3e) && has_source)
        branch_to(operation, it->next + 4 * extend_sign(it->word, 21));
    else if (opcode == 0x36 || opcode == 0x3e)
        go_via_register(operation, opcode == 0x3e, it->second);
    else if (opcode == 0x08 || opcode == 0x18 || opcode == 0x16 || opcode == 0x17 ||
             (opcode >> 1 == 3 && it->second != REGISTER_ZERO))
        branch_to(operation, it->next + 4 * (uint64_t)it->immediate);
    else
        return false;
    return true;
}

static void decode_coprocessor(const struct fields *it, struct operation *operation)
{
    unsigned kind = bits_of(it->word, 25, 21);
    if (kind == 8 || (it->is_release_6 && (kind == 9 || kind == 13)))
        branch(it, false, kind == 8 && bits_of(it->word, 17, 17), operation);
    else if (kind <= 3)
        clobber(operation, it->second);
    else if (it->word == 0x42000018) /* eret */
        operation->flow = FLOW_STOP;
}

static void decode_immediate(const struct fields *it, struct operation *operation)
{
    unsigned opcode = it->word >> 26;
    if (opcode == 0x09 || opcode == 0x19) /* addiu, daddiu */
        add_effect(operation, EFFECT_SET, it->second, it->source, it->immediate);
    else if (opcode == 0x0d)
        add_effect(operation, EFFECT_OR, it->second, it->source, it->word & 0xffff);
    else if (opcode == 0x0f) /* lui */
        add_effect(operation, EFFECT_SET, it->second, it->source, it->immediate * 0x10000);
    else if (opcode == (it->is_wide ? 0x37 : 0x23) || opcode == (it->is_wide ? 0x3f : 0x2b))
        add_transfer(operation, !(opcode & 8), it->second, it->source, it->immediate, 0);
    else if (opcode == 0x1c || (opcode == 0x1f && (it->word & 0x3b) == 0x20))
        clobber(operation, it->result);
    else if (opcode < 0x28 || opcode == 0x30 || opcode == 0x34 || opcode == 0x38 || opcode == 0x3c)
        clobber(operation, it->second);
}

void mips_decode(struct code_site *site, struct operation *operation)
{
    if (site->address & 1) {
        site->code.failed |= (site->elf_flags & MIPS_FLAG_MICROMIPS) != 0;
        mips16_decode(site, operation);
        return;
    }
    uint32_t word = cursor_u32(&site->code);
    struct fields it = {word,
                        or_zero(bits_of(word, 25, 21)),
                        or_zero(bits_of(word, 20, 16)),
                        or_zero(bits_of(word, 15, 11)),
                        signed_bits_of(word, 15, 0),
                        site->address + 4,
                        site->word_size == 8,
                        mips_is_release_6(site->elf_flags)};
    unsigned opcode = word >> 26;
    site->code.failed |= site->address % 4 != 0;
    if (it.is_release_6 && decode_compact(&it, operation))
        return;
    if (opcode == 0) {
        decode_special(&it, operation);
    } else if (opcode == 1) {
        decode_sign_branch(&it, operation);
    } else if (opcode <= 3 || (opcode == 0x1d && !it.is_release_6)) { /* j, jal, jalx */
        go_to(operation, opcode == 2 ? FLOW_JUMP : FLOW_CALL,
              (it.next >> 28 << 28 | (word & 0x3ffffff) << 2) + (opcode == 0x1d));
        operation->has_delay_slot = true;
    } else if ((opcode & 0x2c) == 4) { /* beq, bne, blez, bgtz, and their likely forms */
        branch(&it, (opcode & 3) == 0 && it.source == it.second, opcode & 0x10, operation);
    } else if (opcode >> 2 == 4) {
        if (opcode != 0x13)
            decode_coprocessor(&it, operation);
    } else {
        decode_immediate(&it, operation);
    }
}
