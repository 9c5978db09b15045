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
    bool color;
    bool has_header; /* a CSV header has been written */
    bool failed;     /* memory ran out; the public call reports that when it ends */

    char *scratch;
    size_t scratch_size;
    struct arena arena;
};

/* The flat profile of one selected event. */
struct event_report {
    const struct profio_event_totals *totals;
    struct profio_flat *flat;
};

struct report {
    const struct profio_profile *profile;
    enum profio_by by;
    VECTOR(struct event_report) events;
};

struct syntax {
    const char *name;
    void (*report)(struct profio_writer *writer, const struct report *report);
    void (*info)(struct profio_writer *writer, const struct profio_profile *profile,
                 const struct inventory *inventory);
    void (*record)(struct profio_writer *writer, const struct profio_record *record);
    void (*symbol)(struct profio_writer *writer, const struct profio_symbol *symbol);
};

extern const struct syntax text_syntax, json_syntax, csv_syntax;

/* The escaped text, valid until the next call. */
const char *writer_escape(struct profio_writer *writer, const char *text, enum escape escape);

#endif
