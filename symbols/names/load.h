/* Gathers an image's functions from wherever they are kept. */
#ifndef SYMBOLS_NAMES_LOAD_H
#define SYMBOLS_NAMES_LOAD_H

#include "symbols/image/image.h"

/* Reads its own symbols and those of its debug file, once. False when memory runs out. */
bool image_load_symbols(struct image *image);

/* The same, and readies them for functions_named. */
bool image_index_symbols(struct image *image);

/* "full", "listing", "mini" (MiniDebugInfo), "dynamic" (only exported functions) or "none", as far
 * as its debug file has been sought. */
const char *image_symbol_source(const struct image *image);

/* Whether it has at most the names of exported functions. */
bool image_is_stripped(const struct image *image);

bool image_is_go(const struct image *image);

/* Whether no function can hide inside what it gives for another, as a static one can in a listing
 * of global symbols. */
bool image_lists_all_functions(const struct image *image);

/* Warns if the loaded symbols are damaged or absent, or its debug file was refused. `details` may
 * be NULL. False when memory runs out. */
bool image_warn_of_symbols(const struct image *image, const struct detail_list *details,
                           struct warnings *warnings);

/* What to do about debug data that an image lacks. NULL when memory runs out. */
const char *image_debug_remedy(const struct image *image);

#endif
