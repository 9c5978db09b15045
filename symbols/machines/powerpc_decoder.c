/* PowerPC, of 32 and 64 bits. */
#include "symbols/machines/operation.h"

/* As the base of an address or a sum, register 0 is the constant. */
static unsigned base_of(uint32_t word)
{
    return bits_of(word, 20, 16) ? bits_of(word, 20, 16) : REGISTER_ZERO;
}

/* A function that is entered indirectly needs its address in r12. gcc puts the table of a switch
 * right behind its jump, as offsets from there. */
static void find_destination(const struct code_site *site, struct operation *operation)
{
    struct cursor table = site->code;
    if (table.position >= 8 &&
        load_u32(table.data + table.position - 8, table.big_endian) == 0x7d8903a6) {
        operation->destination = TO_FUNCTION; /* behind `mtctr r12` */
        return;
    }
    uint64_t offset = extend_sign(cursor_u32(&table), 32);
    if (offset == 0 || offset % 4 != 0 || offset != extend_sign(offset, 20))
        return;
    operation->destination = TO_CASE;
    operation->target = site->address + 4 + offset;
}

static void decode_branch(const struct code_site *site, uint32_t word, struct operation *operation)
{
    uint64_t address = site->address;
    unsigned opcode = word >> 26, kind = bits_of(word, 10, 1);
    enum flow flow = word & 1 ? FLOW_CALL : FLOW_JUMP;
    uint64_t target = (word & 2 ? 0 : address) + extend_sign(word & ~3u, opcode == 18 ? 26 : 16);
    if (opcode != 19 && flow == FLOW_CALL && target == address + 4) {
        clobber(operation, POWERPC_LINK); /* how code learns its own address */
        return;
    }
    if (opcode != 19)
        go_to(operation, flow, target);
    else if (kind == 16)
        go_via(operation, word & 1 ? FLOW_CALL : FLOW_RETURN, POWERPC_LINK);
    else if (kind == 528)
        operation->flow = flow;
    else if (kind == 18 || kind == 274) /* returns from interrupts */
        operation->flow = FLOW_STOP;
    if (word == 0x4e800420) /* bctr */
        find_destination(site, operation);
    operation->is_conditional =
        (operation->flow != FLOW_NEXT && opcode != 18) && (bits_of(word, 25, 21) & 0x14) != 0x14;
}

/* The instructions of opcode 31, by the low five bits of their kind. */
static void decode_extended(uint32_t word, struct operation *operation)
{
    unsigned kind = bits_of(word, 10, 1), first = bits_of(word, 25, 21),
             second = bits_of(word, 20, 16), third = bits_of(word, 15, 11), column = kind & 31;
    if ((word & 0xfc1fffff) == 0x7c0802a6) { /* mflr */
        add_effect(operation, EFFECT_SET, first, POWERPC_LINK, 0);
    } else if ((word & 0xfc1fffff) == 0x7c0803a6) { /* mtlr */
        add_effect(operation, EFFECT_SET, POWERPC_LINK, first, 0);
    } else if (kind == 444 && first == third) { /* mr */
        add_effect(operation, EFFECT_SET, second, first, 0);
    } else if (kind == 266) {
        add_effect(operation, EFFECT_ADD, first, second, third);
    } else if (kind == 181 || kind == 183) { /* stdux and stwux make large frames */
        add_effect(operation, EFFECT_ADD, second, second, third);
    } else if (word == 0x7fe00008) {
        operation->flow = FLOW_STOP;
    } else if (column >= 24 && column <= 28) { /* logic and shifts */
        clobber(operation, second);
    } else if ((column >= 8 && column <= 11) || column == 15 || kind == 19 || kind == 339 ||
               ((column == 21 || column == 23) && kind < 384 && !(kind & 128))) {
        clobber(operation, first); /* arithmetic and loads */
    }
}

void powerpc_decode(struct code_site *site, struct operation *operation)
{
    uint32_t word = cursor_u32(&site->code);
    unsigned opcode = word >> 26, first = bits_of(word, 25, 21), second = bits_of(word, 20, 16);
    int64_t immediate = signed_bits_of(word, 15, 0);
    bool is_wide = site->word_size == 8;
    site->code.failed |= site->address % 4 != 0 || opcode == 0;
    operation->is_padding = word == 0x60000000 || word == 0x60420000;
    if (opcode == 1) { /* a prefix */
        uint32_t rest = cursor_u32(&site->code);
        if (rest >> 26 == 14 || rest >> 26 == 57)
            clobber(operation, bits_of(rest, 25, 21));
    } else if (opcode == 14 || opcode == 15) { /* addi, addis */
        add_effect(operation, EFFECT_SET, first, base_of(word),
                   opcode == 15 ? immediate * 0x10000 : immediate);
    } else if (opcode == 16 || opcode == 18 || opcode == 19) {
        decode_branch(site, word, operation);
    } else if (opcode == 24) {
        add_effect(operation, EFFECT_OR, second, first, word & 0xffff);
    } else if (opcode == 31) {
        decode_extended(word, operation);
    } else if (is_wide && (opcode == 58 || opcode == 62) && !(word & 2)) { /* ld, std */
        immediate &= ~3;
        add_effect(operation, opcode == 58 ? EFFECT_LOAD : EFFECT_STORE, first, base_of(word),
                   immediate);
        if (word & 1)
            add_effect(operation, EFFECT_SET, second, second, immediate);
    } else if (!is_wide && (opcode & 0x3a) == 32) { /* lwz, stw */
        add_effect(operation, opcode & 4 ? EFFECT_STORE : EFFECT_LOAD, first, base_of(word),
                   immediate);
        if (opcode & 1)
            add_effect(operation, EFFECT_SET, second, second, immediate);
    } else if (opcode >= 20 && opcode <= 30) {
        clobber(operation, second);
    } else if (opcode == 7 || opcode == 8 || opcode >> 1 == 6 || (opcode & 0x34) == 32 ||
               opcode == 58) {
        clobber(operation, first);
    }
}
