/* Where results go. A file appears whole or not at all, and never replaces an input. */
#ifndef CMD_SUPPORT_OUTPUT_H
#define CMD_SUPPORT_OUTPUT_H

#include "support/arguments.h"

/* One may be open at a time. */
struct output {
    const struct arguments *arguments;
    struct profio_writer *writer;
    FILE *file;
    FILE *stream; /* the file, or a wrapper that erases the progress line before writing */
    const char *name;
    char *target; /* what the temporary file becomes; NULL when writing in place */
};

/* Each reports its own failures. Close the output even if it did not open. A `path` of NULL or "-"
 * is standard output, and a `format` of NULL is text. */
enum exit_status output_open(struct output *output, const struct arguments *arguments,
                             const char *path, const char *format);

/* Prints the writer's warnings. Keeps the file only if `status` is EXIT_DONE or EXIT_REGRESSION.
 * Returns the final status. */
enum exit_status output_close(struct output *output, enum exit_status status);

#endif
