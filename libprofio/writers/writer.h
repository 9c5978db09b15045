/* What an output format implements, and the helpers that all of them share. */
#ifndef WRITERS_WRITER_H
#define WRITERS_WRITER_H

#include <profio/writer.h>

#include "base/text.h"
#include "writers/describe.h"

struct profio_writer {
    FILE *stream;
    const struct syntax *syntax;
    const char *name;
    const char **labels;
    size_t top, width;
    bool color, charts, folds;
    size_t log_lines; /* written so far */
    bool has_header;  /* a CSV header has been written */
    bool failed;      /* memory ran out; the public call reports that when it ends */

    char *scratch;
    size_t scratch_size;
    struct arena arena;
};

struct syntax {
    const char *name;
    void (*report)(struct profio_writer *writer, const struct report *report);
    void (*counters)(struct profio_writer *writer, const struct counters *counters);
    void (*info)(struct profio_writer *writer, const struct profio_profile *profile,
                 const struct inventory *inventory);
    void (*record)(struct profio_writer *writer, const struct profio_record *record);
    /* `log_line` counts from 1 in a log, and is otherwise 0. */
    void (*symbol)(struct profio_writer *writer, const struct profio_symbol *symbol,
                   size_t log_line);
    void (*annotation)(struct profio_writer *writer, const struct profio_annotation *annotation);
};

extern const struct syntax text_syntax, json_syntax, csv_syntax;

/* Writes nothing unless the cell holds addresses. */
void writer_put_addresses(struct profio_writer *writer, const struct cell *cell,
                          const char *separator);

/* The escaped text, valid until the next call. */
const char *writer_escape(struct profio_writer *writer, const char *text, enum escape escape);

#endif
