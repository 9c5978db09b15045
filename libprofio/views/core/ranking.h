/* Numbers functions in the order of their labels, so that sorting by number sorts by name. */
#ifndef VIEWS_CORE_RANKING_H
#define VIEWS_CORE_RANKING_H

#include "model/profile.h"

/* Which functions get one rank. */
enum rank_by {
    RANK_EACH,
    RANK_BY_LABEL_AND_IMAGE, /* as image_lasting_name gives that */
    RANK_BY_LABEL
};

/* Zeroed, it is empty. */
struct ranking {
    uint32_t *ranks;                /* by the id of a function in the profile */
    VECTOR(const void *) functions; /* by rank: one struct profio_function for all that have it */
};

/* What stays the same when each build lies in another folder: the path of an image in one of the
 * system's own folders, and the base name of any other. `path` may be NULL. */
const char *image_lasting_name(const char *path);

/* False when memory runs out. Free the ranking either way. */
bool ranking_init(struct ranking *ranking, const struct profio_profile *profile, enum rank_by by);

static inline const struct profio_function *ranking_at(const struct ranking *ranking, size_t rank)
{
    return ranking->functions.items[rank];
}

void ranking_free(struct ranking *ranking);

#endif
