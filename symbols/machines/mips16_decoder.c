/* MIPS16 and MIPS16e, in which much router firmware is built. An address has bit 0 set, and so has
 * a target that stays in this mode. */
#include "symbols/machines/operation.h"

enum {
    SP = 29,
    LINK = 31,
    EXTEND = 0x1e /* the opcode of a prefix that widens the immediate */
};

struct fields {
    uint32_t half, prefix; /* the prefix may be 0 */
    unsigned first, second;
    uint64_t address, next;
};

static unsigned short_register(unsigned field)
{
    return field < 2 ? field + 16 : field;
}

/* With a prefix it has 16 bits. Otherwise it is `plain`. */
static int64_t immediate(const struct fields *it, int64_t plain)
{
    uint32_t wide =
        bits_of(it->prefix, 4, 0) << 11 | bits_of(it->prefix, 10, 5) << 5 | bits_of(it->half, 4, 0);
    return it->prefix ? signed_bits_of(wide, 15, 0) : plain;
}

static uint64_t branch_target(const struct fields *it, unsigned bits)
{
    return it->next + 2 * (uint64_t)immediate(it, signed_bits_of(it->half, bits - 1, 0));
}

/* save and restore move the return address and some of s8 to s0, from the top of the frame down. */
static void decode_frame(const struct fields *it, struct operation *operation)
{
    static const uint8_t order[] = {LINK, 30, 23, 22, 21, 20, 19, 18, 17, 16};
    int64_t size = 8 * (int64_t)(bits_of(it->prefix, 7, 4) << 4 | bits_of(it->half, 3, 0));
    size = size || it->prefix ? size : 128;
    uint32_t mask = bits_of(it->half, 6, 6) << 9 | ((1u << bits_of(it->prefix, 10, 8)) - 1) << 2 |
                    bits_of(it->half, 4, 4) << 1 | bits_of(it->half, 5, 5);
    bool saves = bits_of(it->half, 7, 7);
    int64_t offset = saves ? 0 : size;
    for (size_t i = 0; i < COUNT_OF(order); i++)
        if (mask >> (COUNT_OF(order) - 1 - i) & 1)
            add_transfer(operation, !saves, order[i], SP, offset -= 4, 0);
    add_effect(operation, EFFECT_SET, SP, SP, saves ? -size : size);
}

static void decode_stack_group(const struct fields *it, struct operation *operation)
{
    unsigned kind = bits_of(it->half, 10, 8);
    if (kind <= 1)
        branch_to(operation, branch_target(it, 8));
    else if (kind == 2)
        add_effect(operation, EFFECT_STORE, LINK, SP,
                   immediate(it, 4 * (int64_t)(it->half & 0xff)));
    else if (kind == 3)
        add_effect(operation, EFFECT_SET, SP, SP,
                   immediate(it, 8 * signed_bits_of(it->half, 7, 0)));
    else if (kind == 4)
        decode_frame(it, operation);
    else if (kind == 5 && it->half != 0x6500)
        add_effect(operation, EFFECT_SET, bits_of(it->half, 4, 3) << 3 | bits_of(it->half, 7, 5),
                   short_register(bits_of(it->half, 2, 0)), 0);
    else if (kind == 7)
        add_effect(operation, EFFECT_SET, it->second, bits_of(it->half, 4, 0), 0);
    operation->is_padding = it->half == 0x6500;
}

static void decode_register_group(const struct fields *it, struct operation *operation)
{
    unsigned function = bits_of(it->half, 4, 0);
    if (function == 0) { /* jr and jalr, and their forms with no delay slot */
        bool returns = bits_of(it->half, 5, 5);
        go_via(operation,
               bits_of(it->half, 6, 6) ? FLOW_CALL
               : returns               ? FLOW_RETURN
                                       : FLOW_JUMP,
               returns ? LINK : it->first);
        operation->has_delay_slot = !bits_of(it->half, 7, 7);
    } else if (function == 5) {
        operation->flow = FLOW_STOP;
    } else if (function == 4 || function == 6 || function == 7) { /* shifts */
        clobber(operation, it->second);
    } else if (function > 10 && function < 24) {
        clobber(operation, it->first);
    }
}

static void decode_other(const struct fields *it, struct operation *operation)
{
    unsigned opcode = it->half >> 11;
    int64_t byte = it->half & 0xff;
    if (opcode == 0) {
        add_effect(operation, EFFECT_SET, it->first, SP, immediate(it, 4 * byte));
    } else if (opcode == 0x09) {
        add_effect(operation, EFFECT_SET, it->first, it->first,
                   immediate(it, signed_bits_of(it->half, 7, 0)));
    } else if (opcode == 0x0d) {
        add_effect(operation, EFFECT_SET, it->first, REGISTER_ZERO, immediate(it, byte));
    } else if (opcode == 0x12 || opcode == 0x1a) {
        add_transfer(operation, opcode == 0x12, it->first, SP, immediate(it, 4 * byte), 0);
    } else if (opcode == 0x1c) {
        add_effect(operation, it->half & 2 ? EFFECT_SUBTRACT : EFFECT_ADD,
                   short_register(bits_of(it->half, 4, 2)), it->first, it->second);
    } else if (opcode == 0x01 || opcode == 0x16) { /* an address or a load near the code */
        clobber(operation, it->first);
        operation->data = (struct inline_data){
            (it->address & ~(uint64_t)3) + (uint64_t)immediate(it, 4 * byte), opcode == 1 ? 0 : 4};
    } else if (opcode == 0x06) {
        clobber(operation, it->first);
    } else if (opcode == 0x08 || opcode >> 3 == 2) {
        clobber(operation, it->second);
    }
}

void mips16_decode(struct code_site *site, struct operation *operation)
{
    struct fields it = {
        .half = cursor_u16(&site->code), .address = site->address, .next = site->address + 2};
    if (it.half >> 11 == 3) { /* jal, jalx */
        uint64_t index =
            bits_of(it.half, 4, 0) << 21 | bits_of(it.half, 9, 5) << 16 | cursor_u16(&site->code);
        go_to(operation, FLOW_CALL,
              ((site->address + 4) >> 28 << 28 | index << 2) + !bits_of(it.half, 10, 10));
        operation->has_delay_slot = true;
        return;
    }
    if (it.half >> 11 == EXTEND) {
        it.prefix = it.half;
        it.half = cursor_u16(&site->code);
        it.next += 2;
    }
    it.first = short_register(bits_of(it.half, 10, 8));
    it.second = short_register(bits_of(it.half, 7, 5));
    unsigned opcode = it.half >> 11;
    if (opcode == 2)
        go_to(operation, FLOW_JUMP, branch_target(&it, 11));
    else if (opcode == 4 || opcode == 5)
        branch_to(operation, branch_target(&it, 8));
    else if (opcode == 0x0c)
        decode_stack_group(&it, operation);
    else if (opcode == 0x1d)
        decode_register_group(&it, operation);
    else
        decode_other(&it, operation);
}
