/* One line of folded stacks: "outer;inner 42". */
#ifndef FORMATS_FOLDED_LINE_H
#define FORMATS_FOLDED_LINE_H

#include "base/lines.h"

enum folded_kind {
    FOLDED_STACK,
    FOLDED_BLANK,     /* or a comment */
    FOLDED_ODD_COUNT, /* it ends in a number that is not a whole one, or is too large */
    FOLDED_OTHER
};

struct folded_line {
    enum folded_kind kind;
    struct text_piece frames, count_text;
    uint64_t count;
    bool may_have_two_counts; /* as the lines of a differential flame graph have */
};

struct folded_line folded_line_parse(struct text_piece text);

struct folded_frame {
    struct text_piece name, image; /* the second may be empty */
    bool is_kernels;
};

/* Takes the innermost frame off the frames. False if there is none. */
bool folded_take_frame(struct text_piece *frames, struct folded_frame *frame);

#endif
