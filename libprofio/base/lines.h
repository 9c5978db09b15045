/* Decodes text files, and splits them into lines and words. Any line ending is accepted. */
#ifndef BASE_LINES_H
#define BASE_LINES_H

#include <profio/common.h>

#include <string.h>

#include "base/arena.h"
#include "base/cursor.h"

/* A piece of text, which is not NUL-terminated. */
struct text_piece {
    const char *text;
    size_t length;
};

/* Gives the file as UTF-8, in place or converted into `arena`. Only a byte order mark selects
 * another encoding. */
enum profio_status lines_decode(struct bytes bytes, const char *name, struct arena *arena,
                                struct text_piece *text, struct profio_error *error);

/* Takes the first line off `text`; false when there is none. */
bool lines_next(struct text_piece *text, struct text_piece *line);

/* Returns the length of the terminal escape code that `text` starts with, or 0 if there is none. */
size_t lines_code_length(struct text_piece text);

/* Takes the first word off `line`; its length is 0 when there is none. Colour codes count as
 * blanks, here and at the ends of what is trimmed. */
struct text_piece lines_next_word(struct text_piece *line);

struct text_piece lines_trim(struct text_piece piece);

enum {
    SHORTEST_PADDED = 8 /* digits of an address as tools print it */
};

/* A console may put a time, a log level or a prompt at the start of a line. This finds the next
 * word near the start that could be a zero-padded address, and returns false if there is none.
 * `passed` keeps the position between calls, and starts at 0. */
bool lines_skip_to_address(struct text_piece line, size_t *passed, struct text_piece *rest);

bool piece_is(struct text_piece piece, const char *text);
bool piece_is_in_any_case(struct text_piece piece, const char *text);

static inline bool pieces_are_equal(struct text_piece a, struct text_piece b)
{
    return a.length == b.length && (a.length == 0 || memcmp(a.text, b.text, a.length) == 0);
}

/* Whether it has some characters, and all are among these. */
static inline bool piece_has_only(struct text_piece piece, const char *characters)
{
    for (size_t i = 0; i < piece.length; i++)
        if (piece.text[i] == '\0' || !strchr(characters, piece.text[i]))
            return false;
    return piece.length > 0;
}

static inline bool piece_starts_with(struct text_piece piece, const char *start)
{
    return piece.length >= strlen(start) && memcmp(piece.text, start, strlen(start)) == 0;
}

static inline bool piece_ends_with(struct text_piece piece, const char *end)
{
    size_t length = strlen(end);
    return piece.length >= length && memcmp(piece.text + piece.length - length, end, length) == 0;
}

/* The part from `start` up to `end`, which must both lie within the piece. */
static inline struct text_piece piece_part(struct text_piece piece, size_t start, size_t end)
{
    return (struct text_piece){piece.text + start, end - start};
}

/* Returns where `text`, which is not empty, first occurs; or else the length of the piece. */
size_t piece_find(struct text_piece piece, const char *text);

/* Takes off an ending such as "+0x16". What is left may be empty. */
bool piece_take_offset(struct text_piece *piece, uint64_t *offset);

#endif
