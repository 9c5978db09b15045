/* Decodes text as the library does, for a program that reads a stream itself or prints names. */
#ifndef PROFIO_TEXT_H
#define PROFIO_TEXT_H

#include <profio/common.h>

/* Converts a stream to UTF-8, piece by piece. A byte order mark at its start selects UTF-16 or
 * UTF-32, and is dropped. Text without a mark stays as it is, but fails with PROFIO_ERROR_FORMAT if
 * every other of its first eight bytes is zero. */
struct profio_decoder;

/* `name` is for messages. */
PROFIO_API enum profio_status profio_decoder_create(const char *name,
                                                    struct profio_decoder **decoder,
                                                    struct profio_error *error);

/* Takes the next piece, which may end inside a character. A `size` of 0 ends the stream. `text` is
 * valid until the next call, and has no NUL at its end. */
PROFIO_API enum profio_status profio_decoder_convert(struct profio_decoder *decoder,
                                                     const void *data, size_t size,
                                                     const char **text, size_t *length,
                                                     struct profio_error *error);

PROFIO_API void profio_decoder_free(struct profio_decoder *decoder);

/* Returns the length of the first character of `text`, or 0 if it is not UTF-8 or could control a
 * terminal. */
PROFIO_API size_t profio_printable_length(const char *text);

#endif
