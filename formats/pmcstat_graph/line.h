/* One line of what `pmcstat -G` prints. */
#ifndef FORMATS_PMCSTAT_GRAPH_LINE_H
#define FORMATS_PMCSTAT_GRAPH_LINE_H

#include "base/lines.h"

enum graph_kind {
    GRAPH_BLANK,
    GRAPH_HEADING,    /* "@ EVENT [40 samples]" */
    GRAPH_NODE,       /* " 66.67%  [20]        load @ /bin/demo" */
    GRAPH_STATISTICS, /* of `pmcstat -v`, or a comment */
    GRAPH_OTHER
};

struct graph_line {
    enum graph_kind kind;
    struct text_piece name; /* of the event or the function; it may be empty */
    uint64_t count;
    /* The rest of a heading. */
    size_t cut_length; /* of the remains of a cut line that stand ahead of it */
    /* The rest of a node. */
    size_t indent;
    unsigned share;          /* of its parent, in hundredths of a percent */
    struct text_piece image; /* empty if it is that of the line before */
};

struct graph_line graph_line_parse(struct text_piece text);

/* Whether the node's printed share is that of its count in `whole`. */
bool graph_line_is_share_of(const struct graph_line *line, uint64_t whole);

#endif
