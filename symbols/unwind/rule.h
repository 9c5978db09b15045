/* A rule says how to get from the registers at one instruction to those of the caller. Every kind
 * of table, and the analysis of code, is translated into it. */
#ifndef SYMBOLS_UNWIND_RULE_H
#define SYMBOLS_UNWIND_RULE_H

#include "symbols/machines/convention.h"

enum {
    BASE_CFA = NO_REGISTER + 1 /* the canonical frame address, as the base of a recipe */
};

enum recipe_kind {
    RECIPE_UNKNOWN,
    RECIPE_SUM,              /* base + offset */
    RECIPE_LOADED,           /* the word at base + offset */
    RECIPE_EXPRESSION,       /* the value of a DWARF expression of `offset` bytes */
    RECIPE_LOADED_EXPRESSION /* the word at that value */
};

/* How to compute one value. It has no padding, so that rules can be compared as bytes. */
struct recipe {
    const uint8_t *expression;
    int32_t offset;
    uint8_t kind, base;
    uint16_t number; /* of the register that it gives, in a rule's list */
};

enum rule_flag {
    RULE_FROM_TABLE = 1, /* so its result needs no proof */
    RULE_OUTERMOST = 2,  /* the function has no caller */
    RULE_INTERRUPTED = 4 /* a signal interrupted the "caller", which made no call */
};

/* Only the first `count` of `saved` exist in a rule that is stored. A preserved register that it
 * does not list keeps its value, and the stack pointer becomes the CFA. */
struct frame_rule {
    struct recipe cfa, return_address;
    uint32_t flags, count;
    struct recipe saved[REGISTER_COUNT];
};

/* The registers of one frame, and a copy of the stack. */
struct thread_state {
    const struct convention *convention;
    unsigned word_size;
    bool big_endian;
    struct bytes stack;
    uint64_t stack_address;
    uint64_t known; /* a mask of the registers */
    uint64_t values[REGISTER_COUNT];
};

enum step_result {
    STEP_DONE,
    STEP_PAST_COPY, /* it needs a part of the stack that was not copied */
    STEP_FAILED
};

/* The first half of a step, which changes nothing. */
struct caller {
    uint64_t cfa, return_address;
};

/* An offset that is too large gives an unknown recipe. */
static inline struct recipe recipe_of(enum recipe_kind kind, unsigned base, int64_t offset)
{
    return offset == (int32_t)offset ? (struct recipe){.kind = (uint8_t)kind,
                                                       .base = (uint8_t)base,
                                                       .offset = (int32_t)offset}
                                     : (struct recipe){0};
}

/* Leaves out a recipe that changes nothing. */
void rule_add(struct frame_rule *rule, unsigned number, struct recipe recipe);

/* The recipe that a rule lists for the register, or NULL. */
const struct recipe *rule_recipe(const struct frame_rule *rule, unsigned number);

/* Whether the return address is where the call put it, and the function has taken no stack. */
bool rule_is_at_entry(const struct frame_rule *rule, const struct convention *convention,
                      unsigned word_size);

/* The rule for that state. */
void rule_at_entry(struct frame_rule *rule, const struct convention *convention,
                   unsigned word_size);

/* The rule of a function whose frame pointer, or back chain, is in place. False if the machine has
 * neither. */
bool rule_of_frame_pointer(struct frame_rule *rule, const struct convention *convention,
                           unsigned word_size);

void rule_of_signal_frame(struct frame_rule *rule, const struct convention *convention,
                          const struct signal_frame *frame, unsigned word_size, bool big_endian);

enum step_result thread_load(const struct thread_state *thread, uint64_t address, uint64_t *value);

enum step_result rule_find_caller(const struct frame_rule *rule, const struct thread_state *thread,
                                  struct caller *caller);

/* Gives the thread the caller's registers. */
void rule_enter_caller(const struct frame_rule *rule, struct thread_state *thread,
                       struct caller caller);

/* Evaluates a recipe's DWARF expression. It starts with `cfa` on its stack, unless that is NULL. */
enum step_result expression_evaluate(const struct recipe *recipe, const struct thread_state *thread,
                                     const uint64_t *cfa, uint64_t *value);

static inline bool thread_knows(const struct thread_state *thread, unsigned number)
{
    return thread->known >> number & 1;
}

static inline void thread_set(struct thread_state *thread, unsigned number, uint64_t value)
{
    thread->values[number] = thread->word_size == 4 ? (uint32_t)value : value;
    thread->known |= REGISTER_BIT(number);
}

#endif
