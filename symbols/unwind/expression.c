/* The DWARF expressions of call-frame information. Signal frames, PLT stubs, realigned stacks and
 * hand-written assembly use them. */
#include "symbols/unwind/rule.h"

enum {
    MOST_OPERANDS = 32,
    MOST_STEPS = 1000
};

enum opcode {
    OP_DEREF = 0x06,
    OP_CONST1U = 0x08,
    OP_CONST8S = 0x0f,
    OP_CONSTU,
    OP_CONSTS,
    OP_DUP,
    OP_DROP,
    OP_OVER,
    OP_PICK,
    OP_SWAP,
    OP_AND = 0x1a,
    OP_MINUS = 0x1c,
    OP_MUL = 0x1e,
    OP_NEG,
    OP_NOT,
    OP_OR,
    OP_PLUS,
    OP_PLUS_UCONST,
    OP_SHL,
    OP_SHR,
    OP_XOR = 0x27,
    OP_BRA,
    OP_EQ,
    OP_GE,
    OP_GT,
    OP_LE,
    OP_LT,
    OP_NE,
    OP_SKIP,
    OP_LIT0,
    OP_LIT31 = 0x4f,
    OP_BREG0 = 0x70,
    OP_BREG31 = 0x8f,
    OP_BREGX = 0x92,
    OP_NOP = 0x96
};

/* Any fault fails the cursor. */
struct evaluation {
    const struct thread_state *thread;
    struct cursor code;
    enum step_result failure;
    size_t count;
    uint64_t operands[MOST_OPERANDS];
};

static void push(struct evaluation *evaluation, uint64_t value)
{
    evaluation->code.failed |= evaluation->count == MOST_OPERANDS;
    if (!evaluation->code.failed)
        evaluation->operands[evaluation->count++] =
            evaluation->thread->word_size == 4 ? (uint32_t)value : value;
}

static uint64_t peek(struct evaluation *evaluation, size_t depth)
{
    evaluation->code.failed |= depth >= evaluation->count;
    return evaluation->code.failed ? 0 : evaluation->operands[evaluation->count - 1 - depth];
}

static uint64_t pop(struct evaluation *evaluation)
{
    uint64_t value = peek(evaluation, 0);
    evaluation->count -= !evaluation->code.failed;
    return value;
}

static uint64_t load(struct evaluation *evaluation, uint64_t address)
{
    uint64_t value = 0;
    enum step_result result = thread_load(evaluation->thread, address, &value);
    if (result != STEP_DONE && !evaluation->code.failed)
        evaluation->failure = result;
    evaluation->code.failed |= result != STEP_DONE;
    return value;
}

/* On x86, the column of the return address is that of the program counter. */
static void push_register(struct evaluation *evaluation, uint64_t dwarf_number)
{
    const struct thread_state *thread = evaluation->thread;
    unsigned number = dwarf_register(thread->convention, dwarf_number);
    if (number == thread->convention->link && thread->convention->pushes_return_address)
        number = REGISTER_PC;
    uint64_t offset = cursor_leb128(&evaluation->code, true);
    evaluation->code.failed |= !thread_knows(thread, number);
    push(evaluation, evaluation->code.failed ? 0 : thread->values[number] + offset);
}

static uint64_t take_constant(struct cursor *code, unsigned opcode)
{
    unsigned size = 1u << (opcode - OP_CONST1U) / 2;
    uint64_t value = cursor_number(code, size);
    return opcode & 1 ? extend_sign(value, 8 * size) : value;
}

static uint64_t combine(struct evaluation *evaluation, unsigned opcode)
{
    uint64_t b = pop(evaluation), a = pop(evaluation);
    unsigned bits = 8 * evaluation->thread->word_size;
    int order = COMPARE((int64_t)extend_sign(a, bits), (int64_t)extend_sign(b, bits));
    switch (opcode) {
    case OP_AND:
        return a & b;
    case OP_MINUS:
        return a - b;
    case OP_MUL:
        return a * b;
    case OP_OR:
        return a | b;
    case OP_PLUS:
        return a + b;
    case OP_SHL:
        return b < bits ? a << b : 0;
    case OP_SHR:
        return b < bits ? a >> b : 0;
    case OP_XOR:
        return a ^ b;
    case OP_EQ:
    case OP_NE:
        return (order == 0) == (opcode == OP_EQ);
    case OP_GE:
    case OP_LT:
        return (order >= 0) == (opcode == OP_GE);
    case OP_GT:
    case OP_LE:
        return (order > 0) == (opcode == OP_GT);
    default:
        evaluation->code.failed = true;
        return 0;
    }
}

static void skip(struct evaluation *evaluation, bool is_taken)
{
    struct cursor *code = &evaluation->code;
    uint64_t distance = extend_sign(cursor_u16(code), 16);
    if (is_taken && !code->failed)
        *code = cursor_at((struct bytes){code->data, code->size}, code->position + distance,
                          code->big_endian);
}

static void run_operation(struct evaluation *evaluation)
{
    struct cursor *code = &evaluation->code;
    unsigned opcode = cursor_u8(code);
    if (opcode >= OP_LIT0 && opcode <= OP_LIT31) {
        push(evaluation, opcode - OP_LIT0);
    } else if ((opcode >= OP_BREG0 && opcode <= OP_BREG31) || opcode == OP_BREGX) {
        push_register(evaluation,
                      opcode == OP_BREGX ? cursor_leb128(code, false) : opcode - OP_BREG0);
    } else if (opcode >= OP_CONST1U && opcode <= OP_CONST8S) {
        push(evaluation, take_constant(code, opcode));
    } else if (opcode == OP_CONSTU || opcode == OP_CONSTS) {
        push(evaluation, cursor_leb128(code, opcode == OP_CONSTS));
    } else if (opcode == OP_DEREF) {
        push(evaluation, load(evaluation, pop(evaluation)));
    } else if (opcode == OP_DUP || opcode == OP_OVER || opcode == OP_PICK) {
        push(evaluation, peek(evaluation, opcode == OP_PICK ? cursor_u8(code) : opcode == OP_OVER));
    } else if (opcode == OP_DROP) {
        pop(evaluation);
    } else if (opcode == OP_SWAP) {
        uint64_t top = pop(evaluation), second = pop(evaluation);
        push(evaluation, top);
        push(evaluation, second);
    } else if (opcode == OP_NEG || opcode == OP_NOT) {
        push(evaluation, ~pop(evaluation) + (opcode == OP_NEG));
    } else if (opcode == OP_PLUS_UCONST) {
        uint64_t amount = cursor_leb128(code, false);
        push(evaluation, pop(evaluation) + amount);
    } else if (opcode == OP_SKIP || opcode == OP_BRA) {
        skip(evaluation, opcode == OP_SKIP || pop(evaluation) != 0);
    } else if (opcode != OP_NOP) {
        push(evaluation, combine(evaluation, opcode));
    }
}

enum step_result expression_evaluate(const struct recipe *recipe, const struct thread_state *thread,
                                     const uint64_t *cfa, uint64_t *value)
{
    struct evaluation evaluation = {
        .thread = thread,
        .code = cursor_at((struct bytes){recipe->expression, (size_t)recipe->offset}, 0,
                          thread->big_endian),
        .failure = STEP_FAILED};
    if (cfa)
        push(&evaluation, *cfa);
    for (size_t steps = 0; cursor_left(&evaluation.code) > 0 && !evaluation.code.failed; steps++) {
        run_operation(&evaluation);
        evaluation.code.failed |= steps == MOST_STEPS;
    }
    *value = pop(&evaluation);
    if (recipe->kind == RECIPE_LOADED_EXPRESSION)
        *value = load(&evaluation, *value);
    return evaluation.code.failed ? evaluation.failure : STEP_DONE;
}
