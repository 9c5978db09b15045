/* Reads whole lines as UTF-8, from a file or from a pipe that may stay open. */
#ifndef CMD_SUPPORT_LINE_READER_H
#define CMD_SUPPORT_LINE_READER_H

#include "support/command.h"

struct line_reader {
    char *text;
    size_t size; /* of the lines at `text`; 0 at the end of the input */

    int fd;
    const char *name;
    struct profio_decoder *decoder;
    size_t held, capacity; /* `held` also counts an incomplete line that follows the whole ones */
    bool has_ended;
};

/* A `path` of "-" is standard input. It reports its own failures. Close the reader either way. */
enum exit_status line_reader_open(struct line_reader *reader, const char *path);

/* Replaces the lines with the next ones, and reports its own failures. With `waits_for_pause` it
 * goes on reading until the input pauses. It flushes the output before it waits, so that a program
 * at the other end of a pipe gets its answers. */
enum exit_status line_reader_next(struct line_reader *reader, bool waits_for_pause);

void line_reader_close(struct line_reader *reader);

#endif
