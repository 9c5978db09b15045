/* What an output format implements, and the helpers that all of them share. */
#ifndef WRITERS_CORE_WRITER_H
#define WRITERS_CORE_WRITER_H

#include <profio/calls.h>
#include <profio/export.h>
#include <profio/timeline.h>
#include <profio/trend.h>

#include <errno.h>

#include "base/table.h"
#include "base/text.h"
#include "base/warnings.h"
#include "writers/core/cells.h"

struct report;
struct inventory;
struct named_sample;
struct profio_names;

struct profio_writer {
    FILE *stream;
    const struct output_format *format;
    const char *name;
    const char *const *own_labels; /* from the options */
    struct table labels;           /* of the result: keys, to the last value that each was given */
    size_t top, width;
    bool color, is_terminal, folds, shortens_names;
    size_t log_lines; /* written so far */
    bool has_header;  /* a CSV header has been written */
    /* Like a stdio stream, a writer keeps the first error of a result and ignores what follows.
     * That is an errno value or 0, and the public call reports it when it ends. */
    int error_number;
    struct warnings warnings; /* of the latest result */

    VECTOR(char) line; /* see line.h */
    char *scratch;
    size_t scratch_size;
    struct arena arena;
};

/* One call of profio_write_export. */
struct export_job {
    struct profio_writer *writer;
    const struct profio_profile *profile;
    struct profio_export_options options;
    struct profio_error *error;
};

/* The code of one output format. It leaves NULL for the results that it cannot hold. */
struct result_writers {
    void (*report)(struct profio_writer *writer, const struct report *report);
    void (*ledger)(struct profio_writer *writer, const struct profio_profile *profile,
                   const struct profio_event_totals *totals);
    void (*counters)(struct profio_writer *writer, const struct profio_counters *counters);
    void (*info)(struct profio_writer *writer, const struct profio_profile *profile,
                 const struct inventory *inventory);
    void (*record)(struct profio_writer *writer, const struct profio_record *record);
    /* `names` are for text, and may be NULL. */
    void (*sample)(struct profio_writer *writer, const struct named_sample *sample,
                   struct profio_names *names);
    /* `log_line` counts from 1 in a log, and is otherwise 0. */
    void (*symbol)(struct profio_writer *writer, const struct profio_symbol *symbol,
                   size_t log_line);
    void (*annotation)(struct profio_writer *writer, const struct profio_annotation *annotation);
    void (*callsites)(struct profio_writer *writer, const struct profio_callsites *callsites);
    void (*callgraph)(struct profio_writer *writer, const struct profio_callgraph *callgraph);
    void (*timeline)(struct profio_writer *writer, const struct profio_timeline *timeline);
    size_t (*timeline_columns)(const struct profio_writer *writer); /* NULL if any number fits */
    void (*diff)(struct profio_writer *writer, const struct profio_diff *diff);
    void (*trend)(struct profio_writer *writer, const struct profio_trend *trend);
    /* Checks for errors before it writes. Only a lack of memory may leave partial output. */
    enum profio_status (*export_profile)(const struct export_job *job);
    bool repeats_logs; /* it shows the lines of a log among their frames */
};

/* The key is valid UTF-8. */
struct label {
    const char *key, *value;
};

static inline struct label writer_label(const struct profio_writer *writer, size_t index)
{
    const char *const *value = table_at(&writer->labels, index);
    return (struct label){table_key(value), *value};
}

/* These set the labels anew, and return false when memory runs out. A saved label counts only if
 * all captures of the profiles have it. `capture` may be NULL. */
bool writer_use_labels(struct profio_writer *writer, const struct profio_profile *const *profiles,
                       size_t count);
bool writer_use_capture_labels(struct profio_writer *writer, const struct profio_capture *capture);

/* False once the writer has an error. Long loops end then. */
bool writer_goes_on(struct profio_writer *writer);

/* For an allocation in the middle of writing: makes its failure the writer's error. Returns `ok`.
 */
static inline bool writer_require(struct profio_writer *writer, bool ok)
{
    if (!ok && !writer->error_number)
        writer->error_number = ENOMEM;
    return ok;
}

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
