#include "symbols/unwind/rule.h"

enum {
    FURTHEST_FRAME = 64 << 20 /* an address that is further above the copy is not on its stack */
};

void rule_add(struct frame_rule *rule, unsigned number, struct recipe recipe)
{
    recipe.number = (uint16_t)number;
    if (recipe.kind != RECIPE_SUM || recipe.base != number || recipe.offset != 0)
        rule->saved[rule->count++] = recipe;
}

const struct recipe *rule_recipe(const struct frame_rule *rule, unsigned number)
{
    for (size_t i = 0; i < rule->count; i++)
        if (rule->saved[i].number == number)
            return &rule->saved[i];
    return NULL;
}

static void start_rule(struct frame_rule *rule, struct recipe cfa, struct recipe return_address)
{
    rule->cfa = cfa;
    rule->return_address = return_address;
    rule->flags = rule->count = 0;
}

void rule_at_entry(struct frame_rule *rule, const struct convention *convention, unsigned word_size)
{
    int64_t pushed = convention->pushes_return_address ? word_size : 0;
    start_rule(rule, recipe_of(RECIPE_SUM, convention->stack_pointer, pushed),
               pushed ? recipe_of(RECIPE_LOADED, BASE_CFA, -pushed)
                      : recipe_of(RECIPE_SUM, convention->link, 0));
}

bool rule_is_at_entry(const struct frame_rule *rule, const struct convention *convention,
                      unsigned word_size)
{
    struct frame_rule entry;
    rule_at_entry(&entry, convention, word_size);
    return memcmp(&rule->cfa, &entry.cfa, sizeof entry.cfa) == 0 &&
           memcmp(&rule->return_address, &entry.return_address, sizeof entry.cfa) == 0;
}

bool rule_of_frame_pointer(struct frame_rule *rule, const struct convention *convention,
                           unsigned word_size)
{
    int64_t word = word_size, return_offset = convention->return_word * word;
    unsigned pointer = convention->frame_pointer;
    if (convention->has_back_chain) {
        start_rule(rule, recipe_of(RECIPE_LOADED, convention->stack_pointer, 0),
                   recipe_of(RECIPE_LOADED, BASE_CFA, return_offset));
    } else {
        start_rule(rule, recipe_of(RECIPE_SUM, pointer, return_offset + word),
                   recipe_of(RECIPE_LOADED, pointer, return_offset));
        rule_add(rule, pointer,
                 recipe_of(RECIPE_LOADED, pointer, convention->saved_pointer_word * word));
        if (!convention->record_ends_frame)
            rule_add(rule, convention->stack_pointer, (struct recipe){0});
    }
    return return_offset != 0;
}

void rule_of_signal_frame(struct frame_rule *rule, const struct convention *convention,
                          const struct signal_frame *frame, unsigned word_size, bool big_endian)
{
    /* The low half of a slot that is wider than a register. */
    int64_t low = big_endian && frame->width > word_size ? frame->width - word_size : 0;
    struct recipe pc = recipe_of(RECIPE_LOADED, BASE_CFA, frame->pc_offset + low);
    start_rule(rule, recipe_of(RECIPE_SUM, convention->stack_pointer, 0), pc);
    rule->flags = RULE_FROM_TABLE | RULE_INTERRUPTED;
    for (size_t i = 0; i < frame->order.size; i++) {
        struct recipe recipe =
            recipe_of(RECIPE_LOADED, BASE_CFA, frame->offset + (int64_t)i * frame->width + low);
        if (frame->order.data[i] == REGISTER_PC)
            rule->return_address = recipe;
        else if (frame->order.data[i] != NO_REGISTER)
            rule_add(rule, frame->order.data[i], recipe);
    }
}

enum step_result thread_load(const struct thread_state *thread, uint64_t address, uint64_t *value)
{
    uint64_t offset = address - thread->stack_address;
    if (offset >= thread->stack.size || thread->stack.size - offset < thread->word_size)
        return offset < FURTHEST_FRAME ? STEP_PAST_COPY : STEP_FAILED;
    const uint8_t *bytes = thread->stack.data + offset;
    *value = thread->word_size == 8 ? load_u64(bytes, thread->big_endian)
                                    : load_u32(bytes, thread->big_endian);
    return STEP_DONE;
}

/* `cfa` is NULL while that is being computed. */
static inline enum step_result evaluate(const struct recipe *recipe,
                                        const struct thread_state *thread, const uint64_t *cfa,
                                        uint64_t *value)
{
    if (recipe->kind >= RECIPE_EXPRESSION)
        return expression_evaluate(recipe, thread, cfa, value);
    bool uses_cfa = recipe->base == BASE_CFA && cfa;
    if (recipe->kind == RECIPE_UNKNOWN || !(uses_cfa || thread_knows(thread, recipe->base)))
        return STEP_FAILED;
    *value = (uses_cfa ? *cfa : thread->values[recipe->base]) + (uint64_t)(int64_t)recipe->offset;
    return recipe->kind == RECIPE_LOADED ? thread_load(thread, *value, value) : STEP_DONE;
}

/* A step by the frame pointer may not show the stack pointer. The next function is then taken to
 * keep a frame record too. */
static enum step_result find_cfa(const struct frame_rule *rule, const struct thread_state *thread,
                                 uint64_t *cfa)
{
    const struct convention *convention = thread->convention;
    if (thread_knows(thread, convention->stack_pointer) ||
        rule->cfa.base != convention->stack_pointer)
        return evaluate(&rule->cfa, thread, NULL, cfa);
    const struct recipe *saved = rule_recipe(rule, convention->frame_pointer);
    if (!saved || saved->kind != RECIPE_LOADED || saved->base != BASE_CFA ||
        !thread_knows(thread, convention->frame_pointer))
        return STEP_FAILED;
    *cfa = thread->values[convention->frame_pointer] - (uint64_t)(int64_t)saved->offset;
    return STEP_DONE;
}

enum step_result rule_find_caller(const struct frame_rule *rule, const struct thread_state *thread,
                                  struct caller *caller)
{
    uint64_t cfa;
    enum step_result result = find_cfa(rule, thread, &cfa);
    if (result != STEP_DONE)
        return result;
    caller->cfa = cfa;
    return evaluate(&rule->return_address, thread, &cfa, &caller->return_address);
}

/* Tables often still list a register that an epilogue has restored, and whose slot is then below
 * the stack pointer. It keeps its value. */
static bool is_restored(const struct recipe *recipe, const struct thread_state *thread,
                        uint64_t cfa)
{
    return recipe->kind == RECIPE_LOADED && recipe->base == BASE_CFA &&
           cfa + (uint64_t)(int64_t)recipe->offset < thread->stack_address;
}

void rule_enter_caller(const struct frame_rule *rule, struct thread_state *thread,
                       struct caller caller)
{
    const struct convention *convention = thread->convention;
    uint64_t values[REGISTER_COUNT], found = 0, kept = convention->preserved;
    /* A function that returns through another register leaves the usual one alone. */
    if (rule->return_address.kind == RECIPE_SUM && rule->return_address.base != convention->link)
        kept |= REGISTER_BIT(convention->link);
    kept &= thread->known;
    for (size_t i = 0; i < rule->count; i++) {
        const struct recipe *recipe = &rule->saved[i];
        if (evaluate(recipe, thread, &caller.cfa, &values[i]) == STEP_DONE)
            found |= REGISTER_BIT(i);
        else if (!is_restored(recipe, thread, caller.cfa))
            kept &= ~REGISTER_BIT(recipe->number);
    }
    thread->known = kept;
    if (!rule_recipe(rule, convention->stack_pointer))
        thread_set(thread, convention->stack_pointer, caller.cfa);
    for (size_t i = 0; i < rule->count; i++)
        if (found >> i & 1)
            thread_set(thread, rule->saved[i].number, values[i]);
    thread_set(thread, REGISTER_PC, caller.return_address);
}
