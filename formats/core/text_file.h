/* Reads a text format line by line, in any encoding and with any line ending. */
#ifndef FORMATS_CORE_TEXT_FILE_H
#define FORMATS_CORE_TEXT_FILE_H

#include "formats/core/format.h"

/* Offsets count the bytes of the text as UTF-8. */
struct text_file {
    struct source *source;
    struct text_piece whole, rest;
    size_t line, offset; /* of the latest line; the first counts from 1 */
};

/* Calls `judge` with the whole lines at the start of a file, for a format's probe. */
enum confidence text_file_probe(struct bytes bytes, enum confidence (*judge)(struct text_piece));

/* It needs no closing. */
enum profio_status text_file_open(struct text_file *file, struct source *source,
                                  struct profio_error *error);

/* Gives the next line as it is, without its ending. False when there is none. */
bool text_file_next(struct text_file *file, struct text_piece *line);

void text_file_rewind(struct text_file *file);

/* Warns that the latest line, of that length, is left out. False when memory runs out. */
MUST_CHECK bool text_file_skip_line(struct text_file *file, size_t length, const char *cause);

#endif
