/* RV32 and RV64, with the compressed instructions. */
#include "symbols/machines/operation.h"

enum {
    LINK = 1,
    SP = 2,
    OTHER_LINK = 5 /* for the shared code that saves registers */
};

static unsigned or_zero(unsigned number)
{
    return number ? number : REGISTER_ZERO;
}

/* Gathers an immediate. `places` has the position of each bit of the instruction from `high` down,
 * as a digit of base 32, or a dot for a bit that is no part of it. */
static uint32_t gather(uint32_t word, unsigned high, const char *places)
{
    uint32_t value = 0;
    for (; *places; places++, high--)
        if (*places != '.')
            value |= (word >> high & 1) << (*places <= '9' ? *places - '0' : *places - 'a' + 10);
    return value;
}

static void jump(struct operation *operation, unsigned link)
{
    operation->flow = link == LINK || link == OTHER_LINK ? FLOW_CALL : FLOW_JUMP;
    if (link == OTHER_LINK)
        clobber(operation, SP);
}

static void jump_to(struct operation *operation, unsigned link, uint64_t target)
{
    go_to(operation, FLOW_JUMP, target);
    jump(operation, link);
}

static void jump_via(struct operation *operation, unsigned link, unsigned number)
{
    operation->via = (uint8_t)number;
    jump(operation, link);
    if (link == REGISTER_ZERO && number == LINK)
        operation->flow = FLOW_RETURN;
    else if (number == 28) /* a PLT stub */
        operation->destination = TO_FUNCTION;
}

/* auipc and a jalr that follows it make one far call or jump. */
static void decode_auipc(struct code_site *site, uint32_t word, struct operation *operation)
{
    unsigned result = or_zero(bits_of(word, 11, 7));
    uint64_t value = site->address + extend_sign(word & 0xfffff000, 32);
    struct cursor ahead = site->code;
    uint32_t next = cursor_u32(&ahead);
    if ((next & 0x707f) == 0x67 && bits_of(next, 19, 15) == result) {
        site->code = ahead;
        jump_to(operation, or_zero(bits_of(next, 11, 7)), value + extend_sign(next >> 20, 12));
    } else {
        add_effect(operation, EFFECT_SET, result, REGISTER_ZERO, (int64_t)value);
    }
}

static void decode_standard(struct code_site *site, uint32_t word, struct operation *operation)
{
    unsigned opcode = word & 0x7f, kind = bits_of(word, 14, 12),
             result = or_zero(bits_of(word, 11, 7)), first = or_zero(bits_of(word, 19, 15)),
             second = or_zero(bits_of(word, 24, 20));
    bool is_whole = kind == (site->word_size == 8 ? 3 : 2);
    int64_t immediate = signed_bits_of(word, 31, 20);
    operation->is_padding = word == 0x13;
    if ((opcode == 0x13 || opcode == 0x1b) && kind == 0)
        add_effect(operation, EFFECT_SET, result, first, immediate);
    else if (opcode == 0x33 && kind == 0 && (word >> 25 & 0x5f) == 0)
        add_effect(operation, word >> 25 ? EFFECT_SUBTRACT : EFFECT_ADD, result, first, second);
    else if (opcode == 0x37)
        add_effect(operation, EFFECT_SET, result, REGISTER_ZERO, (int32_t)(word & 0xfffff000));
    else if (opcode == 0x17)
        decode_auipc(site, word, operation);
    else if (opcode == 0x03 && is_whole)
        add_effect(operation, EFFECT_LOAD, result, first, immediate);
    else if (opcode == 0x23 && is_whole)
        add_effect(operation, EFFECT_STORE, second, first,
                   (immediate & ~31) | bits_of(word, 11, 7));
    else if (opcode == 0x6f)
        jump_to(operation, result,
                site->address + extend_sign(gather(word, 31, "ka987654321bjihgfedc"), 21));
    else if (opcode == 0x67)
        jump_via(operation, result, first);
    else if (opcode == 0x63)
        branch_to(operation,
                  site->address + extend_sign(gather(word, 31, "ca98765.............4321b"), 13));
    else if (word == 0x00100073 || word == 0x10200073 || word == 0xc0001073)
        operation->flow = FLOW_STOP;
    else if (opcode == 0x03 || (opcode & 0x57) == 0x13 || opcode == 0x2f || opcode == 0x73)
        clobber(operation, result);
}

static void decode_quadrant_1(const struct code_site *site, uint32_t half,
                              struct operation *operation)
{
    unsigned kind = half >> 13, result = or_zero(bits_of(half, 11, 7));
    int64_t immediate = (int64_t)extend_sign(gather(half, 12, "5.....43210"), 6);
    if (kind == 5 || (kind == 1 && site->word_size == 4))
        jump_to(operation, kind == 1 ? LINK : REGISTER_ZERO,
                site->address + extend_sign(gather(half, 12, "b498a673215"), 12));
    else if (kind <= 2)
        add_effect(operation, EFFECT_SET, result, kind == 2 ? REGISTER_ZERO : result, immediate);
    else if (kind == 3 && result == SP)
        add_effect(operation, EFFECT_SET, SP, SP,
                   (int64_t)extend_sign(gather(half, 12, "9.....46875"), 10));
    else if (kind == 3)
        add_effect(operation, EFFECT_SET, result, REGISTER_ZERO, immediate * 4096);
    else if (kind == 4)
        clobber(operation, 8 + bits_of(half, 9, 7));
    else
        branch_to(operation, site->address + extend_sign(gather(half, 12, "843...76215"), 9));
    operation->is_padding = half == 1;
}

static void decode_quadrant_2(const struct code_site *site, uint32_t half,
                              struct operation *operation)
{
    unsigned kind = half >> 13, first = or_zero(bits_of(half, 11, 7)),
             second = or_zero(bits_of(half, 6, 2));
    bool is_wide = site->word_size == 8, adds = bits_of(half, 12, 12);
    if (kind == (is_wide ? 3 : 2))
        add_effect(operation, EFFECT_LOAD, first, SP,
                   gather(half, 12, is_wide ? "5.....43876" : "5.....43276"));
    else if (kind == (is_wide ? 7 : 6))
        add_effect(operation, EFFECT_STORE, second, SP,
                   gather(half, 12, is_wide ? "543876" : "543276"));
    else if (kind == 0 || kind == 2)
        clobber(operation, first);
    else if (kind == 4 && second != REGISTER_ZERO)
        add_effect(operation, EFFECT_ADD, first, adds ? first : REGISTER_ZERO, second);
    else if (kind == 4 && first != REGISTER_ZERO)
        jump_via(operation, adds ? LINK : REGISTER_ZERO, first);
    else if (kind == 4)
        operation->flow = FLOW_STOP;
}

void riscv_decode(struct code_site *site, struct operation *operation)
{
    uint32_t half = cursor_u16(&site->code), kind = half >> 13;
    site->code.failed |= site->address % 2 != 0 || half == 0 || (half & 31) == 31;
    if ((half & 3) == 3)
        decode_standard(site, (uint32_t)cursor_u16(&site->code) << 16 | half, operation);
    else if ((half & 3) == 2)
        decode_quadrant_2(site, half, operation);
    else if ((half & 3) == 1)
        decode_quadrant_1(site, half, operation);
    else if (kind == 0)
        add_effect(operation, EFFECT_SET, 8 + bits_of(half, 4, 2), SP,
                   gather(half, 12, "54987623"));
    else if (kind == 2 || (kind == 3 && site->word_size == 8))
        clobber(operation, 8 + bits_of(half, 4, 2));
}
