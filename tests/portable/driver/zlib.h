/* Stands in for zlib in the cross build, where the readers need only its CRC. */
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

#endif
