#define _DEFAULT_SOURCE /* for madvise: glibc's posix_madvise releases nothing */
#include "base/pages.h"

#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/macros.h"

/* The sanitizers watch only what comes from malloc. */
static bool is_large(size_t size)
{
#if defined(MADV_HUGEPAGE) && !defined(HAS_ASAN)
    return size >= LARGE_PAGE && size <= SIZE_MAX / 2;
#else
    (void)size;
    return false;
#endif
}

static size_t whole_pages(size_t size)
{
    return size + -size % LARGE_PAGE;
}

void *pages_allocate(size_t size)
{
    if (!is_large(size))
        return calloc(1, size);
    size = whole_pages(size);
    char *room =
        mmap(NULL, size + LARGE_PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (room == MAP_FAILED)
        return NULL;
    size_t skipped = -(uintptr_t)room % LARGE_PAGE;
    if (skipped > 0)
        munmap(room, skipped);
    munmap(room + skipped + size, LARGE_PAGE - skipped);
#ifdef MADV_HUGEPAGE
    madvise(room + skipped, size, MADV_HUGEPAGE);
#endif
    return room + skipped;
}

void pages_free(void *block, size_t size)
{
    if (block && is_large(size))
        munmap(block, whole_pages(size));
    else
        free(block);
}

/* The range is widened, since a page fault also maps the neighbouring pages. */
void pages_release(void *mapped, size_t size, size_t start, size_t end)
{
    start -= MIN_OF(start, start % LARGE_PAGE + LARGE_PAGE);
    end += MIN_OF(size - end, (size_t)LARGE_PAGE);
    madvise((char *)mapped + start, end - start, MADV_DONTNEED);
}

void pages_release_inside(void *start, size_t size)
{
    size_t page = (size_t)sysconf(_SC_PAGESIZE), skipped = -(uintptr_t)start % page;
    if (size >= skipped + page)
        madvise((char *)start + skipped, (size - skipped) / page * page, MADV_DONTNEED);
}
