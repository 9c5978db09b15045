/* Large blocks of memory, and the pages of mapped files. */
#ifndef BASE_PAGES_H
#define BASE_PAGES_H

#include <stddef.h>

enum {
    LARGE_PAGE = 2 << 20
};

/* Returns zeroed memory, or NULL. It is meant for blocks that will be used in full. A large block
 * comes straight from the system, in huge pages where possible, which avoids most page faults and
 * TLB misses. */
void *pages_allocate(size_t size);

/* `size` must be the size that was allocated. `block` may be NULL. */
void pages_free(void *block, size_t size);

/* Takes the pages from `start` to `end` of a mapped file out of resident memory. They come back
 * when they are read again. The mapping must never have been written to. */
void pages_release(void *mapped, size_t size, size_t start, size_t end);

/* Like pages_release, but only for the pages that lie wholly inside the bytes. The rest of the
 * mapping may have been written to. */
void pages_release_inside(void *start, size_t size);

#endif
