/* The binary search that every sorted table uses. */
#ifndef BASE_BINARY_SEARCH_H
#define BASE_BINARY_SEARCH_H

#include <stdbool.h>
#include <stddef.h>

#include "base/macros.h"

/* Counts the leading items for which `is_before` holds. It must hold for none of the later ones. In
 * this form the compiler needs no branch, which would be mispredicted half of the time. */
static ALWAYS_INLINE size_t binary_search(size_t count,
                                          bool (*is_before)(const void *search, size_t index),
                                          const void *search)
{
    size_t low = 0;
    for (; count > 1; count -= count / 2)
        low += is_before(search, low + count / 2) ? count / 2 : 0;
    return low + (count > 0 && is_before(search, low));
}

#endif
