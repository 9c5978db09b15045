/* Large blocks of memory, and the pages of mapped files. */
#ifndef BASE_PAGES_H
#define BASE_PAGES_H

#include <stddef.h>

enum {
    LARGE_PAGE = 2 << 20
};

/* Zeroed memory that will all be used; NULL if there is none. A large block comes straight from the
 * system, in large pages where that has them, which spares it most faults and TLB misses. */
void *pages_allocate(size_t size);

/* `size` is as it was asked for. `block` may be NULL. */
void pages_free(void *block, size_t size);

/* Takes the pages from `start` to `end` of a mapped file out of resident memory. They come back
 * when they are read again. The mapping must never have been written to. */
void pages_release(void *mapped, size_t size, size_t start, size_t end);

#endif
