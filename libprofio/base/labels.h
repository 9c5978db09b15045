/* What stands for code that has no name. */
#ifndef BASE_LABELS_H
#define BASE_LABELS_H

#include <stdint.h>

#include "base/arena.h"

/* Both return NULL when memory runs out. */

/* "[unresolved in libc.so.7]". `image` may be NULL. */
const char *label_unresolved(struct arena *arena, const char *image);

/* "libc.so.7+0x1a2b0", for the function that starts at that address. */
const char *label_unnamed(struct arena *arena, const char *image, uint64_t address);

#endif
