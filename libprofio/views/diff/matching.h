/* Tells which functions of several profiles are the same, though their builds differ. */
#ifndef VIEWS_DIFF_MATCHING_H
#define VIEWS_DIFF_MATCHING_H

#include "views/core/ranking.h"

/* The two builds of a diff. */
enum side {
    BEFORE,
    AFTER,
    SIDES
};

static inline const char *side_name(enum side side)
{
    return side == BEFORE ? "before" : "after";
}

struct build {
    const struct profio_profile *profile;
    const char *where;      /* for messages: "before", or "in build 7" */
    struct ranking ranking; /* in every build, its functions are the same starts of struct match */
};

struct match {
    /* The latest build's that has one, named without clone suffixes. Its id is its rank. */
    struct function_entry entry;
    const char *first_image; /* in the first build; or NULL */
    /* By build: whether its image lacks names there that other builds have. It may be NULL. */
    const bool *lacks_names;
};

/* What becomes of the functions that only some builds can name. */
enum uneven_names {
    JOIN_UNEVEN_NAMES, /* they count as unresolved in all builds */
    KEEP_UNEVEN_NAMES
};

struct matching {
    struct build *builds;
    size_t count; /* at least 2 */
    struct table matches;
};

/* Fills in the rankings of the builds, which must outlive the matching. Free it either way. */
enum profio_status matching_init(struct matching *matching, struct build *builds, size_t count,
                                 enum uneven_names uneven, struct warnings *warnings,
                                 struct profio_error *error);

static inline size_t matching_rank_count(const struct matching *matching)
{
    return table_count(&matching->matches);
}

static inline const struct match *match_at(const struct matching *matching, size_t rank)
{
    return matching->builds[0].ranking.functions.items[rank];
}

void matching_free(struct matching *matching);

#endif
