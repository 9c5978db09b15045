#include "base/table.h"

#include <string.h>

#include "base/hash.h"
#include "base/pages.h"

struct table_slot {
    void *value;
    uint64_t hash;
};

static struct table_slot *slot_at(const struct table *table, uint64_t place)
{
    return &table->slots[(size_t)place & (table->slot_count - 1)];
}

/* Returns the slot that holds the key, or the free one where it belongs. */
static inline struct table_slot *probe(const struct table *table, uint64_t hash, const void *key,
                                       size_t key_size)
{
    for (uint64_t place = hash;; place++) {
        struct table_slot *slot = slot_at(table, place);
        if (!slot->value || (slot->hash == hash && table_key_size(slot->value) == key_size &&
                             memcmp(table_key(slot->value), key, key_size) == 0))
            return slot;
    }
}

static bool grow(struct table *table)
{
    size_t count = table->slot_count ? table->slot_count * 2 : 16;
    struct table_slot *slots =
        count <= SIZE_MAX / sizeof *slots ? pages_allocate(count * sizeof *slots) : NULL;
    if (!slots)
        return false;
    /* A fresh page that is read before it is written faults twice. */
    memset(slots, 0, count * sizeof *slots);
    if (table->slot_count == 0)
        table->seed = hash_seed(slots);
    for (size_t i = 0; i < table->slot_count; i++) {
        if (!table->slots[i].value)
            continue;
        size_t place = (size_t)table->slots[i].hash;
        while (slots[place & (count - 1)].value)
            place++;
        slots[place & (count - 1)] = table->slots[i];
    }
    pages_free(table->slots, table->slot_count * sizeof *table->slots);
    table->slots = slots;
    table->slot_count = count;
    return true;
}

/* Writes a key ahead of its header. */
static void put_key(struct table_header *header, const void *key, size_t key_size)
{
    memset((char *)header - 8, 0, 8);
    memcpy((char *)header - table_key_room(key_size), key, key_size);
    header->key_size = (uint32_t)key_size;
}

static void *make_entry(struct table *table, size_t index, const void *key, size_t key_size,
                        size_t value_size)
{
    if (key_size > INT32_MAX || index >= INT32_MAX)
        return NULL;
    size_t room = table->key_slack + table_key_room(key_size);
    char *entry = arena_take(&table->arena, room + sizeof(struct table_header) + value_size);
    if (!entry)
        return NULL;
    struct table_header *header = (void *)(entry + room);
    header->index = (uint32_t)index;
    put_key(header, key, key_size);
    return memset(header + 1, 0, value_size);
}

void *table_append(struct table *table, const void *key, size_t key_size, size_t value_size)
{
    void *value = make_entry(table, table_count(table), key, key_size, value_size);
    return value && vector_push(&table->values, value) ? value : NULL;
}

void table_seal(struct table *table)
{
    pages_free(table->slots, table->slot_count * sizeof *table->slots);
    table->slots = NULL;
    table->slot_count = 0;
}

void *table_replace_key(struct table *table, void *value, const void *key, size_t key_size,
                        size_t value_size)
{
    if (table_key_room(key_size) <= table_key_room(table_key_size(value)) + table->key_slack) {
        put_key((struct table_header *)value - 1, key, key_size);
        return value;
    }
    void *moved = make_entry(table, table_index(value), key, key_size, value_size);
    return moved ? table->values.items[table_index(value)] = memcpy(moved, value, value_size)
                 : NULL;
}

void *table_find(const struct table *table, const void *key, size_t key_size)
{
    if (table->slot_count == 0)
        return NULL;
    return probe(table, hash_bytes(table->seed, key, key_size), key, key_size)->value;
}

static bool make_room(struct table *table, size_t more)
{
    while (table_count(table) + more > table->slot_count / 4 * 3)
        if (!grow(table))
            return false;
    return true;
}

static inline void *get_hashed(struct table *table, uint64_t hash, const void *key, size_t key_size,
                               size_t value_size, bool *added)
{
    struct table_slot *slot = probe(table, hash, key, key_size);
    if (added)
        *added = !slot->value;
    if (!slot->value)
        *slot = (struct table_slot){table_append(table, key, key_size, value_size), hash};
    return slot->value;
}

void *table_get(struct table *table, const void *key, size_t key_size, size_t value_size,
                bool *added)
{
    return make_room(table, 1) ? get_hashed(table, hash_bytes(table->seed, key, key_size), key,
                                            key_size, value_size, added)
                               : NULL;
}

bool table_get_many(struct table *table, struct table_request *requests, size_t count,
                    size_t value_size)
{
    if (!make_room(table, count))
        return false;
    struct table_request *request, *end = requests + count;
    for (request = requests; request < end; request++) {
        request->hash = hash_bytes(table->seed, request->key, request->key_size);
        __builtin_prefetch(slot_at(table, request->hash));
    }
    for (request = requests; request < end; request++) {
        const struct table_slot *slot = slot_at(table, request->hash);
        if (slot->value && slot->hash == request->hash) {
            __builtin_prefetch(slot->value);
            __builtin_prefetch((const char *)slot->value - request->key_size);
        }
    }
    for (request = requests; request < end; request++) {
        request->value = get_hashed(table, request->hash, request->key, request->key_size,
                                    value_size, &request->added);
        if (!request->value)
            return false;
    }
    return true;
}

const char *table_intern(struct table *table, const char *text)
{
    void *value = table_get(table, text, strlen(text), 0, NULL);
    return value ? table_key(value) : NULL;
}

void table_clear(struct table *table)
{
    if (table->slots)
        memset(table->slots, 0, table->slot_count * sizeof *table->slots);
    table->values.count = 0;
    arena_clear(&table->arena);
}

void table_free(struct table *table)
{
    pages_free(table->slots, table->slot_count * sizeof *table->slots);
    free(table->values.items);
    arena_free(&table->arena);
    *table = (struct table){0};
}
