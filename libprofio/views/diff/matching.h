/* Tells which functions of two profiles are the same, though their builds differ. */
#ifndef VIEWS_DIFF_MATCHING_H
#define VIEWS_DIFF_MATCHING_H

#include "views/core/ranking.h"

enum side {
    BEFORE,
    AFTER,
    SIDES
};

static inline const char *side_name(enum side side)
{
    return side == BEFORE ? "before" : "after";
}

struct match {
    /* The later side's if it has one, named without clone suffixes. Its id is its rank. */
    struct function_entry entry;
    const char *before_image; /* or NULL */
};

struct matching {
    struct ranking rankings[SIDES]; /* their functions are the same starts of struct match */
    struct table matches;
};

/* Free the matching either way. */
enum profio_status matching_init(struct matching *matching,
                                 const struct profio_profile *const profiles[SIDES],
                                 struct warnings *warnings, struct profio_error *error);

static inline const struct match *match_at(const struct matching *matching, size_t rank)
{
    return matching->rankings[AFTER].functions.items[rank];
}

void matching_free(struct matching *matching);

#endif
