/* ARM's exception tables. An entry holds only where its function makes a call, and not in the
 * prologue or the epilogue. */
#ifndef SYMBOLS_UNWIND_EXIDX_H
#define SYMBOLS_UNWIND_EXIDX_H

#include "symbols/image/image.h"
#include "symbols/unwind/rule.h"

/* Calls `add` with the start of each entry's first function, and passes on its failure. The linker
 * merges equal entries, so further functions may follow that one. */
bool exidx_list_starts(const struct image *image, bool (*add)(void *data, uint64_t start),
                       void *data);

/* False if the image has no entry for the address that can be used. */
bool exidx_rule(const struct image *image, uint64_t address, struct frame_rule *rule);

#endif
