/* What the writers know of a trend. */
#ifndef VIEWS_TREND_TREND_H
#define VIEWS_TREND_TREND_H

#include <profio/trend.h>

#include "views/diff/builds.h"

struct event_trend {
    struct profio_trend_event event;
    const struct profio_trend_row *rows;
    size_t row_count;
};

struct profio_trend {
    size_t count;
    struct profio_build *list;
    struct builds builds; /* which also hold the warnings, and the arena of all results */
    VECTOR(struct event_trend) events;
};

/* Whether a result that shows only the `top` hottest functions has that row. It has all that
 * changed. */
static inline bool trend_shows_row(const struct event_trend *event, size_t index, size_t top)
{
    return index < top || event->rows[index].changes;
}

#endif
