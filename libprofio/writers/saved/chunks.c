/* Compresses a codec's columns, and frames them as a chunk of the container. */
#define ZLIB_CONST
#include <zlib.h>

#include "base/container_framing.h"
#include "writers/saved/saver.h"

enum {
    WORTH_A_BLOCK = 1024, /* bytes of a column that pay for a code table of their own */
    LONGEST_NUMBER = 10
};

static void store_number(uint8_t *place, uint32_t number)
{
    for (int i = 0; i < 4; i++)
        place[i] = (uint8_t)(number >> (24 - 8 * i));
}

void saver_put_header(const struct saver *saver)
{
    uint8_t header[CONTAINER_HEADER_SIZE] = CONTAINER_MAGIC;
    store_number(header + CONTAINER_MAGIC_SIZE, CONTAINER_VERSION);
    fwrite(header, 1, sizeof header, saver->job->writer->stream);
}

static size_t store_length(uint8_t *place, size_t length)
{
    size_t size = 0;
    for (; length >= 0x80; length >>= 7)
        place[size++] = (uint8_t)(length | 0x80);
    place[size] = (uint8_t)length;
    return size + 1;
}

static uint64_t unpacked_size(const struct codec *codec)
{
    uint8_t length[LONGEST_NUMBER];
    uint64_t size = 1;
    for (size_t i = 0; i < COLUMN_COUNT; i++)
        size += store_length(length, codec->written[i].bytes.count) +
                (uint64_t)codec->written[i].bytes.count;
    return size;
}

static void feed(z_stream *stream, const uint8_t *data, size_t size, int flush)
{
    stream->next_in = data;
    stream->avail_in = (uInt)size;
    deflate(stream, flush);
}

/* `room` is large enough for any data. Returns how much of it was used, or 0 without memory. */
static size_t pack_columns(const struct codec *codec, uint8_t *room, size_t size)
{
    z_stream stream = {.avail_out = (uInt)size};
    stream.next_out = room;
    if (deflateInit(&stream, Z_DEFAULT_COMPRESSION) != Z_OK)
        return 0;
    feed(&stream, &(uint8_t){COLUMN_COUNT}, 1, Z_NO_FLUSH);
    for (size_t i = 0; i < COLUMN_COUNT; i++) {
        uint8_t length[LONGEST_NUMBER];
        size_t count = codec->written[i].bytes.count;
        feed(&stream, length, store_length(length, count), Z_NO_FLUSH);
        feed(&stream, codec->written[i].bytes.items, count,
             count >= WORTH_A_BLOCK ? Z_BLOCK : Z_NO_FLUSH);
    }
    feed(&stream, NULL, 0, Z_FINISH);
    deflateEnd(&stream);
    return stream.total_out;
}

enum profio_status saver_put_chunk(const struct saver *saver, const char *type,
                                   const char *const *facts, const struct codec *codec)
{
    struct profio_error *error = saver->job->error;
    if (codec && codec->lacks_memory)
        return fail_memory(error);
    uint64_t unpacked = codec ? unpacked_size(codec) : 0;
    if (unpacked > MAX_CHUNK_SIZE || (codec && codec->fault))
        return fail(error, PROFIO_ERROR_LIMIT, NULL, "cannot save the profile's %s chunk: %s", type,
                    codec && codec->fault
                        ? codec->fault
                        : "it would pass the limit of 1 GiB; leave out the times");
    char start[256];
    size_t size = codec ? (size_t)sprintf(start, "size=%u", (unsigned)unpacked) + 1 : 0;
    for (; facts && *facts; facts++)
        size += (size_t)sprintf(start + size, "%s", *facts) + 1;
    start[size++] = '\0';
    size_t room = compressBound((uLong)unpacked) + (size_t)COLUMN_COUNT * WORTH_A_BLOCK;
    uint8_t *chunk = malloc(CHUNK_HEADER_SIZE + size + room),
            *payload = chunk ? chunk + CHUNK_HEADER_SIZE : NULL;
    size_t packed = chunk && codec ? pack_columns(codec, payload + size, room) : 0;
    bool ok = chunk && (!codec || packed > 0);
    if (ok) {
        memcpy(chunk, type, 4);
        memcpy(payload, start, size);
        size += packed;
        store_number(chunk + 4, (uint32_t)size);
        store_number(chunk + 8, (uint32_t)crc32(0, payload, (uInt)size));
        store_number(chunk + 12, (uint32_t)crc32(0, chunk, 12));
        fwrite(chunk, 1, CHUNK_HEADER_SIZE + size, saver->job->writer->stream);
    }
    free(chunk);
    return fail_memory_unless(ok, error);
}
