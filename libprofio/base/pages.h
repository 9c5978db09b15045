/* Advice to the system on memory. None of it changes what the bytes are. */
#ifndef BASE_PAGES_H
#define BASE_PAGES_H

#include <stddef.h>

enum {
    LARGE_PAGE = 2 << 20,
    WORTH_A_LARGE_PAGE = LARGE_PAGE / 4
};

/* Like malloc. A large block asks for large pages, as in a virtual machine the faults of small ones
 * can take a third of the time. `size` grows to what the block holds. */
void *pages_take(size_t *size);

/* The same, but like calloc. */
void *pages_allocate(size_t count, size_t size);

/* Takes the pages from `start` to `end` of a mapped file out of resident memory. They come back
 * when they are read again. The mapping must never have been written to. */
void pages_release(void *mapped, size_t size, size_t start, size_t end);

#endif
