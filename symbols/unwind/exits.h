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
};

/* What the call before a return address calls. */
struct callee unwinder_callee(struct unwinder *unwinder, uint64_t return_address);

/* Never NULL. A function that is too large seems to make one indirect call and one such jump. */
const struct exits *unwinder_exits(struct unwinder *unwinder, struct extent extent);

/* Whether code nearby may reach the function with no frame of its own in between: by a jump, by a
 * call from a function that keeps no frame pointer, or with `counts_calls` by any call. */
bool unwinder_has_hidden_caller(struct unwinder *unwinder, struct extent function,
                                bool counts_calls);

#endif
