#include "base/table.h"

#include <string.h>

/* In memory an entry is its key, this header, and then its value. */
struct header {
    uint32_t index, key_size;
};

struct table_slot {
    void *value;
    uint64_t hash;
};

static const struct header *header_of(const void *value)
{
    return (const struct header *)value - 1;
}

static size_t key_room(size_t key_size)
{
    return (key_size + 8) & ~(size_t)7;
}

size_t table_key_size(const void *value)
{
    return header_of(value)->key_size;
}

const void *table_key(const void *value)
{
    return (const char *)header_of(value) - key_room(table_key_size(value));
}

uint32_t table_index(const void *value)
{
    return header_of(value)->index;
}

static uint64_t mix(uint64_t hash, uint64_t word)
{
    hash = (hash ^ word) * 0x9e3779b97f4a7c15u;
    return hash ^ hash >> 29;
}

static uint64_t hash_bytes(uint64_t seed, const unsigned char *bytes, size_t size)
{
    uint64_t hash = seed + size, word;
    for (; size >= 8; bytes += 8, size -= 8) {
        memcpy(&word, bytes, 8);
        hash = mix(hash, word);
    }
    for (word = 0; size > 0; size--)
        word = word << 8 | *bytes++;
    return mix(mix(hash, word), seed);
}

/* The slot that holds the key, or the free one where it belongs. */
static struct table_slot *probe(const struct table *table, uint64_t hash, const void *key,
                                size_t key_size)
{
    for (size_t i = (size_t)hash;; i++) {
        struct table_slot *slot = &table->slots[i & (table->slot_count - 1)];
        if (!slot->value || (slot->hash == hash && table_key_size(slot->value) == key_size &&
                             memcmp(table_key(slot->value), key, key_size) == 0))
            return slot;
    }
}

static bool grow(struct table *table)
{
    size_t count = table->slot_count ? table->slot_count * 2 : 16;
    struct table_slot *slots = calloc(count, sizeof *slots);
    if (!slots)
        return false;
    /* An address differs from run to run, so a file cannot plan collisions. */
    if (table->slot_count == 0)
        table->seed = mix((uintptr_t)slots, 0);
    for (size_t i = 0; i < table->slot_count; i++) {
        if (!table->slots[i].value)
            continue;
        size_t place = (size_t)table->slots[i].hash;
        while (slots[place & (count - 1)].value)
            place++;
        slots[place & (count - 1)] = table->slots[i];
    }
    free(table->slots);
    table->slots = slots;
    table->slot_count = count;
    return true;
}

static void *add_entry(struct table *table, const void *key, size_t key_size, size_t value_size)
{
    if (key_size > INT32_MAX || table_count(table) >= INT32_MAX)
        return NULL;
    char *entry =
        arena_alloc(&table->arena, key_room(key_size) + sizeof(struct header) + value_size);
    if (!entry)
        return NULL;
    memcpy(entry, key, key_size);
    struct header *header = (void *)(entry + key_room(key_size));
    *header = (struct header){(uint32_t)table_count(table), (uint32_t)key_size};
    return vector_push(&table->values, header + 1) ? header + 1 : NULL;
}

void *table_find(const struct table *table, const void *key, size_t key_size)
{
    if (table->slot_count == 0)
        return NULL;
    return probe(table, hash_bytes(table->seed, key, key_size), key, key_size)->value;
}

void *table_get(struct table *table, const void *key, size_t key_size, size_t value_size,
                bool *added)
{
    if (table_count(table) >= table->slot_count / 4 * 3 && !grow(table))
        return NULL;
    uint64_t hash = hash_bytes(table->seed, key, key_size);
    struct table_slot *slot = probe(table, hash, key, key_size);
    if (added)
        *added = !slot->value;
    if (!slot->value)
        *slot = (struct table_slot){add_entry(table, key, key_size, value_size), hash};
    return slot->value;
}

const char *table_intern(struct table *table, const char *text)
{
    void *value = table_get(table, text, strlen(text), 0, NULL);
    return value ? table_key(value) : NULL;
}

void table_free(struct table *table)
{
    free(table->slots);
    free(table->values.items);
    arena_free(&table->arena);
    *table = (struct table){0};
}
