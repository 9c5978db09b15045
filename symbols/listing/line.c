#include "symbols/listing/line.h"

#include <string.h>

#include "base/macros.h"
#include "base/text.h"

enum {
    USUAL_START = sizeof "ffffffff81000000 T " - 1
};

static bool read_hex(struct text_piece word, uint64_t *value)
{
    return text_to_hex(word.text, word.length, value);
}

static bool is_padded(struct text_piece word)
{
    size_t digits = word.length - (word.length > 2 && (word.text[1] | 0x20) == 'x' ? 2 : 0);
    return digits == 8 || digits == 16;
}

/* Whether a number ahead of a padded one is a console's line number or seconds since 1970. */
static bool is_count_or_time(struct text_piece number, struct text_piece next)
{
    return text_to_decimal(number.text, number.length, &(uint64_t){0}) &&
           (number.length < 6 || number.length == 10 || (number.length == 8 && next.length == 16));
}

static bool take_start(struct text_piece *rest, struct listing_line *line)
{
    struct text_piece address = lines_next_word(rest), word = lines_next_word(rest);
    if (!read_hex(address, &line->address))
        return false;
    line->is_padded = is_padded(address);
    if (word.length > 1 && read_hex(word, &line->size)) {
        if (line->size > INT32_MAX || (is_padded(word) && is_count_or_time(address, word)))
            return false;
        word = lines_next_word(rest);
    }
    if (word.length == 1)
        line->type = word.text[0];
    return word.length == 1;
}

/* Whether "DIGITS T " follows, as it does when a line's end was lost. */
static bool holds_next_line(struct text_piece rest)
{
    const char *end = rest.text + rest.length;
    for (const char *gap = rest.text; (gap = memchr(gap, ' ', (size_t)(end - gap))) != NULL; gap++)
        if (gap - rest.text >= SHORTEST_PADDED && end - gap > 3 && gap[2] == ' ' &&
            text_to_hex(gap - SHORTEST_PADDED, SHORTEST_PADDED, &(uint64_t){0}))
            return true;
    return false;
}

static bool parse_columns(struct text_piece rest, struct listing_line *line)
{
    *line = (struct listing_line){0};
    if (!take_start(&rest, line))
        return false;
    rest = lines_trim(rest);
    if (rest.length == 0 || !strchr("TtAaBbCcDdGgIiNnpRrSsUuVvWw?-", line->type) ||
        holds_next_line(rest))
        return false;
    const char *tab = memchr(rest.text, '\t', rest.length);
    size_t length = tab ? (size_t)(tab - rest.text) : rest.length;
    /* A paste turns the tab ahead of "[module]" into spaces. */
    size_t last_word = rest.text[rest.length - 1] == ']' ? rest.length : 0;
    while (last_word > 0 && rest.text[last_word - 1] != ' ' && rest.text[last_word - 1] != '\t')
        last_word--;
    if (last_word > 0 && rest.text[last_word] == '[' && rest.length - last_word > 2) {
        line->module = (struct text_piece){rest.text + last_word + 1, rest.length - last_word - 2};
        length = MIN_OF(length, last_word);
    }
    line->name = lines_trim((struct text_piece){rest.text, length});
    return true;
}

/* The length of the text up to its first blank or control character. It tests eight at once. */
static size_t word_length(struct text_piece text)
{
    const uint64_t ones = UINT64_MAX / UINT8_MAX;
    size_t length = 0;
    for (; text.length - length >= 8; length += 8) {
        uint64_t word = load_u64((const uint8_t *)text.text + length, false);
        uint64_t low = (word - ones * (' ' + 1)) & ~word & ones << 7;
        if (low)
            return length + (size_t)__builtin_ctzll(low) / 8;
    }
    while (length < text.length && (unsigned char)text.text[length] > ' ')
        length++;
    return length;
}

bool listing_line_take_usual(struct text_piece *text, struct listing_line *line)
{
    const char *start = text->text;
    if (text->length <= USUAL_START || start[USUAL_START - 3] != ' ' ||
        start[USUAL_START - 1] != ' ')
        return false;
    size_t length = word_length(piece_part(*text, USUAL_START, text->length)),
           end = USUAL_START + length;
    *line = (struct listing_line){
        .type = start[USUAL_START - 2], .name = {start + USUAL_START, length}, .is_padded = true};
    if ((line->type | 0x20) != 't' || length == 0 || end == text->length || start[end] != '\n' ||
        !text_to_hex(start, USUAL_START - 3, &line->address))
        return false;
    *text = piece_part(*text, end + 1, text->length);
    return true;
}

bool listing_line_parse(struct text_piece text, struct listing_line *line)
{
    if (parse_columns(text, line))
        return true;
    struct text_piece rest;
    for (size_t passed = 0; lines_skip_to_address(text, &passed, &rest);) {
        if (parse_columns(rest, line)) {
            line->has_prefix = true;
            return true;
        }
    }
    return false;
}

static bool is_undefined_type(struct text_piece word)
{
    return word.length == 1 && strchr("Uwv", word.text[0]);
}

bool listing_line_is_undefined(struct text_piece text)
{
    return is_undefined_type(lines_next_word(&text));
}

/* nm leaves out the address of an undefined symbol, and heads each file's part with its name. A
 * comment is harmless too. */
bool listing_line_is_harmless(struct text_piece text)
{
    for (struct text_piece rest = text, word; (word = lines_next_word(&rest)).length > 0;) {
        if (is_undefined_type(word))
            return true;
        if (word.length >= SHORTEST_PADDED && read_hex(word, &(uint64_t){0}))
            return false;
    }
    return text.length == 0 || text.text[0] == '#' || text.text[text.length - 1] == ':';
}
