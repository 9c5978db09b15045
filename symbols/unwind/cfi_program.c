/* Runs the instructions of call-frame information up to an address. */
#include "symbols/unwind/cfi.h"

#include "base/bounds.h"

enum {
    MOST_REMEMBERED = 8
};

enum opcode {
    CFA_NOP,
    CFA_SET_LOC,
    CFA_ADVANCE_LOC1,
    CFA_ADVANCE_LOC2,
    CFA_ADVANCE_LOC4,
    CFA_OFFSET_EXTENDED,
    CFA_RESTORE_EXTENDED,
    CFA_UNDEFINED,
    CFA_SAME_VALUE,
    CFA_REGISTER,
    CFA_REMEMBER_STATE,
    CFA_RESTORE_STATE,
    CFA_DEF_CFA,
    CFA_DEF_CFA_REGISTER,
    CFA_DEF_CFA_OFFSET,
    CFA_DEF_CFA_EXPRESSION,
    CFA_EXPRESSION,
    CFA_OFFSET_EXTENDED_SF,
    CFA_DEF_CFA_SF,
    CFA_DEF_CFA_OFFSET_SF,
    CFA_VAL_OFFSET,
    CFA_VAL_OFFSET_SF,
    CFA_VAL_EXPRESSION,
    CFA_MIPS_ADVANCE_LOC8 = 0x1d,
    CFA_NEGATE_RA_STATE_WITH_PC = 0x2c,
    CFA_NEGATE_RA_STATE,
    CFA_ARGS_SIZE,
    CFA_NEGATIVE_OFFSET_EXTENDED,
    /* These have an operand in their low six bits. */
    CFA_ADVANCE_LOC = 0x40,
    CFA_OFFSET = 0x80,
    CFA_RESTORE = 0xc0
};

/* The recipe at REGISTER_PC is for a return column that is no register. */
struct row {
    struct recipe cfa;
    int64_t cfa_offset; /* outlasts an expression, as some assembly expects */
    uint64_t listed;    /* a mask of the registers that have a recipe */
    struct recipe registers[NO_REGISTER + 1];
};

struct interpreter {
    const struct cfi_entry *entry;
    const struct convention *convention;
    struct cursor code;
    uint64_t location;
    struct row row, initial;
    size_t remembered_count;
    struct row remembered[MOST_REMEMBERED];
};

static unsigned register_of(const struct interpreter *interpreter, uint64_t column)
{
    unsigned number = dwarf_register(interpreter->convention, column);
    return number == NO_REGISTER && column == interpreter->entry->return_column ? REGISTER_PC
                                                                                : number;
}

static unsigned take_register(struct interpreter *interpreter)
{
    return register_of(interpreter, cursor_leb128(&interpreter->code, false));
}

static int64_t take_factored(struct interpreter *interpreter, bool is_signed)
{
    return (int64_t)(cursor_leb128(&interpreter->code, is_signed) *
                     (uint64_t)interpreter->entry->data_factor);
}

static struct recipe take_expression(struct cursor *code, enum recipe_kind kind)
{
    uint64_t size = cursor_leb128(code, false);
    struct recipe recipe = recipe_of(kind, 0, (int64_t)size);
    recipe.expression = cursor_take(code, size);
    return recipe;
}

static void set_recipe(struct row *row, unsigned number, struct recipe recipe)
{
    row->registers[number] = recipe;
    row->listed |= REGISTER_BIT(number);
}

static void restore(struct interpreter *interpreter, unsigned number)
{
    struct row *row = &interpreter->row;
    row->listed &= ~REGISTER_BIT(number);
    if (interpreter->initial.listed >> number & 1)
        set_recipe(row, number, interpreter->initial.registers[number]);
}

/* Takes the operand that follows the register. */
static struct recipe take_recipe(struct interpreter *interpreter, unsigned opcode, unsigned number)
{
    switch (opcode) {
    case CFA_OFFSET_EXTENDED:
    case CFA_OFFSET_EXTENDED_SF:
        return recipe_of(RECIPE_LOADED, BASE_CFA,
                         take_factored(interpreter, opcode == CFA_OFFSET_EXTENDED_SF));
    case CFA_NEGATIVE_OFFSET_EXTENDED:
        return recipe_of(RECIPE_LOADED, BASE_CFA,
                         (int64_t)(0 - (uint64_t)take_factored(interpreter, false)));
    case CFA_VAL_OFFSET:
    case CFA_VAL_OFFSET_SF:
        return recipe_of(RECIPE_SUM, BASE_CFA,
                         take_factored(interpreter, opcode == CFA_VAL_OFFSET_SF));
    case CFA_SAME_VALUE:
    case CFA_REGISTER:
        return recipe_of(RECIPE_SUM, opcode == CFA_REGISTER ? take_register(interpreter) : number,
                         0);
    case CFA_EXPRESSION:
    case CFA_VAL_EXPRESSION:
        return take_expression(&interpreter->code, opcode == CFA_EXPRESSION
                                                       ? RECIPE_LOADED_EXPRESSION
                                                       : RECIPE_EXPRESSION);
    default:
        interpreter->code.failed |= opcode != CFA_UNDEFINED;
        return (struct recipe){0};
    }
}

static void define_cfa(struct interpreter *interpreter, unsigned opcode)
{
    struct row *row = &interpreter->row;
    bool has_offset = opcode != CFA_DEF_CFA_REGISTER,
         has_register = opcode != CFA_DEF_CFA_OFFSET && opcode != CFA_DEF_CFA_OFFSET_SF;
    unsigned base = has_register ? take_register(interpreter) : row->cfa.base;
    if (has_offset)
        row->cfa_offset = opcode == CFA_DEF_CFA_SF || opcode == CFA_DEF_CFA_OFFSET_SF
                              ? take_factored(interpreter, true)
                              : (int64_t)cursor_leb128(&interpreter->code, false);
    if (has_register || row->cfa.kind == RECIPE_SUM)
        row->cfa = recipe_of(RECIPE_SUM, base, row->cfa_offset);
}

static void move_state(struct interpreter *interpreter, bool remembers)
{
    size_t *count = &interpreter->remembered_count;
    if (*count == (remembers ? MOST_REMEMBERED : 0))
        interpreter->code.failed = true;
    else if (remembers)
        interpreter->remembered[(*count)++] = interpreter->row;
    else
        interpreter->row = interpreter->remembered[--*count];
}

static void run_extended(struct interpreter *interpreter, unsigned opcode)
{
    struct cursor *code = &interpreter->code;
    switch (opcode) {
    case CFA_NOP:
    case CFA_NEGATE_RA_STATE: /* a signature is taken off every return address anyway */
    case CFA_NEGATE_RA_STATE_WITH_PC:
        break;
    case CFA_SET_LOC:
        interpreter->location = cfi_take_address(interpreter->entry, code);
        break;
    case CFA_ADVANCE_LOC1:
    case CFA_ADVANCE_LOC2:
    case CFA_ADVANCE_LOC4:
    case CFA_MIPS_ADVANCE_LOC8:
        interpreter->location += interpreter->entry->code_factor *
                                 cursor_number(code, 1u << MIN_OF(opcode - CFA_ADVANCE_LOC1, 3u));
        break;
    case CFA_RESTORE_EXTENDED:
        restore(interpreter, take_register(interpreter));
        break;
    case CFA_REMEMBER_STATE:
    case CFA_RESTORE_STATE:
        move_state(interpreter, opcode == CFA_REMEMBER_STATE);
        break;
    case CFA_DEF_CFA:
    case CFA_DEF_CFA_SF:
    case CFA_DEF_CFA_REGISTER:
    case CFA_DEF_CFA_OFFSET:
    case CFA_DEF_CFA_OFFSET_SF:
        define_cfa(interpreter, opcode);
        break;
    case CFA_DEF_CFA_EXPRESSION:
        interpreter->row.cfa = take_expression(code, RECIPE_EXPRESSION);
        break;
    case CFA_ARGS_SIZE:
        cursor_leb128(code, false);
        break;
    default: {
        unsigned number = take_register(interpreter);
        set_recipe(&interpreter->row, number, take_recipe(interpreter, opcode, number));
    }
    }
}

static bool run(struct interpreter *interpreter, struct cursor code, uint64_t address)
{
    interpreter->code = code;
    interpreter->code.failed |= cursor_left(&code) > MAX_CFI_PROGRAM;
    while (cursor_left(&interpreter->code) > 0 && !interpreter->code.failed &&
           interpreter->location <= address) {
        unsigned byte = cursor_u8(&interpreter->code), operand = byte & 0x3f;
        if (byte < CFA_ADVANCE_LOC)
            run_extended(interpreter, byte);
        else if (byte < CFA_OFFSET)
            interpreter->location += operand * interpreter->entry->code_factor;
        else if (byte < CFA_RESTORE)
            set_recipe(&interpreter->row, register_of(interpreter, operand),
                       take_recipe(interpreter, CFA_OFFSET_EXTENDED, 0));
        else
            restore(interpreter, register_of(interpreter, operand));
    }
    return !interpreter->code.failed;
}

static void make_rule(const struct interpreter *interpreter, struct frame_rule *rule)
{
    const struct convention *convention = interpreter->convention;
    const struct row *row = &interpreter->row;
    unsigned column = register_of(interpreter, interpreter->entry->return_column);
    bool is_listed = row->listed >> column & 1, is_signal = interpreter->entry->is_signal_frame;
    rule->cfa = row->cfa;
    rule->return_address = is_listed ? row->registers[column] : recipe_of(RECIPE_SUM, column, 0);
    rule->flags = RULE_FROM_TABLE | (is_signal ? RULE_INTERRUPTED : 0) |
                  (rule->return_address.kind == RECIPE_UNKNOWN ? RULE_OUTERMOST : 0);
    rule->count = 0;
    /* No caller can rely on the other registers, unless it was interrupted. */
    uint64_t wanted = is_signal ? ~REGISTER_BIT(column)
                                : convention->preserved | REGISTER_BIT(convention->stack_pointer);
    for (unsigned number = 0; number < REGISTER_PC; number++)
        if ((row->listed & wanted) >> number & 1)
            rule_add(rule, number, row->registers[number]);
    /* glibc's lazy binding on AArch64 leaves out of its frame what the PLT has pushed. */
    const struct recipe *link = &rule->return_address;
    if (link->kind == RECIPE_LOADED && link->base == BASE_CFA && link->offset >= 0 && !is_signal &&
        !convention->has_back_chain && !rule_recipe(rule, convention->stack_pointer))
        rule_add(
            rule, convention->stack_pointer,
            recipe_of(RECIPE_SUM, BASE_CFA,
                      (int64_t)link->offset + interpreter->entry->table->image->address_bytes));
}

bool cfi_rule(const struct cfi_entry *entry, uint64_t address, struct frame_rule *rule)
{
    struct interpreter interpreter;
    interpreter.entry = entry;
    interpreter.convention = entry->table->image->machine->convention;
    interpreter.location = entry->start;
    interpreter.row = (struct row){0};
    interpreter.initial.listed = interpreter.remembered_count = 0;
    if (!run(&interpreter, entry->initial, UINT64_MAX))
        return false;
    interpreter.initial = interpreter.row;
    if (!run(&interpreter, entry->program, address))
        return false;
    make_rule(&interpreter, rule);
    return rule->cfa.kind != RECIPE_UNKNOWN || rule->flags & RULE_OUTERMOST;
}
