/* Reads text files however they were saved: with a BOM, in UTF-16, or with any line ending. */
#ifndef BASE_LINES_H
#define BASE_LINES_H

#include <profio/common.h>

#include "base/arena.h"
#include "base/cursor.h"

/* Not ended by a NUL. */
struct text_piece {
    const char *text;
    size_t length;
};

/* Gives the file as UTF-8, in place or converted into `arena`. */
enum profio_status lines_decode(struct bytes bytes, const char *name, struct arena *arena,
                                struct text_piece *text, struct profio_error *error);

/* Takes the first line off `text`; false when there is none. */
bool lines_next(struct text_piece *text, struct text_piece *line);

/* Takes the first word off `line`; its length is 0 when there is none. */
struct text_piece lines_next_word(struct text_piece *line);

struct text_piece lines_trim(struct text_piece piece);

bool piece_is(struct text_piece piece, const char *text);
bool piece_is_in_any_case(struct text_piece piece, const char *text);

#endif
