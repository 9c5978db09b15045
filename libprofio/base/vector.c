#include "base/vector.h"

#include <stdint.h>

#include "base/binary_search.h"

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

struct key_search {
    const char *first;
    size_t stride;
    uint64_t value;
};

static inline bool is_at_most(const void *context, size_t index)
{
    const struct key_search *search = context;
    return *(const uint64_t *)(const void *)(search->first + index * search->stride) <=
           search->value;
}

static inline void prefetch_key(const void *context, size_t index)
{
    const struct key_search *search = context;
    __builtin_prefetch(search->first + index * search->stride);
}

size_t vector_count_up_to(const uint64_t *first, size_t stride, size_t count, uint64_t value)
{
    struct key_search search = {(const char *)first, stride, value};
    return binary_search_ahead(count, is_at_most, prefetch_key, &search);
}
