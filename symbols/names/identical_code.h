/* Identical code folding: a linker or compiler keeps one copy of functions with the same code. */
#ifndef SYMBOLS_NAMES_IDENTICAL_CODE_H
#define SYMBOLS_NAMES_IDENTICAL_CODE_H

#include "symbols/image/image.h"

/* Adds the demangled names of the other functions that may be the one that ran. Other spellings of
 * the function's own name are left out. False when memory runs out. */
bool image_list_other_names(struct image *image, const struct function *function,
                            struct arena *arena, struct text_list *names);

#endif
