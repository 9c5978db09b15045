/* The calls and jumps by which code leaves a function, and where they lead. */
#ifndef SYMBOLS_UNWIND_EXITS_H
#define SYMBOLS_UNWIND_EXITS_H

#include "symbols/unwind/unwinder.h"

struct callee {
    enum callee_kind {
        CALLEE_INDIRECT,
        CALLEE_DIRECT,
        CALLEE_IMPORTED /* through the PLT or the GOT */
    } kind;
    uint64_t address; /* where the instruction leads, which for an import may be a stub; or 0 */
    const char *name; /* of an import. It ends at a NUL or an '@' */
};

struct exit {
    uint64_t address, return_address; /* the second is 0 for a jump */
    struct callee callee;
};

struct exits {
    const struct exit *items;
    size_t count;
    bool returns;
    bool may_run_on;          /* into the next function, which is then no exit of the list */
    bool calls_with_no_frame; /* and with its caller's frame pointer, so that a walk skips the
                                 caller */
};

/* What the call before a return address calls. */
struct callee unwinder_callee(struct unwinder *unwinder, uint64_t return_address);

/* Never NULL. A function that is too large seems to make one indirect call and one such jump. */
const struct exits *unwinder_exits(struct unwinder *unwinder, struct extent extent);

/* Whether the function has a direct call of itself. It is much quicker than unwinder_exits. */
bool unwinder_calls_itself(struct unwinder *unwinder, struct extent function);

/* The direct calls and jumps that lead to the function from code nearby. Never NULL. */
const struct exits *unwinder_entrances(struct unwinder *unwinder, struct extent function);

/* Whether one of those is a jump, or a call from a function that has no frame there. */
bool unwinder_has_hidden_caller(struct unwinder *unwinder, struct extent function);

#endif
