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
    size_t key_slack; /* a multiple of 8: the bytes by which table_replace_key can grow a key in
                         place */
};

/* Returns the value for a key, or NULL. */
void *table_find(const struct table *table, const void *key, size_t key_size);

/* Returns the value for a key, and adds a zeroed one if the key is new. Returns NULL when memory
 * runs out. `added` may be NULL. */
void *table_get(struct table *table, const void *key, size_t key_size, size_t value_size,
                bool *added);

/* Returns the table's only copy of a string, so that equal strings have equal pointers. */
const char *table_intern(struct table *table, const char *text);

struct table_request {
    const void *key;
    size_t key_size;
    uint64_t hash; /* the table fills in the rest */
    void *value;
    bool added;
};

/* Like table_get for each in turn. In a large table it is several times faster, since the waits for
 * memory overlap. Returns false when memory runs out. */
bool table_get_many(struct table *table, struct table_request *requests, size_t count,
                    size_t value_size);

/* Ends all lookups and insertions, and frees the memory that those need. */
void table_seal(struct table *table);

/* Adds a zeroed value to a table in which nothing will be looked up. NULL when memory runs out. */
void *table_append(struct table *table, const void *key, size_t key_size, size_t value_size);

/* Gives an entry of a sealed table another key, once. Entries may then have equal keys. Returns the
 * value, which has moved if the key grew too much; or NULL when memory runs out. */
void *table_replace_key(struct table *table, void *value, const void *key, size_t key_size,
                        size_t value_size);

/* In memory an entry is its key, this header, and then its value. */
struct table_header {
    uint32_t index, key_size;
};

static inline size_t table_key_room(size_t key_size)
{
    return (key_size + 8) & ~(size_t)7;
}

static inline uint32_t table_index(const void *value)
{
    return ((const struct table_header *)value)[-1].index;
}

static inline size_t table_key_size(const void *value)
{
    return ((const struct table_header *)value)[-1].key_size;
}

/* Returns the key of a value. It is aligned to 8 bytes and followed by a NUL. */
static inline const void *table_key(const void *value)
{
    return (const char *)value - sizeof(struct table_header) -
           table_key_room(table_key_size(value));
}

static inline size_t table_count(const struct table *table)
{
    return table->values.count;
}

static inline void *table_at(const struct table *table, size_t index)
{
    return table->values.items[index];
}

/* Both leave the table empty and ready for use. The first keeps its memory for that. */
void table_clear(struct table *table);
void table_free(struct table *table);

#endif
