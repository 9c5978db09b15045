#define _DEFAULT_SOURCE /* for madvise: glibc's posix_madvise releases nothing */
#include "base/pages.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "base/macros.h"

void *pages_take(size_t *size)
{
#ifdef MADV_HUGEPAGE
    if (*size >= WORTH_A_LARGE_PAGE && *size <= SIZE_MAX / 2) {
        void *block;
        *size += -*size % LARGE_PAGE;
        if (posix_memalign(&block, LARGE_PAGE, *size) != 0)
            return NULL;
        madvise(block, *size, MADV_HUGEPAGE);
        return block;
    }
#endif
    return malloc(*size);
}

void *pages_allocate(size_t count, size_t size)
{
    size_t wanted;
    if (__builtin_mul_overflow(count, size, &wanted) || wanted < WORTH_A_LARGE_PAGE)
        return calloc(count, size);
    void *block = pages_take(&(size_t){wanted});
    return block ? memset(block, 0, wanted) : NULL;
}

/* A fault also maps the pages around it. */
void pages_release(void *mapped, size_t size, size_t start, size_t end)
{
    start -= MIN_OF(start, start % LARGE_PAGE + LARGE_PAGE);
    end += MIN_OF(size - end, (size_t)LARGE_PAGE);
    madvise((char *)mapped + start, end - start, MADV_DONTNEED);
}
