#include "tests/support/blob.h"

#include <zlib.h>

struct blob blob_new(bool big_endian)
{
    return (struct blob){allocate(BLOB_ROOM), 0, big_endian};
}

struct blob blob_of_file(const char *path, bool big_endian)
{
    struct blob blob = blob_new(big_endian);
    struct bytes bytes = read_file(path);
    blob_add_bytes(&blob, bytes.data, bytes.size);
    return blob;
}

void blob_set(struct blob *blob, size_t offset, uint64_t value, size_t size)
{
    if (offset + size > BLOB_ROOM)
        abort();
    for (size_t i = 0; i < size; i++)
        blob->data[offset + (blob->big_endian ? size - 1 - i : i)] = (uint8_t)(value >> 8 * i);
}

void blob_add(struct blob *blob, uint64_t value, size_t size)
{
    blob_set(blob, blob->size, value, size);
    blob->size += size;
}

void blob_add_bytes(struct blob *blob, const void *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++)
        blob_add(blob, ((const uint8_t *)bytes)[i], 1);
}

struct blob blob_container(const char *facts)
{
    struct blob blob = blob_new(true);
    blob_add_bytes(&blob, "\x89PFC\r\n\x1a\n\0\0\0\1", 12);
    blob_add_chunk(&blob, "INFO", facts, NULL);
    return blob;
}

void blob_seal_chunk(struct blob *blob, size_t offset, size_t payload_size)
{
    blob_set(blob, offset + 4, payload_size, 4);
    blob_set(blob, offset + 8, crc32(0, blob->data + offset + 16, (uInt)payload_size), 4);
    blob_set(blob, offset + 12, crc32(0, blob->data + offset, 12), 4);
}

void blob_add_chunk(struct blob *blob, const char *type, const char *facts, const struct blob *data)
{
    size_t header = blob->size, payload = header + 16;
    blob_add_bytes(blob, type, 4);
    blob->size = payload;
    for (const char *p = facts; *p; p++)
        blob_add(blob, *p == ' ' ? 0 : (uint8_t)*p, 1);
    blob_add(blob, 0, *facts ? 2 : 1);
    if (data)
        blob_add_bytes(blob, data->data, data->size);
    blob_seal_chunk(blob, header, blob->size - payload);
}

const char *blob_save(const struct blob *blob)
{
    return write_file("capture", blob->data, blob->size);
}

const char *warnings_of(json_t *document)
{
    return pick(at(document, "warnings"), "code");
}

const char *sb1250_listings(void)
{
    output(
        "awk -v T=\"$T\" 'NR > 1 { printf \"%%s %%08x T %%s\\n\", substr($2, 3), $3, $4 > (T \"/\" "
        "$1 \".nm\") }' " SB1250 "/symbols.tsv");
    return "-k \"$T/kernel.nm\" --image \"httpd=$T/httpd.nm\" --image \"gzip=$T/gzip.nm\" "
           "--image \"logger=$T/logger.nm\"";
}
