/* What other views may know of a flat profile's rows. */
#ifndef VIEWS_FLAT_FLAT_H
#define VIEWS_FLAT_FLAT_H

#include "views/core/keys.h"
#include "views/core/ranking.h"

/* Adds the flags that such rows need, and drops PROFIO_EXPAND_INLINES if they do not show it. */
void flat_add_needs(const struct keys *keys, size_t *flags);

/* Fails unless the profile is finished and can be grouped so. It chooses the interval. */
enum profio_status flat_prepare(const struct profio_profile *profile, struct keys *keys,
                                struct profio_error *error);

struct flat_request {
    const struct profio_profile *profile;
    struct keys keys; /* prepared */
    /* The stacks of one event: all of them, or those of one capture. */
    const struct stack *first, *end;
    /* If not NULL, the functions of one rank make one row, and rows of equal cost are sorted by
     * rank. */
    const struct ranking *ranking;
    bool takes_waiters; /* each stack counts only for stack_waiter */
};

enum profio_status flat_make(const struct flat_request *request, struct profio_flat **result,
                             struct profio_error *error);

/* Bytes that are equal for one row in the flat profiles of different events. */
struct bytes flat_row_key(const struct profio_row *row);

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
