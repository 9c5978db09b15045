/* Tells from the first instructions at an address whether a function may start there. */
#ifndef SYMBOLS_UNWIND_OPENING_H
#define SYMBOLS_UNWIND_OPENING_H

#include "symbols/unwind/code.h"

enum opening {
    OPENS_FRAME,     /* it has a prologue */
    OPENS_LEAF,      /* it leaves with the stack and the return address as it found them */
    OPENS_MIDDLE,    /* it relies on a frame that it did not make */
    OPENS_WITH_TIE,  /* it branches into the middle of the function before it */
    OPENS_WITH_CALL, /* it makes one on x86, and has made no frame for it */
    OPENS_UNCLEARLY, /* it is code, but shows none of those */
    OPENS_NO_CODE    /* it runs into a trap, or into bytes that are no instruction */
};

/* `before` is the function ahead of the address, or empty. The code ends by `limit`. */
enum opening opening_at(struct code *code, uint64_t address, struct extent before, uint64_t limit);

/* Whether the operation moves the stack pointer down by a fixed amount. */
bool operation_takes_stack(const struct code *code, const struct operation *operation);

/* i386 code calls such a function to learn its own address. */
bool calls_address_thunk(struct code *code, const struct operation *operation);

/* Whether the operation, at that offset in its function, is a call that needs no frame: to such a
 * thunk, or to the tracer, with which an x86 kernel's functions start. */
bool calls_helper(struct code *code, const struct operation *operation, uint64_t offset);

#endif
