#include "base/vector.h"

#include <stdint.h>

void *vector_grow(void *items, size_t *capacity, size_t item_size)
{
    if (*capacity > SIZE_MAX / 2 / item_size)
        return items;
    size_t larger = *capacity ? *capacity * 2 : 16;
    void *grown = realloc(items, larger * item_size);
    if (!grown)
        return items;
    *capacity = larger;
    return grown;
}

static uint64_t key_at(const uint64_t *first, size_t stride, size_t index)
{
    return *(const uint64_t *)(const void *)((const char *)first + index * stride);
}

/* In this form the compiler needs no branch, which would be mispredicted half of the time. */
size_t vector_count_up_to(const uint64_t *first, size_t stride, size_t count, uint64_t value)
{
    size_t low = 0;
    for (; count > 1; count -= count / 2) {
        __builtin_prefetch((const char *)first + (low + count / 4) * stride);
        __builtin_prefetch((const char *)first + (low + count / 2 + count / 4) * stride);
        low += key_at(first, stride, low + count / 2) <= value ? count / 2 : 0;
    }
    return low + (count > 0 && key_at(first, stride, low) <= value);
}
