/* Numbers the routines of a profile, or of the two sides of a diff, in the order of their labels.
 */
#ifndef VIEWS_RANKING_H
#define VIEWS_RANKING_H

#include "profile/profile.h"

enum side {
    BEFORE, /* also the only side of a plain profile */
    AFTER,
    SIDES
};

static inline const char *side_name(enum side side)
{
    return side == BEFORE ? "before" : "after";
}

/* Which routines count as one. */
enum likeness {
    LIKE_ITSELF,
    LIKE_LABEL_AND_IMAGE,
    LIKE_LABEL
};

/* Zeroed, it is empty. */
struct ranking {
    uint32_t *ids[SIDES];          /* by the number of a routine in that side's profile */
    VECTOR(const void *) routines; /* by id: a struct routine that stands for all that have it */
};

/* False when memory runs out. */
bool ranking_make(struct ranking *ranking, const struct profio_profile *profile,
                  enum likeness likeness);

static inline const struct routine *ranking_at(const struct ranking *ranking, size_t id)
{
    return ranking->routines.items[id];
}

/* `routine` is one of that side's profile. */
static inline uint32_t ranking_id(const struct ranking *ranking, enum side side,
                                  const struct routine *routine)
{
    return ranking->ids[side][table_index(routine)];
}

void ranking_free(struct ranking *ranking);

#endif
