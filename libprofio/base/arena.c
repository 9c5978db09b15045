#include "base/arena.h"

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/pages.h"

enum {
    SMALLEST_CHUNK = 1 << 12,
    LARGEST_SMALL_CHUNK = 1 << 18
};

struct arena_chunk {
    struct arena_chunk *previous;
    size_t size; /* with this header */
    _Alignas(8) unsigned char data[];
};

bool arena_grow(struct arena *arena, size_t needed)
{
    if (needed > SIZE_MAX / 4)
        return false;
    needed += 8;
    size_t size = !arena->chunk                              ? SMALLEST_CHUNK
                  : arena->chunk->size < LARGEST_SMALL_CHUNK ? 2 * arena->chunk->size
                                                             : LARGE_PAGE;
    size = MAX_OF(size, needed + sizeof *arena->chunk);
    struct arena_chunk *chunk = pages_allocate(size);
    if (!chunk)
        return false;
    chunk->size = size;
    chunk->previous = arena->chunk;
    *arena = (struct arena){chunk, chunk->data, (size - sizeof *chunk) & ~(size_t)7};
    return true;
}

void *arena_alloc(struct arena *arena, size_t size)
{
    void *block = arena_take(arena, size);
    return block ? memset(block, 0, size) : NULL;
}

char *arena_copy_text(struct arena *arena, const char *text, size_t length)
{
    char *copy = arena_take(arena, length + 1);
    if (copy)
        copy[length] = '\0';
    return copy ? memcpy(copy, text, length) : NULL;
}

char *arena_format_list(struct arena *arena, const char *format, va_list arguments)
{
    va_list trial;
    va_copy(trial, arguments);
    int length = vsnprintf(NULL, 0, format, trial);
    va_end(trial);
    char *text = length < 0 ? NULL : arena_alloc(arena, (size_t)length + 1);
    if (text)
        vsnprintf(text, (size_t)length + 1, format, arguments);
    return text;
}

char *arena_format(struct arena *arena, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = arena_format_list(arena, format, arguments);
    va_end(arguments);
    return text;
}

const char **arena_copy_list(struct arena *arena, const char *const *list)
{
    size_t count = 0;
    while (list && list[count])
        count++;
    const char **copy = arena_alloc(arena, (count + 1) * sizeof *copy);
    for (size_t i = 0; copy && i < count; i++) {
        copy[i] = arena_copy_text(arena, list[i], strlen(list[i]));
        if (!copy[i])
            return NULL;
    }
    return copy;
}

/* Several chunks are replaced by one that is large enough for all their contents. */
void arena_clear(struct arena *arena)
{
    if (arena->chunk && arena->chunk->previous) {
        size_t size = 0;
        for (const struct arena_chunk *chunk = arena->chunk; chunk; chunk = chunk->previous)
            size += chunk->size;
        arena_free(arena);
        arena_grow(arena, size + size / 2);
    } else if (arena->chunk) {
        arena->left += (size_t)(arena->next - arena->chunk->data);
        arena->next = arena->chunk->data;
    }
}

void arena_free(struct arena *arena)
{
    while (arena->chunk) {
        struct arena_chunk *previous = arena->chunk->previous;
        pages_free(arena->chunk, arena->chunk->size);
        arena->chunk = previous;
    }
    *arena = (struct arena){0};
}
