/* System.map, kallsyms and the output of nm, with or without sizes. */
#ifndef SYMBOLS_LISTING_H
#define SYMBOLS_LISTING_H

#include "symbols/image.h"

/* Reads all of `image->input`. */
enum profio_status listing_read(struct image *image, struct profio_error *error);

/* Refuses a kallsyms that was read without the right to see its addresses. */
enum profio_status listing_check_addresses(const struct image *image, struct profio_error *error);

#endif
