#include "writers/core/writer.h"

#include <inttypes.h>
#include <stdlib.h>

bool writer_goes_on(struct profio_writer *writer)
{
    if (!writer->error_number && ferror(writer->stream))
        writer->error_number = errno ? errno : EIO;
    return !writer->error_number;
}

void writer_put_addresses(struct profio_writer *writer, const struct cell *cell,
                          const char *separator)
{
    for (size_t i = 0; cell->kind == CELL_ADDRESSES && i < cell->as.addresses.count; i++)
        fprintf(writer->stream, "%s0x%" PRIx64, i ? separator : "", cell->as.addresses.items[i]);
}

const char *writer_escape(struct profio_writer *writer, const char *text, enum escape escape)
{
    if (text_is_plain(text, strlen(text)))
        return text;
    size_t size = text_escape(writer->scratch, writer->scratch_size, text, escape) + 1;
    if (size <= writer->scratch_size)
        return writer->scratch;
    char *larger = realloc(writer->scratch, size * 2);
    if (!writer_require(writer, larger))
        return "";
    writer->scratch = larger;
    writer->scratch_size = size * 2;
    text_escape(larger, size, text, escape);
    return larger;
}
