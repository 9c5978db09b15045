/* Writes a gzipped protocol buffer, one top-level field at a time. */
#ifndef WRITERS_EXPORTS_PROTOBUF_H
#define WRITERS_EXPORTS_PROTOBUF_H

#include <zlib.h>

#include "writers/core/writer.h"

struct protobuf {
    struct profio_writer *writer; /* which gets any error */
    z_stream deflater;
    VECTOR(uint8_t) pending;
    size_t open_fields;
};

void protobuf_start(struct protobuf *protobuf, struct profio_writer *writer);

/* A 0 is left out, as the format wants. */
void protobuf_number(struct protobuf *protobuf, unsigned field, uint64_t number);

void protobuf_string(struct protobuf *protobuf, unsigned field, const char *text);

/* Between these two stand a message's fields, or packed items. */
size_t protobuf_open(struct protobuf *protobuf, unsigned field);
void protobuf_item(struct protobuf *protobuf, uint64_t number);
void protobuf_close(struct protobuf *protobuf, size_t opened);

void protobuf_finish(struct protobuf *protobuf);

#endif
