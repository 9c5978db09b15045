/* Preloaded over glibc, it fails allocation number STARVE_AT. With 0 it prints their count. With -1
 * none fails, but each leaves ENOMEM, as glibc's does when the heap cannot grow in place. */
#include <errno.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *block, size_t size);

static atomic_long made;
static long failing = -2;

__attribute__((constructor)) static void start(void)
{
    failing = atol(getenv("STARVE_AT"));
    made = 0;
}

__attribute__((destructor)) static void end(void)
{
    if (failing == 0)
        printf("%ld\n", (long)made);
}

static int fails(void)
{
    int is_failing = ++made == failing;
    if (is_failing || failing == -1)
        errno = ENOMEM;
    return is_failing;
}

void *malloc(size_t size)
{
    return fails() ? NULL : __libc_malloc(size);
}

void *calloc(size_t count, size_t size)
{
    return fails() ? NULL : __libc_calloc(count, size);
}

void *realloc(void *block, size_t size)
{
    return fails() ? NULL : __libc_realloc(block, size);
}
