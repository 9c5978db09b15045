#include "symbols/unwind/opening.h"

enum {
    MOST_STEPS = 256,
    X86_ALIGNMENT = 16, /* of functions, and of the stack at a call */
    ENDBR_SIZE = 4
};

/* One path from the address, taken as if a function had just been called there. */
struct trial {
    struct code *code;
    uint64_t start;
    int64_t stack_offset;
    bool has_taken_stack;
    uint64_t link_holders; /* the registers that hold the return address */
    uint64_t unsaved;      /* those that the caller needs, and that have not been stored */
    bool is_careless; /* it has changed one of those, as only a function that never returns may */
    bool is_decided;
    enum opening opening;
};

bool operation_takes_stack(const struct code *code, const struct operation *operation)
{
    unsigned pointer = code->convention->stack_pointer;
    for (size_t i = 0; operation->flow == FLOW_NEXT && i < operation->effect_count; i++) {
        const struct effect *effect = &operation->effects[i];
        if (effect->kind == EFFECT_SET && effect->number == pointer && effect->base == pointer &&
            effect->offset < 0 && effect->offset % code->word_size == 0)
            return true;
    }
    return false;
}

static bool is_x86_kernel(const struct code *code)
{
    return code->convention->pushes_return_address &&
           (code->image->kind == IMAGE_RELOCATABLE || code->image->lowest > INT64_MAX);
}

bool calls_helper(struct code *code, const struct operation *operation, uint64_t offset)
{
    if (is_x86_kernel(code))
        return operation->flow == FLOW_CALL && (offset == 0 || offset == ENDBR_SIZE);
    return calls_address_thunk(code, operation);
}

bool calls_address_thunk(struct code *code, const struct operation *operation)
{
    if (code->image->machine != &machine_i386 || operation->flow != FLOW_CALL ||
        operation->destination != TO_ADDRESS)
        return false;
    struct step step;
    code_read(code, operation->target, &step);
    code_read(code, step.next, &step);
    return step.operation.flow == FLOW_RETURN;
}

static void decide(struct trial *trial, enum opening opening)
{
    if (trial->is_careless && (opening == OPENS_LEAF || opening == OPENS_UNCLEARLY))
        opening = OPENS_MIDDLE;
    trial->opening = trial->is_decided ? trial->opening : opening;
    trial->is_decided = true;
}

static void overwrite(struct trial *trial, uint64_t registers)
{
    bool loses_link = trial->link_holders && !(trial->link_holders &= ~registers);
    trial->is_careless |= registers & trial->unsaved && !trial->has_taken_stack;
    if (loses_link || (trial->is_careless && trial->code->convention->pushes_return_address))
        decide(trial, OPENS_MIDDLE);
    if (registers & REGISTER_BIT(trial->code->convention->stack_pointer))
        decide(trial, trial->has_taken_stack ? OPENS_FRAME : OPENS_UNCLEARLY);
}

static void apply_effect(struct trial *trial, const struct effect *effect)
{
    unsigned pointer = trial->code->convention->stack_pointer;
    uint64_t bit = REGISTER_BIT(effect->number);
    bool is_set = effect->kind == EFFECT_SET;
    if (effect->kind == EFFECT_STORE) {
        trial->unsaved &= ~bit;
        if (effect->base == pointer && trial->link_holders & bit)
            decide(trial, OPENS_FRAME);
    } else if (is_set && effect->number == pointer && effect->base == pointer) {
        trial->stack_offset += effect->offset;
        trial->has_taken_stack |= effect->offset < 0;
    } else if (is_set && effect->number == pointer && !trial->has_taken_stack) {
        decide(trial, OPENS_MIDDLE);
    } else if (is_set && effect->offset == 0 && trial->link_holders & REGISTER_BIT(effect->base)) {
        trial->link_holders |= bit;
    } else {
        overwrite(trial, bit);
    }
}

static void apply(struct trial *trial, const struct operation *operation)
{
    for (size_t i = 0; i < operation->effect_count; i++)
        apply_effect(trial, &operation->effects[i]);
    overwrite(trial, operation->clobbered);
}

/* An x86 function saves no return address. What shows its start is that it aligns the stack. A
 * kernel's does not, so its own address has to be aligned. */
static void judge_call(struct trial *trial)
{
    struct code *code = trial->code;
    if (!code->convention->pushes_return_address)
        decide(trial, OPENS_MIDDLE);
    else if (is_x86_kernel(code) ? trial->has_taken_stack && trial->start % X86_ALIGNMENT == 0
                                 : (trial->stack_offset - code->word_size) % X86_ALIGNMENT == 0)
        decide(trial, OPENS_FRAME);
    else
        decide(trial, trial->has_taken_stack ? OPENS_UNCLEARLY : OPENS_WITH_CALL);
}

static void judge_exit(struct trial *trial)
{
    decide(trial, trial->stack_offset < 0  ? OPENS_UNCLEARLY
                  : trial->has_taken_stack ? OPENS_FRAME
                                           : OPENS_LEAF);
}

/* Returns where the path goes on. */
static uint64_t judge_jump(struct trial *trial, const struct step *step, struct extent own,
                           struct extent before)
{
    const struct operation *jump = &step->operation;
    bool is_direct = jump->destination == TO_ADDRESS;
    if (is_direct && jump->target != before.start && extent_holds(before, jump->target))
        decide(trial, OPENS_WITH_TIE);
    if (jump->is_conditional)
        return step->next;
    if (jump->destination == TO_CASE || jump->destination == TO_UNKNOWN ||
        (is_direct && extent_holds(own, jump->target) && jump->target < step->next))
        decide(trial, trial->has_taken_stack ? OPENS_FRAME : OPENS_UNCLEARLY);
    else if (!is_direct || !extent_holds(own, jump->target))
        judge_exit(trial);
    return jump->target;
}

enum opening opening_at(struct code *code, uint64_t address, struct extent before, uint64_t limit)
{
    const struct convention *convention = code->convention;
    struct trial trial = {
        .code = code,
        .start = address,
        .link_holders = convention->pushes_return_address ? 0 : REGISTER_BIT(convention->link),
        .unsaved = convention->preserved};
    struct extent own = {address, limit, NULL};
    struct step step = {.next = address};
    for (unsigned count = 0, conditionals = 0; !trial.is_decided && count < MOST_STEPS; count++) {
        if (step.next >= limit)
            return OPENS_NO_CODE;
        uint64_t offset = step.next - address;
        code_read(code, step.next, &step);
        struct operation *operation = &step.operation;
        operation->is_conditional |= conditionals > 0;
        conditionals = conditionals > 0 ? conditionals - 1 : operation->conditional_count;
        apply(&trial, operation);
        if (operation->has_delay_slot && !operation->skips_slot_unless_taken)
            apply(&trial, &step.slot);
        if (operation->flow == FLOW_RETURN && convention->pushes_return_address)
            trial.stack_offset -= operation->effects[0].offset;
        if (trial.stack_offset > 0)
            decide(&trial, OPENS_MIDDLE);
        if (operation->flow == FLOW_STOP)
            decide(&trial, OPENS_NO_CODE);
        else if (operation->flow == FLOW_CALL && !calls_helper(code, operation, offset))
            judge_call(&trial);
        else if (operation->flow == FLOW_RETURN)
            judge_exit(&trial);
        else if (operation->flow == FLOW_JUMP)
            step.next = judge_jump(&trial, &step, own, before);
    }
    decide(&trial, trial.has_taken_stack ? OPENS_FRAME : OPENS_UNCLEARLY);
    return trial.opening;
}
