/* The binary search that every sorted table uses. */
#ifndef BASE_BINARY_SEARCH_H
#define BASE_BINARY_SEARCH_H

#include <stdbool.h>
#include <stddef.h>

#include "base/macros.h"

typedef bool is_before_function(const void *search, size_t index);

/* Like binary_search. `prefetch`, unless it is NULL, is given both items that the next step may
 * test, which pays for tables that are larger than the cache. */
static ALWAYS_INLINE size_t binary_search_ahead(size_t count, is_before_function *is_before,
                                                void (*prefetch)(const void *search, size_t index),
                                                const void *search)
{
    size_t low = 0;
    for (; count > 1; count -= count / 2) {
        if (prefetch) {
            prefetch(search, low + count / 4);
            prefetch(search, low + count / 2 + count / 4);
        }
        /* In this form the compiler needs no branch, which would be mispredicted half of the time.
         */
        low += is_before(search, low + count / 2) ? count / 2 : 0;
    }
    return low + (count > 0 && is_before(search, low));
}

/* Counts the leading items for which `is_before` holds. It must hold for none of the later ones. */
static ALWAYS_INLINE size_t binary_search(size_t count, is_before_function *is_before,
                                          const void *search)
{
    return binary_search_ahead(count, is_before, NULL, search);
}

#endif
