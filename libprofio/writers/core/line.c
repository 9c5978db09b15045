#include "writers/core/line.h"

enum {
    MOST_DIGITS = 20
};

bool line_make_room(struct profio_writer *writer, size_t size)
{
    for (size_t before = SIZE_MAX; size >= writer->line.capacity - writer->line.count;) {
        if (!writer_require(writer, writer->line.capacity != before))
            return false;
        before = writer->line.capacity;
        writer->line.items = vector_grow(writer->line.items, &writer->line.capacity, 1);
    }
    return true;
}

static ALWAYS_INLINE void put_number(struct profio_writer *writer, const char *before,
                                     uint64_t number, unsigned base)
{
    char digits[MOST_DIGITS];
    size_t start = sizeof digits;
    do
        digits[--start] = "0123456789abcdef"[number % base];
    while ((number /= base) > 0);
    line_put(writer, before);
    line_put_bytes(writer, digits + start, sizeof digits - start);
}

void line_put_decimal(struct profio_writer *writer, const char *before, uint64_t number)
{
    put_number(writer, before, number, 10);
}

void line_put_hex(struct profio_writer *writer, const char *before, uint64_t number)
{
    put_number(writer, before, number, 16);
}

void line_flush(struct profio_writer *writer)
{
    if (writer->line.count > 0 && writer_goes_on(writer))
        fwrite(writer->line.items, 1, writer->line.count, writer->stream);
    writer->line.count = 0;
}

void line_end(struct profio_writer *writer)
{
    line_put(writer, "\n");
    line_flush(writer);
}
