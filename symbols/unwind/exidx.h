/* ARM's exception tables. An entry holds only where its function makes a call, and not in the
 * prologue or the epilogue. */
#ifndef SYMBOLS_UNWIND_EXIDX_H
#define SYMBOLS_UNWIND_EXIDX_H

#include "symbols/image/image.h"
#include "symbols/unwind/rule.h"

/* False if the image has no entry for the address that can be used. */
bool exidx_rule(const struct image *image, uint64_t address, struct frame_rule *rule);

#endif
