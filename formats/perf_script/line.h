/* Tells the kinds of line in the text of `perf script` apart. */
#ifndef FORMATS_PERF_SCRIPT_LINE_H
#define FORMATS_PERF_SCRIPT_LINE_H

#include "formats/perf_script/heading.h"

enum script_kind {
    SCRIPT_BLANK,
    SCRIPT_SAMPLE,
    SCRIPT_FRAME, /* of a call chain; it may be damaged */
    SCRIPT_COMMENT,
    SCRIPT_RECORD,  /* of --show-task-events and the like */
    SCRIPT_MESSAGE, /* that perf wrote to its standard error */
    SCRIPT_UNUSED,  /* registers, instructions or source text of a sample */
    SCRIPT_OTHER
};

struct script_line {
    enum script_kind kind;
    struct text_piece text;
    struct text_piece source_line; /* the next line, if that belongs to this one's frame */
    struct script_heading heading; /* only of a sample */
};

/* What the start of a file shows. */
struct script_layout {
    unsigned fields; /* that each sample must have */
    bool lacks_events;
    bool has_no_headings; /* as with `-F ip,sym`, where blank lines part the chains */
    size_t samples;       /* that were seen */
    size_t clear_samples; /* those that no other format would have */
};

struct script_layout script_find_layout(struct text_piece text);

/* Whether the first line of the text is a frame of a call chain. */
bool script_starts_with_frame(struct text_piece text);

/* `following` is the text after the line. The caller is to skip a source line there. */
void script_line_parse(struct text_piece text, struct text_piece following,
                       const struct script_layout *layout, struct script_line *line);

#endif
