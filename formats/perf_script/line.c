#include "formats/perf_script/line.h"

#include "base/macros.h"
#include "formats/perf_script/frame.h"
#include "formats/perf_script/words.h"

enum {
    SAMPLES_FOR_LAYOUT = 200,
    SHORTEST_ADDRESS = 5, /* digits; a table may be padded too, but has smaller numbers */
    COMM_WIDTH = 16
};

static bool starts_with_any(struct text_piece text, const char *const *starts, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (piece_starts_with(text, starts[i]))
            return true;
    return false;
}

static bool is_message(struct text_piece text)
{
    static const char *const starts[] = {"Warning:",
                                         "Processed ",
                                         "Check IO/CPU overload",
                                         "Failed to open ",
                                         "no symbols found in ",
                                         "interpreting ",
                                         "[ perf record:",
                                         "Samples for '",
                                         "BFD: ",
                                         "addr2line",
                                         "Kernel address maps ",
                                         "Check /proc/sys/kernel/",
                                         "As no suitable kallsyms",
                                         "can't be resolved",
                                         "Samples in kernel modules",
                                         "unwind: "};
    return starts_with_any(text, starts, COUNT_OF(starts)) ||
           piece_ends_with(text, " out of order events recorded.") ||
           piece_ends_with(text, "continuing without symbols");
}

static bool is_unused(struct text_piece text)
{
    static const char *const starts[] = {"ABI:", "ilen: ", "insn: ", "IPC: ", "0x"};
    return starts_with_any(text, starts, COUNT_OF(starts)) ||
           (text.length > 1 && text.text[0] == '|' && is_digit(text.text[1]));
}

/* A frame starts with a tab. In pasted text it is known by its indent or by its image. */
static bool is_frame(struct text_piece text, const struct script_heading *heading)
{
    struct text_piece rest = text, first = take_first_word(&rest).text;
    if (heading->fields & FIELD_TIME || !script_read_address(first, &(uint64_t){0}))
        return false;
    size_t indent = (size_t)(first.text - text.text);
    struct script_frame frame;
    return memchr(text.text, '\t', indent) || indent + first.length > COMM_WIDTH + 1 ||
           (heading->rest.length == 0 && script_frame_parse(text, piece_part(text, 0, 0), &frame) &&
            script_frame_has_ending(&frame));
}

/* Most lines are frames as perf prints them, with an address that fills or is padded to 16 columns.
 */
static bool is_plain_frame(struct text_piece text)
{
    return text.length > COMM_WIDTH && text.text[0] == '\t' && !is_space(text.text[COMM_WIDTH]) &&
           (text.length == COMM_WIDTH + 1 || text.text[COMM_WIDTH + 1] == ' ') &&
           (piece_starts_with(text, "\t  ") || piece_starts_with(text, "\tff"));
}

bool script_starts_with_frame(struct text_piece text)
{
    struct text_piece line;
    if (!lines_next(&text, &line))
        return false;
    struct script_heading heading = script_heading_parse(line, false);
    return is_frame(line, &heading);
}

/* A sample whose comm is padded starts with blanks too, and a tracepoint may end in "8:0". */
static struct text_piece find_source_line(struct text_piece following)
{
    struct text_piece line, none = piece_part(following, 0, 0);
    if (!piece_starts_with(following, "  ") || !lines_next(&following, &line) ||
        !script_is_source_line(line))
        return none;
    if (!memchr(line.text + 2, ' ', line.length - 2))
        return line;
    struct script_heading heading = script_heading_parse(line, false);
    return is_frame(line, &heading) || heading.fields & (FIELD_TIME | FIELD_EVENT) ? none : line;
}

/* With few fields, only its frames tell a heading from any other text. */
static bool is_sample(const struct script_heading *heading, struct text_piece following,
                      const struct script_layout *layout)
{
    unsigned fields = heading->fields;
    if ((fields & layout->fields) != layout->fields ||
        (fields & FIELD_TIME && piece_starts_with(lines_trim(heading->rest), "PERF_RECORD_")))
        return false;
    bool is_distinct = fields & FIELD_TIME ? fields & FIELD_EVENT || layout->fields & FIELD_TIME
                                           : layout->fields & FIELD_TID;
    return is_distinct || script_heading_frame(heading).length > 0 ||
           (!layout->has_no_headings && script_starts_with_frame(following));
}

static enum script_kind find_kind(struct script_line *line, struct text_piece following,
                                  const struct script_layout *layout)
{
    if (is_plain_frame(line->text))
        return SCRIPT_FRAME;
    struct text_piece trimmed = lines_trim(line->text);
    if (trimmed.length == 0)
        return SCRIPT_BLANK;
    line->heading = script_heading_parse(line->text, layout->lacks_events);
    if (!(line->heading.fields & FIELD_TIME)) {
        if (is_frame(line->text, &line->heading))
            return SCRIPT_FRAME;
        if (piece_is(trimmed, "#") || piece_starts_with(trimmed, "# "))
            return SCRIPT_COMMENT;
        if (piece_find(trimmed, "PERF_RECORD_") < trimmed.length)
            return SCRIPT_RECORD;
        if (is_message(trimmed))
            return SCRIPT_MESSAGE;
    }
    if (is_sample(&line->heading, following, layout))
        return SCRIPT_SAMPLE;
    return piece_find(trimmed, "PERF_RECORD_") < trimmed.length ? SCRIPT_RECORD
           : is_unused(trimmed)                                 ? SCRIPT_UNUSED
                                                                : SCRIPT_OTHER;
}

void script_line_parse(struct text_piece text, struct text_piece following,
                       const struct script_layout *layout, struct script_line *line)
{
    line->text = text;
    line->kind = find_kind(line, following, layout);
    line->source_line = line->kind == SCRIPT_FRAME || line->kind == SCRIPT_SAMPLE
                            ? find_source_line(following)
                            : piece_part(following, 0, 0);
}

static bool has_image(struct text_piece text)
{
    struct script_frame frame;
    return script_frame_parse(text, piece_part(text, 0, 0), &frame) &&
           (piece_starts_with(frame.image, "/") || piece_starts_with(frame.image, "["));
}

/* Source code has lines that start with a tab too. */
static bool is_clear_frame(struct text_piece text)
{
    return has_image(text) ||
           (is_plain_frame(text) &&
            script_read_address(lines_trim(piece_part(text, 1, COMM_WIDTH + 1)), &(uint64_t){0}));
}

/* ftrace and kernel logs have times and colons too, but not the thread's id as a word. */
static bool is_clear_sample(const struct script_heading *heading)
{
    unsigned usual = FIELD_TID | FIELD_TIME | FIELD_EVENT;
    struct text_piece frame = script_heading_frame(heading);
    return (heading->fields & usual) == usual || has_image(frame) ||
           (take_first_word(&frame).text.length >= SHORTEST_ADDRESS &&
            heading->fields & (usual | FIELD_PERIOD));
}

struct script_layout script_find_layout(struct text_piece text)
{
    static const unsigned fields[] = {FIELD_COMM, FIELD_TID, FIELD_TIME, FIELD_EVENT};
    size_t counts[COUNT_OF(fields)] = {0}, bare_chains = 0;
    struct script_layout layout = {0};
    struct script_line line = {.kind = SCRIPT_BLANK};
    for (struct text_piece piece;
         layout.samples + bare_chains < SAMPLES_FOR_LAYOUT && lines_next(&text, &piece);) {
        enum script_kind before = line.kind;
        script_line_parse(piece, text, &(struct script_layout){0}, &line);
        if (line.source_line.length > 0)
            lines_next(&text, &piece);
        if (line.kind == SCRIPT_FRAME && (before == SCRIPT_BLANK || before == SCRIPT_SAMPLE)) {
            bare_chains += before == SCRIPT_BLANK;
            layout.clear_samples += is_clear_frame(line.text);
        }
        if (line.kind != SCRIPT_SAMPLE)
            continue;
        layout.samples++;
        layout.clear_samples += is_clear_sample(&line.heading);
        for (size_t i = 0; i < COUNT_OF(fields); i++)
            counts[i] += (line.heading.fields & fields[i]) != 0;
    }
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        layout.fields |= counts[i] > 0 && 2 * counts[i] >= layout.samples ? fields[i] : 0;
    layout.lacks_events = !(layout.fields & FIELD_EVENT);
    layout.has_no_headings = bare_chains > layout.samples && !(layout.fields & FIELD_TIME);
    if (layout.has_no_headings) {
        layout.fields = 0;
        layout.samples = bare_chains;
    }
    return layout;
}
