#include "formats/perf_script/frame.h"

#include "base/text.h"
#include "formats/perf_script/words.h"

enum {
    ADDRESS_WIDTH = 16
};

bool script_read_address(struct text_piece word, uint64_t *address)
{
    return word.length <= ADDRESS_WIDTH && !piece_starts_with(word, "0x") &&
           text_to_hex(word.text, word.length, address);
}

static bool take_ending(struct text_piece *text, const char *ending)
{
    if (!piece_ends_with(*text, ending))
        return false;
    *text = lines_trim(piece_part(*text, 0, text->length - strlen(ending)));
    return true;
}

/* An offset counts only behind a name. */
static bool take_offset(struct text_piece *text, uint64_t *offset)
{
    struct text_piece name = *text;
    uint64_t value;
    if (!piece_take_offset(&name, &value) || name.length == 0)
        return false;
    *text = name;
    *offset = value;
    return true;
}

static bool starts_group(struct text_piece text, size_t at)
{
    return text.text[at] == '(' && (at == 0 || is_space(text.text[at - 1]));
}

static bool starts_path(struct text_piece text, size_t at)
{
    return starts_group(text, at) && at + 1 < text.length &&
           (text.text[at + 1] == '/' || text.text[at + 1] == '[');
}

/* Returns the start of the last "(/" or "([" that follows a blank, or else the length. */
static size_t find_last_path(struct text_piece text)
{
    for (size_t at = text.length; at-- > 0;)
        if (starts_path(text, at))
            return at;
    return text.length;
}

/* Returns the place of the parenthesis that the last character closes, or else the length. */
static size_t find_opening(struct text_piece text)
{
    size_t depth = 0;
    for (size_t at = text.length; at-- > 0;) {
        depth += text.text[at] == ')';
        if (text.text[at] == '(' && --depth == 0)
            return at;
    }
    return text.length;
}

/* A name may end in parentheses too, as "f(int)" and "<fn() as Call> (shim)" do. */
static bool is_image_at(struct text_piece text, size_t at)
{
    if (at == text.length || !starts_group(text, at))
        return false;
    struct text_piece name = lines_trim(piece_part(text, 0, at)),
                      group = piece_part(text, at, text.length);
    return starts_path(text, at) || name.length == 0 || piece_is(name, "[unknown]") ||
           take_offset(&name, &(uint64_t){0}) || piece_starts_with(group, "(vmlinux") ||
           (memchr(group.text, '.', group.length) && !memchr(group.text, ' ', group.length));
}

/* Returns where the image starts, or else the length. */
static size_t find_image(struct text_piece text)
{
    if (!piece_ends_with(text, ")"))
        return text.length;
    size_t at = find_opening(text);
    if (is_image_at(text, at))
        return at;
    /* A path may have parentheses that are not in pairs. If it is whole ahead of the last pair,
     * other text has been mixed in. */
    size_t path = find_last_path(text);
    bool is_mixed =
        path < at && at < text.length && piece_find(piece_part(text, path, at), ")") < at - path;
    return is_mixed ? text.length : path;
}

static struct text_piece take_image(struct text_piece *text)
{
    size_t at = find_image(*text);
    if (at == text->length)
        return (struct text_piece){"", 0};
    struct text_piece image = piece_part(*text, at + 1, text->length - 1);
    *text = lines_trim(piece_part(*text, 0, at));
    take_offset(&image, &(uint64_t){0}); /* of `-F +dsoff` */
    take_ending(&image, " (deleted)");
    return image;
}

/* Returns false if the text has neither a line number nor an address in brackets. */
static bool parse_source_line(struct text_piece text, struct script_frame *frame)
{
    text = lines_trim(text);
    frame->is_inlined |= take_ending(&text, " (inlined)");
    if (piece_ends_with(text, ")"))
        text.length = piece_find(text, " (discriminator ");
    if (piece_ends_with(text, "]") || piece_ends_with(text, ":?"))
        return true;
    size_t start = text.length;
    while (start > 0 && is_digit(text.text[start - 1]))
        start--;
    uint64_t line;
    if (start == 0 || text.text[start - 1] != ':' ||
        !text_to_decimal(text.text + start, text.length - start, &line))
        return false;
    if (line > 0 && line <= UINT32_MAX && !piece_starts_with(text, "??:")) {
        frame->file = piece_part(text, 0, start - 1);
        frame->line = (uint32_t)line;
    }
    return true;
}

bool script_is_source_line(struct text_piece line)
{
    return piece_starts_with(line, "  ") && parse_source_line(line, &(struct script_frame){0});
}

bool script_frame_parse(struct text_piece text, struct text_piece source_line,
                        struct script_frame *frame)
{
    *frame = (struct script_frame){0};
    text = lines_trim(text);
    if (!script_read_address(take_first_word(&text).text, &frame->address) ||
        memchr(text.text, '\0', text.length))
        return false;
    frame->is_inlined = take_ending(&text, " (inlined)");
    text = lines_trim(text);
    frame->image = take_image(&text);
    take_offset(&text, &frame->offset);
    frame->name = text;
    if (source_line.length > 0)
        parse_source_line(source_line, frame);
    /* No name has a tab or an offset and an image inside it, so this is two lines in one. */
    size_t plus = piece_find(text, "+0x");
    return !memchr(text.text, '\t', text.length) &&
           find_last_path(piece_part(text, plus, text.length)) == text.length - plus;
}

/* Cuts off the fields that `-F` can put behind the frame. */
static struct text_piece without_later_fields(struct text_piece text)
{
    static const char *const starts[] = {" ABI:", " ilen: ", " insn: ", " 0x", " \t IPC: "};
    if (piece_ends_with(text, ")") && piece_find(text, ")/") == text.length)
        return text;
    for (size_t i = 0; i < COUNT_OF(starts); i++)
        text.length = piece_find(text, starts[i]);
    size_t path = find_last_path(text), end = text.length;
    while (end > path && text.text[end - 1] != ')')
        end--;
    return end > path ? piece_part(text, 0, end) : text;
}

/* The address of the data and the weight are printed as wide as that of the code, and ahead of it.
 * Only the code's has a blank of its own. */
struct text_piece script_find_frame(struct text_piece rest, bool is_tracepoint,
                                    bool has_exact_width)
{
    struct text_piece found = {"", 0};
    while (rest.length > 0 && is_space(rest.text[rest.length - 1]))
        rest.length--;
    for (const char *start = rest.text; rest.length > 0;) {
        bool is_first = rest.text == start;
        bool follows_image = !is_first && rest.text[-1] == ')';
        struct word word = take_first_word(&rest);
        size_t width = !is_first ? ADDRESS_WIDTH : has_exact_width ? ADDRESS_WIDTH + 1 : 0;
        /* A physical address may end the line. */
        if (word.width >= width && script_read_address(word.text, &(uint64_t){0}) &&
            (rest.length > 0 || !follows_image))
            found = (struct text_piece){word.text.text, word.text.length + rest.length};
    }
    found = without_later_fields(found);
    /* A tracepoint's own fields may hold such numbers. */
    return is_tracepoint && find_image(found) == found.length ? (struct text_piece){"", 0} : found;
}
