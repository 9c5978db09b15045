/* Reads System.map, kallsyms and the output of nm, with or without sizes. */
#ifndef SYMBOLS_LISTING_LISTING_H
#define SYMBOLS_LISTING_LISTING_H

#include "symbols/image/image.h"

/* Reads all of `image->input`. An error quotes from the file only if `may_quote` is set. */
enum profio_status listing_read(struct image *image, bool may_quote, struct profio_error *error);

/* Refuses a kallsyms that was read without the right to see its addresses. */
enum profio_status listing_check_addresses(const struct image *image, struct profio_error *error);

/* Makes a listing of one function at 0, which has the image's path for its name. False when memory
 * runs out. */
bool listing_of_function(struct image *image, uint64_t size);

/* Finds the module of the file `path` in a kallsyms, if it starts where the capture mapped `size`
 * bytes of it. Returns the listing's interned name for it, or NULL. `end`, which may be NULL, gets
 * the end of its last function. */
const char *listing_find_module(const struct image *listing, const struct profio_capture *capture,
                                const char *path, uint64_t address, uint64_t size, uint64_t *end);

#endif
