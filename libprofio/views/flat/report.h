/* The flat profiles of all selected events, and the ratios between them row by row. */
#ifndef VIEWS_FLAT_REPORT_H
#define VIEWS_FLAT_REPORT_H

#include "views/core/ratios.h"
#include "views/flat/flat.h"

struct event_report {
    const struct profio_event_totals *totals;
    struct profio_flat *flat;
    struct profio_flat *waiters; /* of waits by function; or NULL */
};

/* Self weights. The table's key tells the rows apart. */
struct ratio_row {
    const struct profio_row *row; /* in the first event that has it */
    double leading_weight;        /* of cycles, or else of the first measure that there is */
    struct fraction fractions[];  /* one for each of the report's ratios */
};

struct report {
    const struct profio_profile *profile;
    struct keys keys;
    VECTOR(struct event_report) events;

    VECTOR(size_t) ratios;              /* those that the events allow */
    struct fraction whole[RATIO_COUNT]; /* in the same order */
    struct table ratio_rows;            /* by falling leading weight */
};

/* Free the report either way. */
enum profio_status report_init(struct report *report, const struct profio_profile *profile,
                               const struct keys *keys, struct profio_error *error);

void report_free(struct report *report);

#endif
