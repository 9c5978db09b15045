/* How a chain was recorded. A stack's `marks` hold that until check_chains has used it. */
#ifndef FOLD_CHAIN_MARKS_H
#define FOLD_CHAIN_MARKS_H

#include "model/stacks.h"

enum {
    MARK_CALLERS = 7, /* an enum profio_callers; none for a chain that is only counted */
    /* In place of that: the chain came with its names, and is not checked. Its final marks lie in
     * the bits above. */
    MARK_NAMED = 7,
    NAMED_MARKS_SHIFT = 3,
    MARK_IN_KERNEL = 8,
    MARK_LINUX = 16,
    MARK_AT_DEPTH_LIMIT = 32,
    /* The frame behind the first of user code is what the link register held. */
    MARK_HAS_LINK = 64,
    /* The chain belongs to the second frame, where the interrupt arrived. The first is the
     * instruction that the processor had sampled a little earlier. */
    MARK_SKIDDED = 128
};

#endif
