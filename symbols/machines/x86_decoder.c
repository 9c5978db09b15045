/* i386 and x86-64. */
#include "symbols/machines/operation.h"

enum {
    SP = 4,
    BP = 5,
    LONGEST_INSTRUCTION = 15,
    REX_B = 1,
    REX_X = 2,
    REX_R = 4,
    REX_W = 8
};

/* What follows an opcode, in rows of 16:
 *   .  nothing        m  a ModRM operand     p  nothing, as it is a prefix
 *   b  a byte         B  ModRM and a byte    g  ModRM, and an immediate for `test`
 *   z  2 or 4 bytes   Z  ModRM and those     v  2, 4 or 8 bytes
 *   w  2 bytes        e  3 bytes             o  an address          f  a far address */
static const char one_byte_operands[] =
    "mmmmbz..mmmmbz..mmmmbz..mmmmbz..mmmmbzp.mmmmbzp.mmmmbzp.mmmmbzp."
    "..................................mmppppzZbB....bbbbbbbbbbbbbbbb"
    "BZBBmmmmmmmmmmmm..........f.....oooo....bz......bbbbbbbbvvvvvvvv"
    "BBw.mmBZe.w..b..mmmmbb..mmmmmmmmbbbbbbbbzzfb....p.pp..gg......mm";
static const char two_byte_operands[] =
    "mmmm.........m.Bmmmmmmmmmmmmmmmmmmmm....mmmmmmmm................"
    "mmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmBBBBmmm.mm..mmmm"
    "zzzzzzzzzzzzzzzzmmmmmmmmmmmmmmmm...mBmmm...mBmmmmmmmmmmmmmBmmmmm"
    "mmBmBBBm........mmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmm";

/* Which general register an opcode writes: ModRM's reg (r) or r/m (e), in upper case only a byte of
 * it; both (x); or the one in the opcode (o). Registers that are implied do not matter here. */
static const char one_byte_results[] =
    "EeRr....EeRr....EeRr....EeRr....EeRr....EeRr....EeRr............"
    "oooooooooooooooo...................r.....r.r...................."
    "EeEe..ExEeRrer.e.ooooooo................................oooooooo"
    "Ee....Ee........EeEe..................................Ee......Ee";
static const char two_byte_results[] =
    "............................................rr.................."
    "rrrrrrrrrrrrrrrrr.............................................e."
    "................EEEEEEEEEEEEEEEE....ee.....eee.rEe.e..rrr.eerrrr"
    "Ex...r..oooooooo.......r........................................";

struct instruction {
    unsigned map, opcode, rex;
    bool is_long_mode, is_short, has_other_address_size, repeats;
    bool is_untracked;      /* compilers mark the jump of a switch so, where jumps are checked */
    unsigned mode, reg, rm; /* `rm` is NO_REGISTER for memory */
    unsigned base;          /* of a memory operand; REGISTER_PC or REGISTER_ZERO too */
    bool is_indexed;
    int64_t displacement, immediate;
};

static int64_t take_signed(struct cursor *code, unsigned size)
{
    return (int64_t)extend_sign(cursor_number(code, size), 8 * size);
}

/* VEX, EVEX and XOP reuse opcodes, and the next byte tells them apart. */
static void take_vector_prefix(struct cursor *code, struct instruction *it)
{
    unsigned kind = it->opcode, next = cursor_left(code) ? code->data[code->position] : 0;
    if (kind == 0x8f ? (next & 0x1f) < 8 : !it->is_long_mode && next >> 6 != 3)
        return;
    cursor_take(code, kind == 0xc5 ? 1 : kind == 0x62 ? 3 : 2);
    it->map = kind == 0xc5 ? 1 : next & (kind == 0x62 ? 7 : 0x1f);
    it->rex = it->is_long_mode ? ~next >> 5 & (kind == 0xc5 ? REX_R : 7) : 0;
    it->opcode = cursor_u8(code);
    code->failed |= it->map == 0 || it->map == 4;
}

static void take_opcode(struct cursor *code, struct instruction *it)
{
    for (unsigned count = 0;; count++) {
        unsigned byte = it->opcode = cursor_u8(code);
        bool is_rex = it->is_long_mode && byte >> 4 == 4;
        if (count == LONGEST_INSTRUCTION || (!is_rex && one_byte_operands[byte] != 'p'))
            break;
        it->rex = is_rex ? byte : 0;
        it->is_short |= byte == 0x66;
        it->has_other_address_size |= byte == 0x67;
        it->repeats |= byte == 0xf3;
        it->is_untracked |= byte == 0x3e;
    }
    if (it->opcode == 0xc4 || it->opcode == 0xc5 || it->opcode == 0x62 || it->opcode == 0x8f) {
        take_vector_prefix(code, it);
    } else if (it->opcode == 0x0f) {
        it->opcode = cursor_u8(code);
        it->map = it->opcode == 0x38 ? 2 : it->opcode == 0x3a ? 3 : 1;
        it->opcode = it->map > 1 ? cursor_u8(code) : it->opcode;
    }
}

static void take_modrm(struct cursor *code, struct instruction *it)
{
    unsigned byte = cursor_u8(code), low = byte & 7, high = it->rex & REX_B ? 8 : 0;
    it->mode = byte >> 6;
    it->reg = (byte >> 3 & 7) | (it->rex & REX_R ? 8 : 0);
    if (it->mode == 3) {
        it->rm = low | high;
        return;
    }
    code->failed |= it->has_other_address_size && !it->is_long_mode; /* 16-bit addressing */
    unsigned index = low == SP ? cursor_u8(code) : 0, base = low == SP ? index & 7 : low;
    it->is_indexed = low == SP && ((index >> 3 & 7) != SP || it->rex & REX_X);
    bool has_base = it->mode != 0 || base != BP;
    it->base = has_base ? base | high : it->is_long_mode && low != SP ? REGISTER_PC : REGISTER_ZERO;
    if (it->mode != 0 || !has_base)
        it->displacement = take_signed(code, it->mode == 1 ? 1 : 4);
}

static void take_operands(struct cursor *code, struct instruction *it)
{
    int form = it->map == 0                   ? one_byte_operands[it->opcode]
               : it->map == 1                 ? two_byte_operands[it->opcode]
               : it->map == 3 || it->map == 8 ? 'B'
               : it->map == 10                ? 'Z'
                                              : 'm';
    if (form == 'm' || form == 'B' || form == 'Z' || form == 'g')
        take_modrm(code, it);
    if (form == 'g' && (it->reg & 7) < 2)
        form = it->opcode & 1 ? 'z' : 'b';
    unsigned wide = it->is_short && !(it->rex & REX_W) ? 2 : 4;
    unsigned size = form == 'b' || form == 'B'   ? 1
                    : form == 'z' || form == 'Z' ? wide
                    : form == 'w' || form == 'e' ? 2
                    : form == 'v'                ? (it->rex & REX_W ? 8 : wide)
                    : form == 'o' ? (it->is_long_mode ? 8u : 4u) >> it->has_other_address_size
                                  : 0;
    it->immediate = size ? take_signed(code, size) : 0;
    cursor_take(code, form == 'e' ? 1 : form == 'f' ? wide + 2 : 0);
}

static unsigned register_in_opcode(const struct instruction *it)
{
    return (it->opcode & 7) | (it->rex & REX_B ? 8 : 0);
}

/* In a group, ModRM's reg field extends the opcode, and some members only compare. */
static bool only_reads(const struct instruction *it)
{
    unsigned member = it->reg & 7;
    if (it->map == 1)
        return (it->opcode == 0xba && member == 4) || (it->opcode == 0x7e && it->repeats);
    return it->opcode >> 2 == 0x80 >> 2   ? member == 7
           : it->opcode >> 1 == 0xf6 >> 1 ? member != 2 && member != 3
                                          : it->opcode >= 0xfe && member > 1;
}

static void note_result(const struct instruction *it, struct operation *operation)
{
    int result = it->map == 0                                   ? one_byte_results[it->opcode]
                 : it->map == 1                                 ? two_byte_results[it->opcode]
                 : it->map > 3                                  ? '.'
                 : it->opcode >= 0xf0                           ? 'r'
                 : it->map == 3 && it->opcode >> 2 == 0x14 >> 2 ? 'e'
                                                                : '.';
    if (result == '.' || only_reads(it))
        return;
    unsigned number = result == 'o'                    ? register_in_opcode(it)
                      : result == 'r' || result == 'R' ? it->reg
                                                       : it->rm;
    /* Without REX, the byte registers 4 to 7 are parts of the registers 0 to 3. */
    bool is_high_byte = (result == 'R' || result == 'E') && !it->rex && number != NO_REGISTER;
    clobber(operation, is_high_byte ? number & 3 : number);
    if (result == 'x')
        clobber(operation, it->reg);
}

static void push(struct operation *operation, unsigned number, int64_t word)
{
    add_effect(operation, EFFECT_SET, SP, SP, -word);
    add_effect(operation, EFFECT_STORE, number, SP, 0);
}

static void pop(struct operation *operation, unsigned number, int64_t word)
{
    add_transfer(operation, true, number, SP, 0, word);
}

static void go_indirectly(const struct instruction *it, uint64_t next, struct operation *operation)
{
    go_via(operation, (it->reg & 7) == 2 ? FLOW_CALL : FLOW_JUMP, it->rm);
    bool is_in_memory = it->rm == NO_REGISTER && !it->is_indexed;
    if (is_in_memory && it->base >= REGISTER_PC) {
        operation->destination = TO_SLOT;
        operation->target = (it->base == REGISTER_PC ? next : 0) + (uint64_t)it->displacement;
    } else if (it->is_untracked && operation->flow == FLOW_JUMP) {
        operation->destination = TO_CASE;
    } else if (is_in_memory) {
        operation->destination = TO_FUNCTION;
    }
}

/* Returns whether it is such an instruction. */
static bool decode_flow(const struct instruction *it, uint64_t next, int64_t word,
                        struct operation *operation)
{
    unsigned opcode = it->map << 8 | it->opcode, member = it->reg & 7;
    uint64_t target = next + (uint64_t)it->immediate;
    if (opcode >> 4 == 0x7 || opcode >> 4 == 0x18 || opcode >> 2 == 0xe0 >> 2) {
        branch_to(operation, target);
    } else if (opcode == 0xe8 && target == next && word == 4) {
        push(operation, NO_REGISTER, word); /* how i386 code learns its own address */
    } else if (opcode == 0xe8 || opcode == 0xe9 || opcode == 0xeb) {
        go_to(operation, opcode == 0xe8 ? FLOW_CALL : FLOW_JUMP, target);
    } else if (opcode == 0xc2 || opcode == 0xc3) {
        add_transfer(operation, true, REGISTER_PC, SP, 0, word + (uint16_t)it->immediate);
        go_via(operation, FLOW_RETURN, REGISTER_PC);
    } else if (opcode == 0xff && (member == 2 || member == 4)) {
        go_indirectly(it, next, operation);
    } else if (opcode == 0xcc || opcode == 0xf4 || opcode == 0xcf || opcode == 0xca ||
               opcode == 0xcb || opcode == 0xea || opcode == 0x107 || opcode == 0x10b ||
               opcode == 0x135 || opcode == 0x1b9 || (opcode == 0xff && member == 5)) {
        operation->flow = FLOW_STOP;
    } else {
        return false;
    }
    return true;
}

/* Returns whether it is such an instruction. */
static bool decode_push_or_pop(const struct instruction *it, int64_t word,
                               struct operation *operation)
{
    unsigned opcode = it->opcode;
    if (opcode >> 3 == 0x50 >> 3) {
        push(operation, register_in_opcode(it), word);
    } else if (opcode >> 3 == 0x58 >> 3) {
        pop(operation, register_in_opcode(it), word);
    } else if (opcode == 0x68 || opcode == 0x6a || opcode == 0x9c ||
               (opcode == 0xff && (it->reg & 7) == 6)) {
        push(operation, NO_REGISTER, word);
    } else if (opcode == 0x8f || opcode == 0x9d) {
        pop(operation, it->rm, word);
    } else if (opcode == 0xc8) {
        push(operation, BP, word);
        add_effect(operation, EFFECT_SET, BP, SP, 0);
        add_effect(operation, EFFECT_SET, SP, SP, -(int64_t)(uint16_t)it->immediate);
    } else if (opcode == 0xc9) {
        add_effect(operation, EFFECT_SET, SP, BP, 0);
        pop(operation, BP, word);
    } else if (opcode == 0x60 || opcode == 0x61) {
        clobber(operation, SP);
    } else {
        return false;
    }
    return true;
}

/* Moves and sums of whole registers. Returns whether it is such an instruction. */
static bool decode_move(const struct instruction *it, uint64_t next, struct operation *operation)
{
    unsigned opcode = it->opcode, member = it->reg & 7;
    bool is_register = it->rm != NO_REGISTER, is_simple = !is_register && !it->is_indexed;
    unsigned base = it->base == REGISTER_PC ? REGISTER_ZERO : it->base;
    int64_t offset = (int64_t)((uint64_t)it->displacement + (it->base == REGISTER_PC ? next : 0));
    if (it->is_long_mode ? !(it->rex & REX_W) : it->is_short)
        return false;
    if ((opcode == 0x81 || opcode == 0x83) && is_register && (member == 0 || member == 5))
        add_effect(operation, EFFECT_SET, it->rm, it->rm, member ? -it->immediate : it->immediate);
    else if (opcode == 0x01 && is_register)
        add_effect(operation, EFFECT_ADD, it->rm, it->rm, it->reg);
    else if (opcode == 0x89 && is_register)
        add_effect(operation, EFFECT_SET, it->rm, it->reg, 0);
    else if (opcode == 0x8b && is_register)
        add_effect(operation, EFFECT_SET, it->reg, it->rm, 0);
    else if ((opcode == 0x89 || opcode == 0x8b) && is_simple)
        add_transfer(operation, opcode == 0x8b, it->reg, base, offset, 0);
    else if (opcode == 0x8d && is_simple)
        add_effect(operation, EFFECT_SET, it->reg, base, offset);
    else
        return false;
    return true;
}

void x86_decode(struct code_site *site, struct operation *operation)
{
    struct instruction it = {.is_long_mode = site->word_size == 8, .rm = NO_REGISTER};
    size_t start = site->code.position;
    take_opcode(&site->code, &it);
    take_operands(&site->code, &it);
    uint64_t next = site->address + (site->code.position - start);
    /* i386 assemblers also pad with `lea 0(%esi), %esi`. */
    operation->is_padding = it.map == 1
                                ? it.opcode == 0x1f
                                : it.map == 0 && ((it.opcode == 0x90 && !it.rex && !it.repeats) ||
                                                  (it.opcode == 0x8d && it.base == it.reg &&
                                                   !it.is_indexed && it.displacement == 0));
    operation->is_entry_mark = it.map == 1 && it.opcode == 0x1e && it.repeats;
    if (!decode_flow(&it, next, site->word_size, operation) &&
        (it.map != 0 || (!decode_push_or_pop(&it, site->word_size, operation) &&
                         !decode_move(&it, next, operation))))
        note_result(&it, operation);
}
