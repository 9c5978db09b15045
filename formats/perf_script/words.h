/* Splits a line into words. perf pads its numbers, so a word's width tells what it is. */
#ifndef FORMATS_PERF_SCRIPT_WORDS_H
#define FORMATS_PERF_SCRIPT_WORDS_H

#include "base/lines.h"

struct word {
    struct text_piece text; /* empty if there is no further word */
    size_t width;           /* with the blanks ahead of it, less one that ends the field before */
};

static inline bool is_space(char c)
{
    return c == ' ' || c == '\t';
}

static inline bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

/* Takes the first word off `rest`. */
static inline struct word take_first_word(struct text_piece *rest)
{
    size_t start = 0;
    while (start < rest->length && is_space(rest->text[start]))
        start++;
    size_t end = start;
    while (end < rest->length && !is_space(rest->text[end]))
        end++;
    struct word word = {piece_part(*rest, start, end), end - (start > 0)};
    *rest = piece_part(*rest, end, rest->length);
    return word;
}

/* Takes the last word off `rest`, with the blanks on both sides of it. */
static inline struct word take_last_word(struct text_piece *rest)
{
    size_t end = rest->length;
    while (end > 0 && is_space(rest->text[end - 1]))
        end--;
    size_t start = end;
    while (start > 0 && !is_space(rest->text[start - 1]))
        start--;
    for (rest->length = start; rest->length > 0 && is_space(rest->text[rest->length - 1]);)
        rest->length--;
    return (struct word){{rest->text + start, end - start},
                         end - rest->length - (rest->length > 0)};
}

#endif
