/* Where results go. A file appears whole or not at all, and never replaces an input. */
#ifndef CMD_OUTPUT_H
#define CMD_OUTPUT_H

#include "arguments.h"

struct output {
    FILE *stream;
    const char *name;
    char *target; /* what the temporary file becomes; NULL when writing in place */
};

/* Each reports its own failures. Close the output even if it did not open. */
enum exit_status output_open(struct output *output, const struct arguments *arguments);

/* Keeps the file only if `status` is EXIT_DONE. Returns the final status. */
enum exit_status output_close(struct output *output, enum exit_status status);

/* Fills in the width and colour that suit the stream. */
void output_describe(const struct output *output, struct profio_writer_options *options);

#endif
