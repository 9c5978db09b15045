/* Tells standard code from Thumb or MIPS16 by its look, where no symbol does. */
#ifndef SYMBOLS_UNWIND_MODES_H
#define SYMBOLS_UNWIND_MODES_H

#include "symbols/unwind/reach.h"

bool code_has_modes(const struct code *code);

/* Whether the code from `address` up to `end` is clearly not in the mode that the address has. What
 * is known to be data is left out. Both must lie in the reader's stretch. */
bool looks_like_other_mode(const struct reader *reader, uint64_t address, uint64_t end);

/* The same for the first few instructions there. */
bool starts_like_other_mode(const struct reader *reader, uint64_t address);

#endif
