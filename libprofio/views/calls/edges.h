/* The graph of calls over all events: an edge for each place where one function calls another, and
 * one for each place where samples fell.
 *
 * A function's inclusive cost is the sum of the edges to it. So a root calls each outermost
 * function, and a chain charges only the outermost of its calls to one function. */
#ifndef VIEWS_CALLS_EDGES_H
#define VIEWS_CALLS_EDGES_H

#include "views/core/cost.h"
#include "views/core/ranking.h"

/* An edge has one for each event that it has any cost in. */
struct edge_cost {
    size_t event;
    struct profio_amount amount;
    const struct edge_cost *next; /* or NULL */
};

struct edge {
    uint32_t caller; /* a rank, or NO_ID for the root */
    uint32_t callee; /* a rank, or NO_ID for the samples in the caller itself */
    uint64_t address;
    uint32_t line;           /* in the caller's own file, or 0 */
    uint64_t samples, calls; /* that passed along it; `calls` are exact, from a trace */
    struct edge_cost cost;
};

struct edges {
    struct ranking ranking;
    struct table table;
    VECTOR(void *) sorted; /* of struct edge: by caller, callee and address, with NO_ID first */
};

/* False when memory runs out. Free the edges either way. */
bool edges_init(struct edges *edges, const struct profio_profile *profile);

void edges_free(struct edges *edges);

#endif
