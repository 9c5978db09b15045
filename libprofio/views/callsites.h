/* Where each function is called from. */
#ifndef VIEWS_CALLSITES_H
#define VIEWS_CALLSITES_H

#include <profio/calls.h>

#include "views/cost.h"

enum site_kind {
    SITE_CALL,
    SITE_TRAP,    /* user code entered the kernel here, by a system call, fault or interrupt */
    SITE_INLINED, /* it has a line, and no address */
    SITE_SAMPLE   /* of an event with no callers: a sampled address in the callee itself */
};

struct call_site {
    enum site_kind kind;
    const struct routine *callee;
    const struct routine *caller;    /* or NULL */
    const struct location *location; /* NULL if the address is not known */
    struct source_line line;
    struct cost cost; /* only the total */
};

struct callee {
    const struct routine *routine;
    struct cost cost;
    struct cost uncalled; /* its total is the chains that name no caller for it */
    VECTOR(void *) sites; /* of struct call_site, the heaviest first */
};

struct event_sites {
    const struct profio_event_totals *totals;
    bool has_callers;
    VECTOR(void *) callees; /* of struct callee, the hottest first */
    struct table callee_table, site_table;
};

/* Set the first two fields and zero the rest. */
struct callsites {
    const struct profio_profile *profile;
    struct warnings *warnings;
    bool *named;                       /* by routine; NULL if all are wanted */
    VECTOR(struct event_sites) events; /* the selected ones */
};

/* Free the result either way. */
enum profio_status callsites_compute(struct callsites *callsites,
                                     const struct profio_callsites_options *given,
                                     struct profio_error *error);

/* The function in which the site's address lies; or NULL. */
static inline const struct function *site_function(const struct call_site *site)
{
    return site->location ? site->location->function : NULL;
}

void callsites_free(struct callsites *callsites);

#endif
