#include "writers/exports/protobuf.h"

#include <string.h>

enum {
    WIRE_NUMBER = 0,
    WIRE_BYTES = 2,
    LONGEST_NUMBER = 10,
    GZIP_WINDOW = 16 + MAX_WBITS,
    MEMORY_LEVEL = 8,
    CHUNK = 1 << 14
};

void protobuf_start(struct protobuf *protobuf, struct profio_writer *writer)
{
    *protobuf = (struct protobuf){.writer = writer};
    writer_require(writer, deflateInit2(&protobuf->deflater, Z_DEFAULT_COMPRESSION, Z_DEFLATED,
                                        GZIP_WINDOW, MEMORY_LEVEL, Z_DEFAULT_STRATEGY) == Z_OK);
}

static void compress_pending(struct protobuf *protobuf, int mode)
{
    z_stream *deflater = &protobuf->deflater;
    deflater->next_in = protobuf->pending.items;
    deflater->avail_in = (uInt)protobuf->pending.count;
    protobuf->pending.count = 0;
    for (bool is_full = true; is_full && !protobuf->writer->error_number;
         is_full = deflater->avail_out == 0) {
        uint8_t compressed[CHUNK];
        deflater->next_out = compressed;
        deflater->avail_out = sizeof compressed;
        deflate(deflater, mode);
        fwrite(compressed, 1, sizeof compressed - deflater->avail_out, protobuf->writer->stream);
    }
    deflater->next_out = NULL;
}

void protobuf_item(struct protobuf *protobuf, uint64_t number)
{
    for (; number >= 0x80; number >>= 7)
        writer_require(protobuf->writer, vector_push(&protobuf->pending, (uint8_t)(number | 0x80)));
    writer_require(protobuf->writer, vector_push(&protobuf->pending, (uint8_t)number));
}

void protobuf_number(struct protobuf *protobuf, unsigned field, uint64_t number)
{
    if (number == 0)
        return;
    protobuf_item(protobuf, field << 3 | WIRE_NUMBER);
    protobuf_item(protobuf, number);
}

size_t protobuf_open(struct protobuf *protobuf, unsigned field)
{
    protobuf->open_fields++;
    protobuf_item(protobuf, field << 3 | WIRE_BYTES);
    return protobuf->pending.count;
}

/* The length is written behind the contents, and then moved ahead of them. */
void protobuf_close(struct protobuf *protobuf, size_t opened)
{
    size_t end = protobuf->pending.count;
    protobuf_item(protobuf, end - opened);
    if (protobuf->writer->error_number)
        return;
    uint8_t length[LONGEST_NUMBER], *bytes = protobuf->pending.items;
    size_t size = protobuf->pending.count - end;
    memcpy(length, bytes + end, size);
    memmove(bytes + opened + size, bytes + opened, end - opened);
    memcpy(bytes + opened, length, size);
    if (--protobuf->open_fields == 0 && protobuf->pending.count >= CHUNK)
        compress_pending(protobuf, Z_NO_FLUSH);
}

void protobuf_string(struct protobuf *protobuf, unsigned field, const char *text)
{
    size_t opened = protobuf_open(protobuf, field);
    for (; *text; text++)
        writer_require(protobuf->writer, vector_push(&protobuf->pending, (uint8_t)*text));
    protobuf_close(protobuf, opened);
}

void protobuf_finish(struct protobuf *protobuf)
{
    compress_pending(protobuf, Z_FINISH);
    deflateEnd(&protobuf->deflater);
    free(protobuf->pending.items);
}
