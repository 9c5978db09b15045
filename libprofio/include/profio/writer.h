/* Writes results to the caller's stream as text, JSON or CSV. docs/output.md has the layouts. */
#ifndef PROFIO_WRITER_H
#define PROFIO_WRITER_H

#include <stdio.h>

#include <profio/annotation.h>
#include <profio/counters.h>
#include <profio/flat.h>
#include <profio/symbolizer.h>

struct profio_writer;

#define PROFIO_WRITE_COLOR 1u      /* text may use ANSI colours */
#define PROFIO_WRITE_TERMINAL 2u   /* text may hold charts, and a log is repeated with escapes */
#define PROFIO_WRITE_UNFOLDED 4u   /* annotated text keeps its cold stretches */
#define PROFIO_WRITE_FULL_NAMES 8u /* text has whole names and paths, and not those of names.h */

struct profio_writer_options {
    size_t size;
    const char *format;        /* "text" (the default), "json", "csv", or one from export.h */
    const char *name;          /* of the stream, for messages */
    const char *const *labels; /* "KEY=VALUE" tags for JSON and the exports */
    size_t top;                /* rows in each text table; 0: all */
    size_t width;              /* columns that text must fit; 0: no limit */
    size_t flags;
};

/* The writer neither flushes nor closes `stream`. */
PROFIO_API enum profio_status profio_writer_create(FILE *stream,
                                                   const struct profio_writer_options *options,
                                                   struct profio_writer **writer,
                                                   struct profio_error *error);

/* The captures, events, processes and images of a finished profile. It also looks for the files
 * that no sample has needed. */
PROFIO_API enum profio_status profio_write_info(struct profio_writer *writer,
                                                const struct profio_profile *profile,
                                                struct profio_error *error);

/* The same, but text has only the images, each with all that was tried and found. */
PROFIO_API enum profio_status profio_write_images(struct profio_writer *writer,
                                                  const struct profio_profile *profile,
                                                  struct profio_error *error);

/* Text alone: the lines that stand above an event's table, with the captures and the ledger. */
PROFIO_API enum profio_status profio_write_ledger(struct profio_writer *writer,
                                                  const struct profio_profile *profile,
                                                  size_t event, struct profio_error *error);

/* The flat profile of each selected event, and the ratios between them. */
PROFIO_API enum profio_status profio_write_report(struct profio_writer *writer,
                                                  const struct profio_profile *profile,
                                                  enum profio_by by, struct profio_error *error);
PROFIO_API enum profio_status profio_write_report_grouped(struct profio_writer *writer,
                                                          const struct profio_profile *profile,
                                                          const struct profio_grouping *grouping,
                                                          struct profio_error *error);

/* The totals, rates, estimates and ratios of a profile that was made with PROFIO_SUM_READINGS. */
PROFIO_API enum profio_status profio_write_counters(struct profio_writer *writer,
                                                    const struct profio_profile *profile,
                                                    enum profio_counters_by by,
                                                    struct profio_error *error);

/* All of a fresh reader's records, one a line. `filter` may be NULL. */
PROFIO_API enum profio_status profio_write_records(struct profio_writer *writer,
                                                   struct profio_reader *reader,
                                                   const struct profio_filter *filter,
                                                   struct profio_error *error);

/* Each sample of a profile with PROFIO_KEEP_SAMPLES and no PROFIO_MERGE_TASKS, with the names of
 * its frames. Text has the layout of `perf script`. */
PROFIO_API enum profio_status profio_write_samples(struct profio_writer *writer,
                                                   const struct profio_profile *profile,
                                                   struct profio_error *error);

/* One line. */
PROFIO_API enum profio_status profio_write_symbol(struct profio_writer *writer,
                                                  const struct profio_symbol *symbol,
                                                  struct profio_error *error);

/* Whole lines of an oops or panic log. Text repeats them, with the frames that each holds beneath
 * it, and the other formats have only the frames. Give as much of a log at once as there is, since
 * Linux tells its slide last. */
PROFIO_API enum profio_status profio_write_log(struct profio_writer *writer,
                                               struct profio_symbolizer *symbolizer,
                                               const char *log, size_t size,
                                               struct profio_error *error);

PROFIO_API enum profio_status profio_write_annotation(struct profio_writer *writer,
                                                      const struct profio_annotation *annotation,
                                                      struct profio_error *error);

/* What the latest result warned of, beyond its profile's warnings; NULL past the last. */
PROFIO_API const struct profio_warning *profio_writer_warning(const struct profio_writer *writer,
                                                              size_t index);

PROFIO_API void profio_writer_free(struct profio_writer *writer);

#endif
