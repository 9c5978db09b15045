/* What other views may know of a flat profile's rows. */
#ifndef VIEWS_FLAT_FLAT_H
#define VIEWS_FLAT_FLAT_H

#include <profio/flat.h>

#include "views/core/ranking.h"

/* Fails unless the profile is finished and can be grouped so. */
enum profio_status flat_check(const struct profio_profile *profile, enum profio_by by,
                              struct profio_error *error);

/* Makes the flat profile of one event's stacks from `first` up to `end`. With a ranking, which may
 * be NULL, the functions of one rank make one row, and rows of equal cost are sorted by rank. NULL
 * when memory runs out. */
struct profio_flat *flat_of_stacks(const struct profio_profile *profile, enum profio_by by,
                                   const struct ranking *ranking, const struct stack *first,
                                   const struct stack *end);

/* Bytes that are equal for one row in the flat profiles of different events. */
struct bytes flat_row_key(const struct profio_row *row);

/* By function, what the row stands for. */
const struct profio_function *flat_row_function(const struct profio_row *row);

/* Whether more was subtracted for the hooks than is left, so that a small error in their measured
 * cost makes a large one in the row. */
static inline bool hooks_dominate(uint64_t hook_weight, uint64_t weight)
{
    return hook_weight > weight;
}

static inline bool event_has_measured_hooks(const struct profio_event *event)
{
    return event->hooks == PROFIO_HOOKS_MEASURED || event->hooks == PROFIO_HOOKS_MIXED;
}

/* The sum of the squares of the self weights. */
double flat_row_squares(const struct profio_row *row);

#endif
