/* The bounds of functions that have no symbol. Call-frame information gives them exactly. Elsewhere
 * they come from the code, and whatever that leaves in doubt belongs to no function. */
#ifndef SYMBOLS_UNWIND_UNNAMED_H
#define SYMBOLS_UNWIND_UNNAMED_H

#include "symbols/image/image.h"

/* For an address that no symbol covers, once the symbols are loaded. `function` gets no name, and
 * stays zero if there is none. The image also gets the code marks that its symbols would have
 * given. False when memory runs out. */
bool image_unnamed_function(struct image *image, uint64_t address, struct function *function);

void image_close_unnamed(struct image *image);

#endif
