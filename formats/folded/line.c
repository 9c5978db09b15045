#include "formats/folded/line.h"

#include "base/text.h"

/* Takes off the last word, which may be empty, and the blanks ahead of it. */
static struct text_piece take_last_word(struct text_piece *text)
{
    size_t start = text->length;
    while (start > 0 && text->text[start - 1] != ' ' && text->text[start - 1] != '\t')
        start--;
    struct text_piece word = {text->text + start, text->length - start};
    *text = lines_trim((struct text_piece){text->text, start});
    return word;
}

static bool looks_like_number(struct text_piece word)
{
    return piece_has_only(word, "0123456789.,'+-eE") && !piece_has_only(word, ".,'+-eE");
}

/* Some tools print "12.0". With three zeros the point may part the thousands. */
static bool read_count(struct text_piece word, uint64_t *count)
{
    size_t length = word.length;
    while (length > 0 && word.text[length - 1] == '0')
        length--;
    bool has_point = length > 0 && word.text[length - 1] == '.' && word.length - length != 3;
    return text_to_decimal(word.text, has_point ? length - 1 : word.length, count) &&
           *count <= INT64_MAX;
}

struct folded_line folded_line_parse(struct text_piece text)
{
    struct folded_line line = {.frames = lines_trim(text)};
    bool is_indented = line.frames.text != text.text;
    size_t length = line.frames.length;
    if (length == 0 || line.frames.text[0] == '#')
        return (struct folded_line){.kind = FOLDED_BLANK};
    line.count_text = take_last_word(&line.frames);
    /* bcc prints a sample without a stack as a blank and its count. */
    if (!looks_like_number(line.count_text) || (line.count_text.length == length && !is_indented) ||
        memchr(line.frames.text, '\0', line.frames.length))
        line.kind = FOLDED_OTHER;
    else if (!read_count(line.count_text, &line.count))
        line.kind = FOLDED_ODD_COUNT;
    struct text_piece rest = line.frames;
    line.may_have_two_counts = looks_like_number(take_last_word(&rest)) && rest.length > 0;
    return line;
}

/* flamegraph.pl colours a frame by such an ending: kernel, inlined or just in time. */
static char take_colour_mark(struct text_piece *name)
{
    const char *end = name->text + name->length;
    if (name->length <= 4 || memcmp(end - 4, "_[", 2) != 0 || end[-1] != ']' || !end[-2] ||
        !strchr("kij01", end[-2]))
        return '\0';
    name->length -= 4;
    return end[-2];
}

/* DTrace writes "libc.so.7`memcpy". A C++ name may have a backquote too, but only behind a blank or
 * a colon. */
static struct text_piece take_image(struct text_piece *name)
{
    const char *quote = memchr(name->text, '`', name->length);
    struct text_piece image = {name->text, quote ? (size_t)(quote - name->text) : 0};
    if (image.length == 0 || memchr(image.text, ' ', image.length) ||
        memchr(image.text, ':', image.length))
        return (struct text_piece){0};
    *name = (struct text_piece){quote + 1, name->length - image.length - 1};
    return image;
}

bool folded_take_frame(struct text_piece *frames, struct folded_frame *frame)
{
    if (frames->length == 0)
        return false;
    size_t start = frames->length;
    while (start > 0 && frames->text[start - 1] != ';')
        start--;
    frame->name = lines_trim((struct text_piece){frames->text + start, frames->length - start});
    frames->length = start > 0 ? start - 1 : 0;
    frame->is_kernels = take_colour_mark(&frame->name) == 'k';
    frame->image = take_image(&frame->name);
    return true;
}
