#include "base/arena.h"

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/pages.h"

enum {
    SMALLEST_CHUNK = 1 << 12,
    LARGEST_CHUNK = 2 * LARGE_PAGE
};

struct arena_chunk {
    struct arena_chunk *previous;
    _Alignas(8) unsigned char data[];
};

static bool add_chunk(struct arena *arena, size_t needed)
{
    size_t size = 2 * MIN_OF(arena->capacity + sizeof *arena->chunk, (size_t)LARGEST_CHUNK / 2);
    size = MAX_OF(size, MAX_OF(needed + sizeof *arena->chunk, (size_t)SMALLEST_CHUNK));
    struct arena_chunk *chunk = pages_take(&size);
    if (!chunk)
        return false;
    chunk->previous = arena->chunk;
    *arena = (struct arena){chunk, 0, size - sizeof *chunk};
    return true;
}

static void *arena_take(struct arena *arena, size_t size)
{
    if (size > SIZE_MAX / 4)
        return NULL;
    size = (size + 7) & ~(size_t)7;
    if ((!arena->chunk || size > arena->capacity - arena->used) && !add_chunk(arena, size))
        return NULL;
    arena->used += size;
    return arena->chunk->data + (arena->used - size);
}

void *arena_alloc(struct arena *arena, size_t size)
{
    void *block = arena_take(arena, size);
    return block ? memset(block, 0, size) : NULL;
}

void *arena_copy(struct arena *arena, const void *data, size_t size)
{
    void *copy = arena_take(arena, size);
    return copy && size > 0 ? memcpy(copy, data, size) : copy;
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

void arena_clear(struct arena *arena)
{
    if (!arena->chunk)
        return;
    arena_free(&(struct arena){.chunk = arena->chunk->previous});
    arena->chunk->previous = NULL;
    arena->used = 0;
}

void arena_free(struct arena *arena)
{
    while (arena->chunk) {
        struct arena_chunk *previous = arena->chunk->previous;
        free(arena->chunk);
        arena->chunk = previous;
    }
    *arena = (struct arena){0};
}
