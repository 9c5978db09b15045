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

size_t vector_count_up_to(const uint64_t *first, size_t stride, size_t count, uint64_t value)
{
    size_t low = 0;
    while (low < count) {
        size_t middle = low + (count - low) / 2;
        const void *field = (const char *)first + middle * stride;
        if (*(const uint64_t *)field <= value)
            low = middle + 1;
        else
            count = middle;
    }
    return low;
}
