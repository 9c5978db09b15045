/* What an output format implements, and the helpers that all of them share. */
#ifndef WRITERS_WRITER_H
#define WRITERS_WRITER_H

#include <profio/export.h>

#include "base/text.h"
#include "writers/describe.h"

struct profio_writer {
    FILE *stream;
    const struct syntax *syntax;
    const char *name;
    struct table labels; /* keys, to the last value that each was given */
    size_t top, width;
    bool color, is_terminal, folds;
    size_t log_lines;         /* written so far */
    bool has_header;          /* a CSV header has been written */
    bool failed;              /* memory ran out; the public call reports that when it ends */
    int stream_errno;         /* why the stream failed during this result, or 0 */
    struct warnings warnings; /* of the latest result */

    VECTOR(char) line; /* see line.h */
    char *scratch;
    size_t scratch_size;
    struct arena arena;
};

/* One call of profio_write_export. */
struct export_job {
    struct profio_writer *writer;
    struct profio_profile *profile;
    struct profio_export_options options;
    struct profio_error *error;
};

/* A format leaves NULL for the results that it cannot hold. */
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
    void (*callsites)(struct profio_writer *writer, const struct callsites *callsites);
    void (*callgraph)(struct profio_writer *writer, const struct callgraph *callgraph);
    void (*diff)(struct profio_writer *writer, const struct diff *diff);
    /* Writes nothing if it fails for another cause than memory. */
    enum profio_status (*profile)(const struct export_job *job);
};

extern const struct syntax text_syntax, json_syntax, csv_syntax, pprof_syntax, folded_syntax,
    callgrind_syntax, gmon_syntax, speedscope_syntax, trace_syntax, ndjson_syntax,
    prometheus_syntax, grafana_syntax, html_syntax, pmcstat_log_syntax, pmcstat_graph_syntax,
    pmcstat_calltree_syntax, pmcstat_gmon_syntax, pmcstat_samples_syntax, pmcstat_chains_syntax;

/* The key is valid UTF-8. */
struct label {
    const char *key, *value;
};

static inline struct label writer_label(const struct profio_writer *writer, size_t index)
{
    const char *const *value = table_at(&writer->labels, index);
    return (struct label){table_key(value), *value};
}

/* False once the stream has failed or memory has run out. Long loops end then. */
bool writer_goes_on(struct profio_writer *writer);

/* Writes nothing unless the cell holds addresses. */
void writer_put_addresses(struct profio_writer *writer, const struct cell *cell,
                          const char *separator);

/* The escaped text, valid until the next call and no longer than `text`. */
const char *writer_escape(struct profio_writer *writer, const char *text, enum escape escape);

/* The same for a line of text, in which no control character is left. */
static inline const char *writer_one_line(struct profio_writer *writer, const char *text)
{
    return writer_escape(writer, text, ESCAPE_CONTROLS);
}

#endif
