/* Finds the frames that lie between a call and a function that it does not lead to: callers that a
 * walk along frame pointers skipped, and functions that left by a tail call. */
#ifndef FOLD_GAPS_H
#define FOLD_GAPS_H

#include "fold/frame_facts.h"

enum {
    LONGEST_ROUTE = 4 /* in functions */
};

struct gap {
    uint8_t count;
    bool is_repair;                     /* some of the frames are real ones */
    bool is_open;                       /* the first frame is the one for missing callers */
    uint32_t frames[LONGEST_ROUTE + 1]; /* innermost first */
};

/* A zeroed list is empty. */
struct gap_list {
    struct fact_list *facts;
    struct images *images;
    struct table gaps;
};

/* `caller` is a return address behind a direct call. With POINTER_UNTOUCHED one of the calls on the
 * way made no frame, and with POINTER_OWN_FRAME all were tail calls. It may add locations, and move
 * the facts. NULL when memory runs out.
 *
 * If `caller` is an interrupted instruction instead, its own function is the last frame, and a gap
 * that is open has no frames. */
const struct gap *gap_between(struct gap_list *list, uint32_t callee, uint32_t caller,
                              enum pointer_use use);

/* Whether the code proves that the call ahead of `caller` cannot have led to `callee`. Both must be
 * sound. */
bool gap_is_impassable(struct gap_list *list, uint32_t callee, uint32_t caller);

#endif
