/* Code that is entered by a return, though no call precedes it: a signal's restorer, the end of a
 * context that makecontext made, a kernel's return probe. */
#ifndef SYMBOLS_DISASSEMBLY_TRAMPOLINES_H
#define SYMBOLS_DISASSEMBLY_TRAMPOLINES_H

#include "symbols/image/image.h"

/* Whether a return address is of such code, so that what lies ahead of it is no caller. The symbols
 * must be loaded. */
bool image_is_entered_by_return(const struct image *image, uint64_t return_address, bool in_kernel);

#endif
