#include "tests/fuzz/mending.h"

#include <stdio.h>
#include <stdlib.h>
#include <zlib.h>

#include "base/container_framing.h"
#include "base/macros.h"

enum {
    TAR_BLOCK = 512,
    TAR_CHECKSUM = 148,
    TAR_MAGIC = 257,
    MAX_COLUMNS = 6,
    ROOM = 1 << 16 /* for an unpacked chunk */
};

static void store_u32(uint8_t *place, uLong number)
{
    for (int i = 0; i < 4; i++)
        place[i] = (uint8_t)(number >> (24 - 8 * i));
}

/* Where the chunk at `offset` ends, or 0 if it is not whole. */
static size_t chunk_end(struct bytes input, size_t offset)
{
    if (offset + CHUNK_HEADER_SIZE > input.size)
        return 0;
    size_t size = load_u32(input.data + offset + 4, true), start = offset + CHUNK_HEADER_SIZE;
    return size <= input.size - start ? start + size : 0;
}

void fuzz_mend_container(uint8_t *data, size_t size)
{
    for (size_t offset = CONTAINER_HEADER_SIZE, end;
         (end = chunk_end((struct bytes){data, size}, offset)) != 0; offset = end) {
        size_t start = offset + CHUNK_HEADER_SIZE;
        store_u32(data + offset + 8, crc32(0, data + start, (uInt)(end - start)));
        store_u32(data + offset + 12, crc32(0, data + offset, 12));
    }
}

void fuzz_mend_tar(uint8_t *data, size_t size)
{
    for (; size >= TAR_BLOCK; data += TAR_BLOCK, size -= TAR_BLOCK) {
        if (memcmp(data + TAR_MAGIC, "ustar", 5) != 0)
            continue;
        memset(data + TAR_CHECKSUM, ' ', 8);
        unsigned sum = 0;
        for (size_t i = 0; i < TAR_BLOCK; i++)
            sum += data[i];
        snprintf((char *)data + TAR_CHECKSUM, 8, "%06o", sum);
    }
}

size_t fuzz_container_size(struct bytes input)
{
    size_t offset = CONTAINER_HEADER_SIZE;
    while (chunk_end(input, offset))
        offset = chunk_end(input, offset);
    return MIN_OF(offset, input.size);
}

/* Returns the new size of the unpacked chunk, which goes to `out`. */
static size_t change_column(struct bytes unpacked, unsigned seed, fuzz_changer *change,
                            uint8_t out[2 * ROOM])
{
    struct cursor cursor = cursor_at(unpacked, 1, true);
    size_t used = 0;
    out[used++] = MAX_COLUMNS;
    for (unsigned column = 0; column < MAX_COLUMNS; column++) {
        size_t size = (size_t)cursor_leb128(&cursor, false);
        const uint8_t *data = cursor_take(&cursor, size);
        size = data ? size : 0;
        uint8_t *length = out + used, *copy = length + 3;
        memcpy(copy, data ? data : length, size);
        if (column == seed % MAX_COLUMNS)
            size = change(copy, size, size + 64);
        length[0] = (uint8_t)(size | 0x80);
        length[1] = (uint8_t)(size >> 7 | 0x80);
        length[2] = (uint8_t)(size >> 14);
        used += 3 + size;
    }
    return used;
}

/* Returns the size of the new payload, or 0 if the old one is not compressed. */
static size_t change_payload(struct bytes old, unsigned seed, fuzz_changer *change,
                             uint8_t payload[ROOM])
{
    static uint8_t unpacked[ROOM], changed[2 * ROOM];
    const uint8_t *facts_end = memchr(old.data, '\0', old.size);
    size_t start = facts_end ? (size_t)(facts_end - old.data) + 2 : SIZE_MAX;
    uLong size = ROOM;
    if (start > old.size || uncompress(unpacked, &size, old.data + start, old.size - start) != Z_OK)
        return 0;
    size = change_column((struct bytes){unpacked, size}, seed, change, changed);
    start = (size_t)sprintf((char *)payload, "size=%lu%c", size, 0) + 1;
    uLong packed = ROOM - start;
    return compress2(payload + start, &packed, changed, size, 1) == Z_OK ? start + packed : 0;
}

size_t fuzz_change_saved(struct fuzz_room input, unsigned seed, fuzz_changer *change)
{
    static uint8_t payload[ROOM];
    struct bytes bytes = {input.data, input.size};
    size_t size = fuzz_container_size(bytes), offset = CONTAINER_HEADER_SIZE;
    for (unsigned skipped = seed % 7; skipped > 0 && chunk_end(bytes, offset); skipped--)
        offset = chunk_end(bytes, offset);
    size_t start = offset + CHUNK_HEADER_SIZE, end = chunk_end(bytes, offset);
    size_t length = end ? change_payload((struct bytes){input.data + start, end - start}, seed / 7,
                                         change, payload)
                        : 0;
    if (length > 0 && start + length + input.size - end <= input.room) {
        memmove(input.data + start + length, input.data + end, input.size - end);
        memcpy(input.data + start, payload, length);
        store_u32(input.data + offset + 4, length);
        input.size = start + length + input.size - end;
        fuzz_mend_container(input.data, input.size);
    } else if (size + 2 <= input.room) {
        input.data[size] = (uint8_t)(seed >> 8);
        input.data[size + 1] = (uint8_t)(seed >> 16);
        input.size = size + 2;
    }
    return input.size;
}
