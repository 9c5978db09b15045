/* Tells which functions of two profiles are the same, though their builds differ. */
#ifndef VIEWS_MATCHING_H
#define VIEWS_MATCHING_H

#include "views/ranking.h"

struct match {
    struct routine routine;    /* the later side's if it has one, named without clone suffixes */
    const char *images[SIDES]; /* NULL where a side has no such image */
    uint32_t id;
};

/* Zeroed, it is empty. */
struct matching {
    struct ranking ranking; /* its routines are the starts of struct match */
    struct table matches, groups;
};

/* False when memory runs out. */
bool matching_make(struct matching *matching, const struct profio_profile *const profiles[SIDES],
                   struct warnings *warnings);

static inline const struct match *match_at(const struct matching *matching, size_t id)
{
    return matching->ranking.routines.items[id];
}

void matching_free(struct matching *matching);

#endif
