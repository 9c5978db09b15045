/* Bounds-checked reading of foreign bytes. A read past the end gives zero and sets `failed`, which
 * stays set: decode in straight-line code and test the flag once. */
#ifndef BASE_CURSOR_H
#define BASE_CURSOR_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

struct bytes {
    const uint8_t *data;
    size_t size;
};

struct cursor {
    const uint8_t *data;
    size_t size, position;
    bool big_endian, failed;
};

enum {
    CACHE_LINE = 64,
    FETCH_AHEAD = 1024 /* suits a walk through a file */
};

/* Prefetches the memory at `distance` bytes from `place`. The address need not be valid. */
static inline void fetch_near(const void *place, int distance)
{
    /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
    __builtin_prefetch((const void *)((uintptr_t)place + (uintptr_t)distance));
}

/* Whether the bytes at `offset` start with `magic`, not counting its NUL. */
static inline bool bytes_hold(struct bytes bytes, size_t offset, const char *magic)
{
    return bytes.size >= offset + strlen(magic) &&
           memcmp(bytes.data + offset, magic, strlen(magic)) == 0;
}

#define HOST_IS_BIG_ENDIAN (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__)

static inline uint16_t load_u16(const uint8_t *p, bool big_endian)
{
    return (uint16_t)(big_endian ? p[0] << 8 | p[1] : p[1] << 8 | p[0]);
}

static inline uint32_t load_u32(const uint8_t *p, bool big_endian)
{
    uint32_t value;
    memcpy(&value, p, sizeof value);
    return big_endian == HOST_IS_BIG_ENDIAN ? value : __builtin_bswap32(value);
}

static inline uint64_t load_u64(const uint8_t *p, bool big_endian)
{
    uint64_t value;
    memcpy(&value, p, sizeof value);
    return big_endian == HOST_IS_BIG_ENDIAN ? value : __builtin_bswap64(value);
}

static inline struct cursor cursor_at(struct bytes bytes, uint64_t offset, bool big_endian)
{
    bool outside = offset > bytes.size;
    return (struct cursor){bytes.data, bytes.size, outside ? bytes.size : (size_t)offset,
                           big_endian, outside};
}

static inline size_t cursor_left(const struct cursor *cursor)
{
    return cursor->size - cursor->position;
}

/* Returns the next `count` bytes and steps over them, or NULL. */
static inline const uint8_t *cursor_take(struct cursor *cursor, uint64_t count)
{
    if (cursor->failed || count > cursor_left(cursor)) {
        cursor->failed = true;
        return NULL;
    }
    size_t start = cursor->position;
    cursor->position += (size_t)count;
    return start ? cursor->data + start
                 : cursor->data; /* `data` may be NULL if there are no bytes */
}

/* Returns a part of `bytes`. The result is empty, with NULL data, unless the whole part lies
 * inside. */
static inline struct bytes bytes_part(struct bytes bytes, uint64_t offset, uint64_t size)
{
    struct cursor cursor = cursor_at(bytes, offset, false);
    const uint8_t *data = cursor_take(&cursor, size);
    return (struct bytes){data, data ? (size_t)size : 0};
}

static inline uint8_t cursor_u8(struct cursor *cursor)
{
    const uint8_t *p = cursor_take(cursor, 1);
    return p ? *p : 0;
}

static inline uint16_t cursor_u16(struct cursor *cursor)
{
    const uint8_t *p = cursor_take(cursor, 2);
    return p ? load_u16(p, cursor->big_endian) : 0;
}

static inline uint32_t cursor_u32(struct cursor *cursor)
{
    const uint8_t *p = cursor_take(cursor, 4);
    return p ? load_u32(p, cursor->big_endian) : 0;
}

static inline uint64_t cursor_u64(struct cursor *cursor)
{
    const uint8_t *p = cursor_take(cursor, 8);
    return p ? load_u64(p, cursor->big_endian) : 0;
}

/* Reads an integer of 4 or 8 bytes. */
static inline uint64_t cursor_word(struct cursor *cursor, unsigned size)
{
    return size == 8 ? cursor_u64(cursor) : cursor_u32(cursor);
}

/* Reads an integer of 1, 2, 4 or 8 bytes. */
static inline uint64_t cursor_number(struct cursor *cursor, unsigned size)
{
    return size == 1   ? cursor_u8(cursor)
           : size == 2 ? cursor_u16(cursor)
                       : cursor_word(cursor, size);
}

static inline uint64_t cursor_leb128(struct cursor *cursor, bool is_signed)
{
    uint64_t value = 0, byte = 0x80;
    for (unsigned shift = 0; byte & 0x80; shift = shift < 56 ? shift + 7 : 63) {
        byte = cursor_u8(cursor);
        value |= (byte & 0x7f) << shift;
        if (is_signed && (byte & 0xc0) == 0x40)
            value |= ~(uint64_t)0x7f << shift;
    }
    return value;
}

/* Reads the length that starts a DWARF table, and limits the cursor to it. Returns the size of
 * offsets in the table. A length past the end fails the cursor. */
static inline unsigned cursor_enter_table(struct cursor *cursor)
{
    uint64_t length = cursor_u32(cursor);
    unsigned offset_size = length == UINT32_MAX ? 8 : 4;
    length = offset_size == 8 ? cursor_u64(cursor) : length;
    cursor->failed |= length > cursor_left(cursor);
    if (!cursor->failed)
        cursor->size = cursor->position + (size_t)length;
    return offset_size;
}

/* Reads a NUL-terminated string. Returns NULL if there is no NUL. */
static inline const char *cursor_string(struct cursor *cursor)
{
    const uint8_t *start = cursor_take(cursor, 0),
                  *end = start ? memchr(start, 0, cursor_left(cursor)) : NULL;
    return (const char *)cursor_take(cursor, end ? (uint64_t)(end - start) + 1 : UINT64_MAX);
}

#endif
