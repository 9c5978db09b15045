#include "formats/pmcstat_graph/line.h"

#include "base/text.h"

enum {
    TAB_WIDTH = 8,
    WHOLE_SHARE = 10000
};

static bool read_count(struct text_piece digits, uint64_t *count)
{
    return text_to_decimal(digits.text, digits.length, count) && *count <= INT64_MAX;
}

/* Reads "07.50%" or "100.0%". */
static bool read_share(struct text_piece word, unsigned *share)
{
    if (word.length != strlen("07.50%") && word.length != strlen("100.00%"))
        return false;
    size_t point = piece_starts_with(word, "100") ? 3 : 2, decimals = word.length - point - 2;
    uint64_t whole, fraction;
    if (!piece_ends_with(word, "%") || (word.text[point] != '.' && word.text[point] != ',') ||
        !text_to_decimal(word.text, point, &whole) ||
        !text_to_decimal(word.text + point + 1, decimals, &fraction))
        return false;
    *share = (unsigned)(whole * 100 + fraction);
    return true;
}

/* Mail programs and web pages may have turned the spaces into others. */
static size_t take_blanks(struct text_piece *text)
{
    size_t columns = 0;
    for (;;) {
        size_t length = piece_starts_with(*text, " ") || piece_starts_with(*text, "\t") ? 1
                        : piece_starts_with(*text, "\xc2\xa0")                          ? 2
                                                                                        : 0;
        if (length == 0)
            return columns;
        columns += text->text[0] == '\t' ? TAB_WIDTH - columns % TAB_WIDTH : 1;
        *text = piece_part(*text, length, text->length);
    }
}

/* Takes the text up to and including `last`. */
static struct text_piece take_through(struct text_piece *text, const char *last)
{
    size_t end = MIN_OF(piece_find(*text, last) + 1, text->length);
    struct text_piece taken = piece_part(*text, 0, end);
    *text = piece_part(*text, end, text->length);
    take_blanks(text);
    return taken;
}

static bool parse_node(struct text_piece text, struct graph_line *line)
{
    line->indent = take_blanks(&text);
    if (!read_share(lines_trim(take_through(&text, "%")), &line->share))
        return false;
    struct text_piece count = take_through(&text, "]");
    if (!piece_starts_with(count, "[") || !piece_ends_with(count, "]") ||
        !read_count(piece_part(count, 1, count.length - 1), &line->count))
        return false;
    text = lines_trim(text);
    size_t at = piece_find(text, " @");
    line->name = lines_trim(piece_part(text, 0, at));
    if (at < text.length)
        line->image = lines_trim(piece_part(text, at + 2, text.length));
    /* No name holds a count, so this is two lines in one. */
    return piece_find(text, "%  [") == text.length && !memchr(text.text, '\0', text.length) &&
           (at == text.length || line->image.length > 0);
}

/* Where files were joined and one had been cut, a heading starts in the middle of a line. */
static bool parse_heading(struct text_piece text, struct graph_line *line)
{
    if (!piece_ends_with(text, " samples]"))
        return false;
    size_t end = text.length - strlen(" samples]"), start = end;
    while (start > 0 && text.text[start - 1] != '[')
        start--;
    size_t at = start;
    while (at > 0 && !piece_starts_with(piece_part(text, at - 1, start), "@ "))
        at--;
    if (at == 0)
        return false;
    line->name = lines_trim(piece_part(text, at, start - 1));
    line->cut_length = at - 1;
    return read_count(piece_part(text, start, end), &line->count);
}

struct graph_line graph_line_parse(struct text_piece text)
{
    struct text_piece trimmed = lines_trim(text);
    struct graph_line line = {.kind = GRAPH_HEADING};
    if (trimmed.length == 0)
        return (struct graph_line){.kind = GRAPH_BLANK};
    if (trimmed.text[0] == '#' || piece_is(trimmed, "CONVERSION STATISTICS:"))
        return (struct graph_line){.kind = GRAPH_STATISTICS};
    if (parse_heading(trimmed, &line))
        return line;
    line = (struct graph_line){.kind = GRAPH_NODE};
    return parse_node(text, &line) ? line : (struct graph_line){.kind = GRAPH_OTHER};
}

bool graph_line_is_share_of(const struct graph_line *line, uint64_t whole)
{
    double error = WHOLE_SHARE * (double)line->count - (double)line->share * (double)whole;
    return error <= (double)whole && -error <= (double)whole;
}
