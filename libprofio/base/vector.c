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
