/* Functions that a linker or compiler folded into one, because their code was the same. */
#ifndef SYMBOLS_FOLDED_H
#define SYMBOLS_FOLDED_H

#include "symbols/image.h"

/* Adds the demangled names of the other functions that may be the one that ran. Other spellings of
 * the function's own name are left out. False when memory runs out. */
bool image_list_other_names(struct image *image, const struct function *function,
                            struct arena *arena, struct text_list *names);

#endif
