/* An arena holds many small allocations that are freed together. A zeroed arena is empty. The
 * functions return NULL when memory runs out. */
#ifndef BASE_ARENA_H
#define BASE_ARENA_H

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>

#include "base/macros.h"

struct arena {
    struct arena_chunk *chunk;
    unsigned char *next;
    size_t left; /* a multiple of 8 */
};

/* Adds a chunk. Only arena_take and arena_clear call it. */
bool arena_grow(struct arena *arena, size_t needed);

/* Returns a block that is aligned to 8 bytes and not zeroed. */
static inline void *arena_take(struct arena *arena, size_t size)
{
    if (size >= arena->left && !arena_grow(arena, size))
        return NULL;
    size = (size + 7) & ~(size_t)7;
    arena->next += size;
    arena->left -= size;
    return arena->next - size;
}

/* Like arena_take, but the block is zeroed. */
void *arena_alloc(struct arena *arena, size_t size);

char *arena_copy_text(struct arena *arena, const char *text, size_t length);
char *arena_format(struct arena *arena, const char *format, ...) PRINTF_LIKE(2, 3);
char *arena_format_list(struct arena *arena, const char *format, va_list arguments)
    PRINTF_LIKE(2, 0);

/* Copies a NULL-terminated list of strings. A NULL list gives an empty one. */
const char **arena_copy_list(struct arena *arena, const char *const *list);

/* Frees all allocations, and keeps some of the memory for reuse. */
void arena_clear(struct arena *arena);

void arena_free(struct arena *arena);

#endif
