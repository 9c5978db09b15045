/* Loads an image's symbol table from the file itself, its debug file, its MiniDebugInfo and Go's
 * table. */
#ifndef SYMBOLS_NAMES_LOAD_H
#define SYMBOLS_NAMES_LOAD_H

#include "symbols/image/image.h"

/* Does its work once. False when memory runs out. */
bool image_load_symbols(struct image *image);

/* The same, and readies them for functions_named. */
bool image_index_symbols(struct image *image);

/* Where the symbols come from: "full", "listing", "mini" (MiniDebugInfo), "go", "dynamic" (only
 * exported functions) or "none". A debug file counts only once it has been found. */
const char *image_symbol_source(const struct image *image);

/* Whether it has at most the names of exported functions. */
bool image_is_stripped(const struct image *image);

bool image_is_go(const struct image *image);

/* Whether static functions are listed too. If not, one may hide inside the range of another. */
bool image_lists_all_functions(const struct image *image);

/* Warns if the loaded symbols are damaged or absent, or its debug file was refused. `details` may
 * be NULL. False when memory runs out. */
bool image_warn_of_symbols(const struct image *image, const struct detail_list *details,
                           struct warnings *warnings);

/* Advice on how to supply the debug data that an image lacks. NULL when memory runs out. */
const char *image_debug_remedy(const struct image *image);

#endif
