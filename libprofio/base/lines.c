#include "base/lines.h"

#include <profio/text.h>

#include <iconv.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/error.h"
#include "base/text.h"

enum {
    LONGEST_PREFIX = 160,
    LOOK_AHEAD = 256
};

/* The mark of UTF-32LE starts with that of UTF-16LE, so it comes first. */
static const struct mark {
    const char *bytes;
    size_t size;
    const char *encoding; /* NULL for UTF-8, which needs no conversion */
} marks[] = {{"\xff\xfe\0\0", 4, "UTF-32LE"}, {"\0\0\xfe\xff", 4, "UTF-32BE"},
             {"\xff\xfe", 2, "UTF-16LE"},     {"\xfe\xff", 2, "UTF-16BE"},
             {"\xef\xbb\xbf", 3, NULL},       {"", 0, NULL}};

struct decoding {
    const char *name;
    const struct mark *mark; /* NULL until enough bytes have come to tell */
    uint64_t offset;         /* of the next byte in the file */
    unsigned zeros;          /* a bit for each of the first eight bytes that is zero */
};

struct profio_decoder {
    struct decoding decoding;
    struct arena arena; /* holds the latest piece */
    uint8_t held[4];    /* the start of a mark or a character that the latest piece ended in */
    size_t held_size;
    char name[];
};

/* Returns NULL if further bytes could still complete a mark. */
static const struct mark *find_mark(struct bytes bytes, bool is_last)
{
    const struct mark *mark = marks;
    while ((is_last && bytes.size < mark->size) ||
           memcmp(bytes.data, mark->bytes, MIN_OF(bytes.size, mark->size)) != 0)
        mark++;
    return bytes.size < mark->size ? NULL : mark;
}

/* Read as UTF-8, such a file would give no error and no result. */
static bool has_alternate_zeros(struct decoding *decoding, struct bytes next)
{
    for (size_t i = 0; i < next.size && decoding->offset + i < 8; i++)
        decoding->zeros |= (unsigned)(next.data[i] == 0) << (decoding->offset + i);
    return decoding->offset + next.size >= 8 &&
           (decoding->zeros == 0x55 || decoding->zeros == 0xaa);
}

static void consume(struct decoding *decoding, struct bytes *rest, size_t size)
{
    *rest = (struct bytes){rest->data + size, rest->size - size};
    decoding->offset += size;
}

static enum profio_status convert(struct decoding *decoding, struct bytes *rest, bool is_last,
                                  struct arena *arena, struct text_piece *text,
                                  struct profio_error *error)
{
    size_t room = rest->size / 2 * 3, left = rest->size;
    char *start = arena_take(arena, room), *out = start;
    if (!start)
        return fail_memory(error);
    iconv_t converter = iconv_open("UTF-8", decoding->mark->encoding);
    if ((intptr_t)converter == -1)
        return fail_errno(error, decoding->name, "cannot convert to UTF-8");
    char *in; /* iconv's prototype lacks the const */
    memcpy(&in, &rest->data, sizeof in);
    bool is_valid =
        iconv(converter, &in, &left, &out, &room) != (size_t)-1 || (errno == EINVAL && !is_last);
    iconv_close(converter);
    consume(decoding, rest, rest->size - left);
    *text = (struct text_piece){start, (size_t)(out - start)};
    return is_valid ? PROFIO_OK
                    : fail_at(error, PROFIO_ERROR_FORMAT, decoding->name, decoding->offset,
                              "malformed %.6s", decoding->mark->encoding);
}

/* Unless `is_last` is set, an incomplete mark or character stays in `rest`. */
static enum profio_status decode(struct decoding *decoding, struct bytes *rest, bool is_last,
                                 struct arena *arena, struct text_piece *text,
                                 struct profio_error *error)
{
    *text = (struct text_piece){"", 0};
    if (!decoding->mark) {
        if (rest->size == 0 || !(decoding->mark = find_mark(*rest, is_last)))
            return PROFIO_OK;
        consume(decoding, rest, decoding->mark->size);
    }
    if (decoding->mark->encoding)
        return convert(decoding, rest, is_last, arena, text, error);
    if (has_alternate_zeros(decoding, *rest))
        return fail(error, PROFIO_ERROR_FORMAT, decoding->name,
                    "every other byte is zero, as in UTF-16 without a byte order mark; convert "
                    "it first, with `iconv -f UTF-16LE -t UTF-8` or the same with UTF-16BE");
    *text = (struct text_piece){(const char *)rest->data, rest->size};
    consume(decoding, rest, rest->size);
    return PROFIO_OK;
}

enum profio_status lines_decode(struct bytes bytes, const char *name, struct arena *arena,
                                struct text_piece *text, struct profio_error *error)
{
    return decode(&(struct decoding){.name = name}, &bytes, true, arena, text, error);
}

enum profio_status profio_decoder_create(const char *name, struct profio_decoder **decoder,
                                         struct profio_error *error)
{
    size_t size = strlen(name) + 1;
    *decoder = calloc(1, sizeof **decoder + size);
    if (!*decoder)
        return fail_memory(error);
    (*decoder)->decoding.name = memcpy((*decoder)->name, name, size);
    return PROFIO_OK;
}

enum profio_status profio_decoder_convert(struct profio_decoder *decoder, const void *data,
                                          size_t size, const char **text, size_t *length,
                                          struct profio_error *error)
{
    arena_clear(&decoder->arena);
    uint8_t *joined = arena_take(&decoder->arena, decoder->held_size + size);
    if (!joined)
        return fail_memory(error);
    memcpy(joined, decoder->held, decoder->held_size);
    if (size > 0)
        memcpy(joined + decoder->held_size, data, size);
    struct bytes rest = {joined, decoder->held_size + size};
    struct text_piece piece;
    enum profio_status status =
        decode(&decoder->decoding, &rest, size == 0, &decoder->arena, &piece, error);
    decoder->held_size = MIN_OF(rest.size, sizeof decoder->held);
    memcpy(decoder->held, rest.data, decoder->held_size);
    *text = piece.text;
    *length = piece.length;
    return status;
}

void profio_decoder_free(struct profio_decoder *decoder)
{
    if (decoder)
        arena_free(&decoder->arena);
    free(decoder);
}

static struct text_piece take(struct text_piece *text, size_t length)
{
    struct text_piece taken = {text->text, length};
    *text = (struct text_piece){text->text + length, text->length - length};
    return taken;
}

/* It searches a short window at a time, since a file may have only CRs or only LFs, and a search
 * for the other would run to its end. */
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

/* Returns the length of the escape code that ends the text. Only codes that set a colour or erase
 * the rest of the line occur there. */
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
        /* The character that ends the word is skipped too, unless it starts a colour code. */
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

size_t piece_find(struct text_piece piece, const char *text)
{
    for (size_t at = 0; at < piece.length; at++) {
        const char *first = memchr(piece.text + at, text[0], piece.length - at);
        if (!first)
            break;
        at = (size_t)(first - piece.text);
        if (piece_starts_with(piece_part(piece, at, piece.length), text))
            return at;
    }
    return piece.length;
}

bool piece_take_offset(struct text_piece *piece, uint64_t *offset)
{
    size_t start = piece->length, longest = strlen("0x") + 2 * sizeof *offset;
    while (start > 0 && piece->text[start - 1] != '+' && piece->length - start <= longest)
        start--;
    struct text_piece number = piece_part(*piece, start, piece->length);
    if (start == 0 || piece->text[start - 1] != '+' || !piece_starts_with(number, "0x") ||
        !text_to_hex(number.text, number.length, offset))
        return false;
    piece->length = start - 1;
    return true;
}
