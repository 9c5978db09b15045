/* Builds a line of output in the writer, for results with so many lines that stdio would take most
 * of the time. */
#ifndef WRITERS_CORE_LINE_H
#define WRITERS_CORE_LINE_H

#include "writers/core/writer.h"

enum {
    MOST_UNWRITTEN = 1 << 14
};

/* Part of line_put_bytes. */
bool line_make_room(struct profio_writer *writer, size_t size);

static inline void line_put_bytes(struct profio_writer *writer, const char *bytes, size_t size)
{
    if (size < writer->line.capacity - writer->line.count || line_make_room(writer, size)) {
        memcpy(writer->line.items + writer->line.count, bytes, size);
        writer->line.count += size;
    }
}

static inline void line_put(struct profio_writer *writer, const char *text)
{
    line_put_bytes(writer, text, strlen(text));
}

void line_put_decimal(struct profio_writer *writer, const char *before, uint64_t number);
void line_put_hex(struct profio_writer *writer, const char *before, uint64_t number);

/* Writes what there is. */
void line_flush(struct profio_writer *writer);

/* Writes out the line so far if it is long, so that it needs little memory. False if that failed.
 */
static inline bool line_drain(struct profio_writer *writer)
{
    if (writer->line.count <= MOST_UNWRITTEN)
        return true;
    line_flush(writer);
    return writer_goes_on(writer);
}

/* Writes what there is, and a line break. */
void line_end(struct profio_writer *writer);

#endif
