/* ARM's Thumb and Thumb-2. An address has bit 0 set, and so has a target that stays in this mode.
 */
#include "symbols/machines/arm_decoder.h"

/* add, cmp, mov and bx, which reach all registers. */
static void decode_high(const struct code_site *site, uint32_t half, struct operation *operation)
{
    unsigned kind = bits_of(half, 9, 8), result = bits_of(half, 7, 7) << 3 | bits_of(half, 2, 0),
             source = bits_of(half, 6, 3);
    if (kind == 3 && result >= 8) {
        operation->flow = FLOW_CALL;
    } else if (kind == 3 && source == ARM_PC) {
        go_to(operation, FLOW_JUMP, (site->address + 3) & ~(uint64_t)3);
    } else if (kind == 3 || (kind != 1 && result == ARM_PC)) {
        arm_go_via(operation, kind == 0 ? NO_REGISTER : source);
        if (kind != 3)
            operation->destination = TO_CASE;
    } else if (kind == 0) {
        add_effect(operation, EFFECT_ADD, result, result, arm_register(source));
    } else if (kind == 2) {
        add_effect(operation, EFFECT_SET, result, arm_register(source), 0);
    }
}

static void decode_miscellaneous(const struct code_site *site, uint32_t half,
                                 struct operation *operation)
{
    unsigned kind = bits_of(half, 11, 8);
    int64_t amount = 4 * (int64_t)bits_of(half, 6, 0),
            size = 4 * (int64_t)__builtin_popcount(half & 0x1ff);
    uint32_t list = half & 0xff, extra = kind & 1;
    if (kind == 0)
        add_effect(operation, EFFECT_SET, ARM_SP, ARM_SP, half & 0x80 ? -amount : amount);
    else if ((kind & 5) == 1) /* cbz */
        branch_to(operation,
                  site->address + 4 + (bits_of(half, 9, 9) << 6 | bits_of(half, 7, 3) << 1));
    else if (kind >> 1 == 2)
        arm_transfer_list(operation, false, list | extra << ARM_LINK, ARM_SP, -size, -size);
    else if (kind >> 1 == 6)
        arm_transfer_list(operation, true, list | extra << ARM_PC, ARM_SP, 0, size);
    else if (kind == 2 || kind == 10)
        clobber(operation, bits_of(half, 2, 0));
    else if (kind == 15 && half & 15) /* it */
        operation->conditional_count = (uint8_t)(4 - __builtin_ctz(half & 15));
}

static void decode_narrow_arithmetic(uint32_t half, struct operation *operation)
{
    unsigned low = bits_of(half, 2, 0), middle = bits_of(half, 5, 3), high = bits_of(half, 10, 8);
    unsigned group = half >> 11;
    int64_t byte = bits_of(half, 7, 0), small = bits_of(half, 8, 6);
    if (half >> 10 == 7)
        add_effect(operation, EFFECT_SET, low, middle, bits_of(half, 9, 9) ? -small : small);
    else if (group == 4)
        add_effect(operation, EFFECT_SET, high, REGISTER_ZERO, byte);
    else if (group == 6 || group == 7)
        add_effect(operation, EFFECT_SET, high, high, group == 7 ? -byte : byte);
    else if (group != 5 && half >> 6 != 0x108 && half >> 7 != 0x85) /* those only compare */
        clobber(operation, low);
}

static void decode_narrow(const struct code_site *site, uint32_t half, struct operation *operation)
{
    unsigned low = bits_of(half, 2, 0), high = bits_of(half, 10, 8), group = half >> 12;
    int64_t words = 4 * (int64_t)bits_of(half, 7, 0);
    bool is_load = bits_of(half, 11, 11);
    if (half < 0x4400) {
        decode_narrow_arithmetic(half, operation);
    } else if (half < 0x4800) {
        decode_high(site, half, operation);
    } else if (group == 4) {
        arm_load_literal(site, high, words, operation);
    } else if (group == 6) {
        arm_transfer(operation, is_load, low, bits_of(half, 5, 3),
                     4 * (int64_t)bits_of(half, 10, 6), 0);
    } else if (group <= 8) {
        if (is_load || half >> 9 == 0x2b)
            clobber(operation, low);
    } else if (group == 9) {
        arm_transfer(operation, is_load, high, ARM_SP, words, 0);
    } else if (group == 10) {
        add_effect(operation, EFFECT_SET, high, is_load ? ARM_SP : REGISTER_PC, words);
    } else if (group == 11) {
        decode_miscellaneous(site, half, operation);
    } else if (group == 12) {
        arm_transfer_list(operation, is_load, half & 0xff, high, 0,
                          4 * (int64_t)__builtin_popcount(half & 0xff));
    } else if (group == 14) {
        go_to(operation, FLOW_JUMP, site->address + 4 + 2 * extend_sign(half, 11));
    } else if (half < 0xde00) {
        branch_to(operation, site->address + 4 + 2 * extend_sign(half, 8));
    } else if (half < 0xdf00) {
        operation->flow = FLOW_STOP;
    }
    operation->is_padding = half == 0xbf00 || half == 0x46c0;
}

/* ldrd, strd, tbb and the exclusive accesses. */
static void decode_pair(const struct code_site *site, uint32_t word, struct operation *operation)
{
    unsigned base = bits_of(word, 19, 16), first = bits_of(word, 15, 12),
             second = bits_of(word, 11, 8);
    bool is_ahead = bits_of(word, 24, 24), changes = bits_of(word, 21, 21),
         is_load = bits_of(word, 20, 20);
    int64_t offset = (bits_of(word, 23, 23) ? 4 : -4) * (int64_t)bits_of(word, 7, 0);
    if ((word & 0xffffffe0) == 0xe8dff000) {
        struct cursor table = site->code;
        uint64_t entry = word & 0x10 ? cursor_u16(&table) : cursor_u8(&table);
        go_to(operation, FLOW_JUMP, site->address + 4 + 2 * entry);
        operation->destination = TO_CASE;
        operation->data = (struct inline_data){site->address + 3, word & 0x10 ? 2 : 1};
    } else if (!is_ahead && !changes) {
        clobber(operation, is_load ? first : bits_of(word, 23, 23) ? bits_of(word, 3, 0) : second);
    } else {
        int64_t start = is_ahead ? offset : 0;
        bool swaps = first == base; /* a load into the base must come last */
        add_transfer(operation, is_load, swaps ? second : first, arm_register(base),
                     start + (swaps ? 4 : 0), 0);
        add_transfer(operation, is_load, swaps ? first : second, arm_register(base),
                     start + (swaps ? 0 : 4), 0);
        if (changes)
            add_effect(operation, EFFECT_SET, base, base, offset);
        if (base == ARM_PC)
            arm_note_data(site, offset, 8, operation);
    }
}

static int64_t expand_immediate(uint32_t twelve)
{
    static const uint32_t patterns[] = {1, 0x00010001, 0x01000100, 0x01010101};
    return (int32_t)(twelve < 0x400 ? (twelve & 0xff) * patterns[twelve >> 8]
                                    : (0x80 | (twelve & 0x7f)) << (32 - (twelve >> 7)));
}

static void decode_wide_arithmetic(uint32_t word, struct operation *operation)
{
    enum {
        ORR = 2,
        ADD = 8,
        SUB = 13
    };
    unsigned opcode = bits_of(word, 24, 21), result = bits_of(word, 11, 8),
             first = arm_register(bits_of(word, 19, 16)), second = bits_of(word, 3, 0);
    uint32_t twelve = bits_of(word, 26, 26) << 11 | bits_of(word, 14, 12) << 8 | (word & 0xff);
    int64_t half = bits_of(word, 19, 16) << 12 | twelve, amount = expand_immediate(twelve);
    bool is_immediate = bits_of(word, 28, 28), is_plain = !is_immediate && !(word & 0x70f0),
         moves = opcode == ORR && first == REGISTER_PC;
    if (is_immediate && bits_of(word, 25, 25)) {
        if (opcode == 0 || opcode == 5) /* addw, subw */
            add_effect(operation, EFFECT_SET, result, first, opcode ? -(int64_t)twelve : twelve);
        else if (opcode == 2) /* movw */
            add_effect(operation, EFFECT_SET, result, REGISTER_ZERO, half);
        else if (opcode == 6) /* movt */
            add_effect(operation, EFFECT_OR, result, result, (int32_t)(half << 16));
        else
            clobber(operation, result);
    } else if (is_immediate && (moves || opcode == ADD || opcode == SUB)) {
        add_effect(operation, EFFECT_SET, result, moves ? REGISTER_ZERO : first,
                   opcode == SUB ? -amount : amount);
    } else if (is_plain && moves) {
        add_effect(operation, EFFECT_SET, result, second, 0);
    } else if (is_plain && (opcode == ADD || opcode == SUB)) {
        add_effect(operation, opcode == ADD ? EFFECT_ADD : EFFECT_SUBTRACT, result, first, second);
    } else {
        clobber(operation, result);
    }
}

static void decode_wide_branch(const struct code_site *site, uint32_t word,
                               struct operation *operation)
{
    uint32_t sign = bits_of(word, 26, 26), first = bits_of(word, 13, 13),
             second = bits_of(word, 11, 11), low = bits_of(word, 10, 0) << 1;
    uint64_t next = site->address + 4;
    uint64_t far =
        extend_sign(sign << 24 | (uint32_t)(first == sign) << 23 |
                        (uint32_t)(second == sign) << 22 | bits_of(word, 25, 16) << 12 | low,
                    25);
    if (word & 0x1000)
        go_to(operation, word & 0x4000 ? FLOW_CALL : FLOW_JUMP, next + far);
    else if (word & 0x4000)
        go_to(operation, FLOW_CALL, (next & ~(uint64_t)3) + far);
    else if (bits_of(word, 25, 23) != 7)
        branch_to(operation, next + extend_sign(sign << 20 | second << 19 | first << 18 |
                                                    bits_of(word, 21, 16) << 12 | low,
                                                21));
    else if ((word & 0xfff0f000) == 0xf7f0a000)
        operation->flow = FLOW_STOP;
    operation->is_padding = word == 0xf3af8000;
}

static void decode_single(const struct code_site *site, uint32_t word, struct operation *operation)
{
    unsigned base = bits_of(word, 19, 16), number = bits_of(word, 15, 12);
    bool is_load = bits_of(word, 20, 20), is_word = bits_of(word, 22, 21) == 2,
         rises = bits_of(word, 23, 23);
    int64_t far = bits_of(word, 11, 0),
            near = (bits_of(word, 9, 9) ? 1 : -1) * (int64_t)bits_of(word, 7, 0);
    if (!is_load && bits_of(word, 24, 24)) /* vectors */
        return;
    if (is_word && is_load && base == ARM_PC) {
        arm_load_literal(site, number, rises ? far : -far, operation);
    } else if (is_word && rises) {
        arm_transfer(operation, is_load, number, base, far, 0);
    } else if (is_word && bits_of(word, 11, 11)) {
        arm_transfer(operation, is_load, number, base, bits_of(word, 10, 10) ? near : 0,
                     bits_of(word, 8, 8) ? near : 0);
    } else if (is_word && is_load && number == ARM_PC) {
        operation->flow = FLOW_JUMP;
        operation->destination = TO_CASE;
    } else if (is_load) {
        clobber(operation, number);
    }
}

static void decode_wide(const struct code_site *site, uint32_t word, struct operation *operation)
{
    unsigned group = bits_of(word, 28, 25);
    if (group >> 2 == 2 && word & 0x8000) {
        decode_wide_branch(site, word, operation);
    } else if (group >> 2 == 2 || group == 5) {
        decode_wide_arithmetic(word, operation);
    } else if (group == 4 && bits_of(word, 22, 22)) {
        decode_pair(site, word, operation);
    } else if (group == 4) {
        arm_decode_list(word, operation);
    } else if (group == 12) {
        decode_single(site, word, operation);
    } else if (group == 13) {
        clobber(operation, bits_of(word, 11, 8));
        if (bits_of(word, 24, 23) == 3) /* long multiplications */
            clobber(operation, bits_of(word, 15, 12));
    } else if (bits_of(word, 25, 24) != 3) {
        arm_decode_coprocessor(site, word, operation);
    }
}

void thumb_decode(struct code_site *site, struct operation *operation)
{
    uint32_t half = cursor_u16(&site->code);
    if (half < 0xe800) {
        decode_narrow(site, half, operation);
        return;
    }
    uint32_t word = half << 16 | cursor_u16(&site->code);
    decode_wide(site, word, operation);
}
