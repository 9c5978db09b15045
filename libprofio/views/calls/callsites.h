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
    const struct stack *last_stack, *last_without_caller;
    bool has_gap; /* some chain goes on behind its missing caller */
};

struct event_sites {
    bool has_callers;
    VECTOR(void *) callees; /* of struct callee_entry, the hottest first */
    struct table callee_table, site_table;
};

struct profio_callsites {
    const struct profio_profile *profile;
    bool *named;                /* by function id; NULL if all are wanted */
    struct event_sites *events; /* by event */
    struct warnings warnings;
};

#endif
