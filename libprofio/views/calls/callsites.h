/* Where each function is called from. */
#ifndef VIEWS_CALLS_CALLSITES_H
#define VIEWS_CALLS_CALLSITES_H

#include <profio/calls.h>

#include "views/core/cost.h"

struct site_entry {
    struct profio_site site;
    const struct stack *last_stack;
};

struct callee_entry {
    struct profio_callee callee;
    VECTOR(void *) sites; /* of struct site_entry, the heaviest first */
    VECTOR(void *) calls; /* the same, of the sites in it */
    const struct stack *last_stack, *last_without_caller;
    bool has_gap; /* some chain goes on behind its missing caller */
};

struct event_sites {
    bool has_callers;
    VECTOR(void *) callees; /* of struct callee_entry, the hottest first */
    struct table callee_table, site_table, call_table;
};

struct profio_callsites {
    const struct profio_profile *profile;
    bool *named; /* by function id; NULL if all are wanted */
    bool lists_calls;
    struct event_sites *events; /* by event */
    struct warnings warnings;
};

/* For a flat list of rows: a function's sites, and then those of its calls that are not among the
 * sites of a listed function. `*next` starts at 0. NULL past the last. */
const struct profio_site *callsites_next_row(const struct profio_callsites *callsites,
                                             const struct callee_entry *entry, size_t *next);

#endif
