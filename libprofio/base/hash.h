#ifndef BASE_HASH_H
#define BASE_HASH_H

#include "base/cursor.h"

#define HASH_FACTOR 0x9e3779b97f4a7c15u

/* Multiplies to 128 bits, and combines the two halves. */
static inline uint64_t hash_mix(uint64_t a, uint64_t b)
{
#ifdef __SIZEOF_INT128__
    __extension__ unsigned __int128 product = (unsigned __int128)a * b;
    return (uint64_t)product ^ (uint64_t)(product >> 64);
#else
    uint64_t crossed = (a >> 32) * (uint32_t)b + (b >> 32) * (uint32_t)a;
    return a * b ^ ((a >> 32) * (b >> 32) + (crossed >> 32));
#endif
}

/* An allocation's address differs from run to run, so a file cannot plan collisions. */
static inline uint64_t hash_seed(const void *allocation)
{
    return hash_mix((uintptr_t)allocation, HASH_FACTOR);
}

/* The loads of the last bytes may overlap earlier ones. */
static inline uint64_t hash_bytes(uint64_t seed, const void *data, size_t size)
{
    const uint8_t *bytes = data, *end = bytes + size;
    const bool order = HOST_IS_BIG_ENDIAN;
    uint64_t hash = seed * HASH_FACTOR + size, first = 0, last = 0;
    for (; end - bytes > 16; bytes += 16)
        hash = hash_mix(load_u64(bytes, order) ^ seed, load_u64(bytes + 8, order) ^ hash);
    if (size >= 8) {
        first = load_u64(end - (size < 16 ? size : 16), order);
        last = load_u64(end - 8, order);
    } else {
        for (; bytes < end; bytes++)
            first = first << 8 | *bytes;
    }
    return hash_mix(hash_mix(first ^ seed, last ^ hash), HASH_FACTOR);
}

#endif
