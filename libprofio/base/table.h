/* A hash map from bytes to a value of fixed size. Values never move and are numbered in the order
 * of insertion, so nothing that is printed depends on the hash. A zeroed table is empty.
 *
 * A struct used as a key must have no padding. */
#ifndef BASE_TABLE_H
#define BASE_TABLE_H

#include <stdint.h>

#include "base/arena.h"
#include "base/vector.h"

struct table {
    struct table_slot *slots;
    size_t slot_count;
    uint64_t seed;
    VECTOR(void *) values;
    struct arena arena;
};

/* The value for a key, or NULL. */
void *table_find(const struct table *table, const void *key, size_t key_size);

/* The value for a key, made of zeros if the key is new. NULL when memory runs out.
 * `added` may be NULL. */
void *table_get(struct table *table, const void *key, size_t key_size, size_t value_size,
                bool *added);

/* The table's one copy of a string, so that equal strings have equal pointers. */
const char *table_intern(struct table *table, const char *text);

/* The key of a value. It is aligned to 8 bytes and followed by a NUL. */
const void *table_key(const void *value);
size_t table_key_size(const void *value);
uint32_t table_index(const void *value);

static inline size_t table_count(const struct table *table)
{
    return table->values.count;
}

static inline void *table_at(const struct table *table, size_t index)
{
    return table->values.items[index];
}

/* Leaves the table empty and ready for use. */
void table_free(struct table *table);

#endif
