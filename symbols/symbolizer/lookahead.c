#include "symbols/symbolizer/lookahead.h"

#include <strings.h>

#include "base/bounds.h"

enum {
    NEAR = 64
};

struct text_piece after_words(struct text_piece line, const char *first, const char *second)
{
    size_t length = strlen(first);
    for (size_t i = 0; i + length <= line.length; i++) {
        if ((line.text[i] | 0x20) != (*first | 0x20) ||
            strncasecmp(line.text + i, first, length) != 0)
            continue;
        struct text_piece rest = {line.text + i + length, line.length - i - length};
        /* Looking only this far for the second word keeps long lines fast. */
        struct text_piece near = {rest.text, MIN_OF(rest.length, (size_t)NEAR)};
        if (piece_is_in_any_case(lines_next_word(&near), second))
            return (struct text_piece){near.text, rest.length - (size_t)(near.text - rest.text)};
    }
    return (struct text_piece){0};
}

bool starts_boot(struct text_piece line)
{
    return after_words(line, "Linux", "version").text != NULL;
}

bool ends_report(struct text_piece line)
{
    return piece_find(line, "[ end trace ") < line.length;
}

struct lookahead lookahead_start(struct profio_symbolizer *symbolizer, bool stays_in_report)
{
    return (struct lookahead){symbolizer, symbolizer->later_lines,
                              pasted_line_of(symbolizer->whole_line, symbolizer->is_log),
                              MAX_LINES_AHEAD, stays_in_report};
}

/* All searches share a budget, so that their work follows the log's size. */
static bool next_line(struct lookahead *ahead, struct text_piece *line)
{
    uint64_t *budget = &ahead->symbolizer->lookahead_budget;
    if (ahead->lines_left == 0 || *budget == 0 || !lines_next(&ahead->rest, line))
        return false;
    *budget -= MIN_OF(*budget, line->length + 1);
    bool is_last = starts_boot(*line) || (ahead->stays_in_report && ends_report(*line));
    ahead->lines_left = is_last ? 0 : ahead->lines_left - 1;
    ahead->line = pasted_line_of(*line, true);
    return !is_last;
}

bool lookahead_next_frame(struct lookahead *ahead, struct pasted_frame *frame)
{
    for (struct text_piece line; !pasted_next(&ahead->line, frame);)
        if (!next_line(ahead, &line))
            return false;
    return true;
}

bool lookahead_find_code(struct lookahead ahead, uint64_t counter, struct code_line *code)
{
    ahead.stays_in_report = true;
    for (struct text_piece line; next_line(&ahead, &line);) {
        if (code_line_of(line, code))
            return true;
        for (struct pasted_frame frame; pasted_next(&ahead.line, &frame);)
            if (frame.is_interrupted && frame.address != counter)
                return false;
    }
    return false;
}
