#include "base/lines.h"

#include <iconv.h>
#include <string.h>
#include <strings.h>

#include "base/error.h"
#include "base/text.h"

enum {
    LONGEST_PREFIX = 160,
    LOOK_AHEAD = 256
};

static enum profio_status convert(struct bytes bytes, const char *encoding, const char *name,
                                  struct arena *arena, struct text_piece *text,
                                  struct profio_error *error)
{
    size_t room = bytes.size / 2 * 3, left = bytes.size;
    char *start = arena_alloc(arena, room), *out = start;
    if (!start)
        return fail_memory(error);
    iconv_t converter = iconv_open("UTF-8", encoding);
    if ((intptr_t)converter == -1)
        return fail_errno(error, name, "cannot convert to UTF-8");
    char *in; /* iconv's prototype lacks the const */
    memcpy(&in, &bytes.data, sizeof in);
    size_t result = iconv(converter, &in, &left, &out, &room);
    iconv_close(converter);
    if (result == (size_t)-1)
        return fail_at(error, PROFIO_ERROR_FORMAT, name, bytes.size - left, "malformed %.6s",
                       encoding);
    *text = (struct text_piece){start, (size_t)(out - start)};
    return PROFIO_OK;
}

/* By its byte order mark, or else by the zeros in its first characters. NULL for UTF-8. */
static const char *encoding_of(struct bytes bytes)
{
    uint32_t start = bytes.size >= 4 ? load_u32(bytes.data, true) : 0;
    if (start == 0xfffe0000 || start == 0xfeff)
        return start == 0xfeff ? "UTF-32BE" : "UTF-32LE";
    unsigned zeros = 0;
    for (size_t i = 0; bytes.size >= 8 && i < 8; i++)
        zeros = zeros << 1 | (bytes.data[i] == 0);
    return bytes_hold(bytes, 0, "\xff\xfe") || zeros == 0x55   ? "UTF-16LE"
           : bytes_hold(bytes, 0, "\xfe\xff") || zeros == 0xaa ? "UTF-16BE"
                                                               : NULL;
}

enum profio_status lines_decode(struct bytes bytes, const char *name, struct arena *arena,
                                struct text_piece *text, struct profio_error *error)
{
    const char *encoding = encoding_of(bytes);
    *text = (struct text_piece){(const char *)bytes.data, bytes.size};
    enum profio_status status =
        encoding ? convert(bytes, encoding, name, arena, text, error) : PROFIO_OK;
    if (text->length >= 3 && memcmp(text->text, "\xef\xbb\xbf", 3) == 0)
        *text = (struct text_piece){text->text + 3, text->length - 3};
    return status;
}

static struct text_piece take(struct text_piece *text, size_t length)
{
    struct text_piece taken = {text->text, length};
    *text = (struct text_piece){text->text + length, text->length - length};
    return taken;
}

/* It looks only a little ahead at a time, since a file may have just one of the two ends. */
static size_t line_length(struct text_piece text)
{
    for (size_t start = 0; start < text.length; start += LOOK_AHEAD) {
        size_t size = MIN_OF(text.length - start, (size_t)LOOK_AHEAD);
        const char *from = text.text + start, *feed = memchr(from, '\n', size);
        const char *carriage = memchr(from, '\r', feed ? (size_t)(feed - from) : size);
        if (carriage || feed)
            return (size_t)((carriage ? carriage : feed) - text.text);
    }
    return text.length;
}

bool lines_next(struct text_piece *text, struct text_piece *line)
{
    if (text->length == 0)
        return false;
    *line = take(text, line_length(*text));
    bool is_crlf = text->length >= 2 && memcmp(text->text, "\r\n", 2) == 0;
    take(text, is_crlf ? 2 : MIN_OF(text->length, 1u));
    return true;
}

/* NUL and Ctrl-Z pad the end of files that came over a serial line. */
static bool is_blank(char c)
{
    return (unsigned char)c <= ' ' && (c == ' ' || c == '\t' || c == '\0' || c == '\x1a');
}

static bool is_code_parameter(char c)
{
    return c >= '0' && c <= '?';
}

size_t lines_code_length(struct text_piece text)
{
    if (text.length < 3 || text.text[0] != '\033' || text.text[1] != '[')
        return 0;
    size_t length = 2;
    while (length < text.length && is_code_parameter(text.text[length]))
        length++;
    return length < text.length && text.text[length] >= '@' && text.text[length] <= '~' ? length + 1
                                                                                        : 0;
}

/* Only those that set a colour or erase the rest of the line, which are all that end one. */
static size_t last_code_length(struct text_piece text)
{
    size_t start = text.length - 1;
    if (text.text[start] != 'm' && text.text[start] != 'K')
        return 0;
    while (start > 0 && is_code_parameter(text.text[start - 1]))
        start--;
    return start >= 2 && memcmp(text.text + start - 2, "\033[", 2) == 0 ? text.length - start + 2
                                                                        : 0;
}

static struct text_piece trim_start(struct text_piece piece)
{
    for (size_t skipped = 1; skipped > 0 && piece.length > 0; take(&piece, skipped))
        skipped = is_blank(piece.text[0]) ? 1 : lines_code_length(piece);
    return piece;
}

struct text_piece lines_trim(struct text_piece piece)
{
    piece = trim_start(piece);
    for (size_t skipped = 1; skipped > 0 && piece.length > 0; piece.length -= skipped)
        skipped = is_blank(piece.text[piece.length - 1]) ? 1 : last_code_length(piece);
    return piece;
}

struct text_piece lines_next_word(struct text_piece *line)
{
    *line = trim_start(*line);
    size_t length = 0;
    while (length < line->length && !is_blank(line->text[length]) &&
           (length == 0 || line->text[length] != '\033'))
        length++;
    return take(line, length);
}

bool lines_skip_to_address(struct text_piece line, size_t *passed, struct text_piece *rest)
{
    while (*passed < MIN_OF(line.length, (size_t)LONGEST_PREFIX)) {
        *rest = trim_start((struct text_piece){line.text + *passed, line.length - *passed});
        size_t length = 0;
        while (length < MIN_OF(rest->length, (size_t)LONGEST_PREFIX) &&
               !is_blank(rest->text[length]) && !strchr(">:;]\033", rest->text[length]))
            length++;
        /* What ends the word is passed too, unless it is a colour code. */
        *passed = (size_t)(rest->text - line.text) + length;
        *passed += length == 0 || *passed == line.length || line.text[*passed] != '\033';
        if (length >= SHORTEST_PADDED && text_to_hex(rest->text, length, &(uint64_t){0}))
            return true;
    }
    return false;
}

bool piece_is(struct text_piece piece, const char *text)
{
    return piece.length == strlen(text) && memcmp(piece.text, text, piece.length) == 0;
}

bool piece_is_in_any_case(struct text_piece piece, const char *text)
{
    return piece.length == strlen(text) && strncasecmp(piece.text, text, piece.length) == 0;
}
