/* Stands in for zlib in the cross build, where the readers need only its CRC. A saved profile
 * has no records, and so is never unpacked there. */
#ifndef TESTS_PORTABLE_ZLIB_H
#define TESTS_PORTABLE_ZLIB_H

#include <stdint.h>

static inline uint32_t crc32(uint32_t crc, const uint8_t *data, uint32_t size)
{
    crc = ~crc;
    for (uint32_t i = 0; i < size; i++) {
        crc ^= data[i];
        for (int bit = 0; bit < 8; bit++)
            crc = crc >> 1 ^ (crc & 1 ? 0xedb88320 : 0);
    }
    return ~crc;
}

#define Z_OK 0
#define Z_MEM_ERROR (-4)

static inline int uncompress(uint8_t *out, unsigned long *size, const uint8_t *in,
                             unsigned long in_size)
{
    (void)out, (void)size, (void)in, (void)in_size;
    return Z_MEM_ERROR;
}

#endif
