/* Learns the frame at an address by following the code from there to a return. That needs no symbol
 * and no table, but fails in a function that never returns. */
#ifndef SYMBOLS_UNWIND_EPILOGUE_H
#define SYMBOLS_UNWIND_EPILOGUE_H

#include "symbols/unwind/code.h"

struct epilogue {
    const struct frame_rule *rule; /* or NULL */
    bool is_certain;               /* the way passed no call and no jump to an unknown place */
    bool is_doubtful; /* it did pass such a jump, and then found no frame to take down */
};

/* `extent` is that of the function, if it is known. */
struct epilogue epilogue_search(struct code *code, uint64_t address, bool is_interrupted,
                                struct extent extent);

#endif
