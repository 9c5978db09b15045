/* The tree of callees from the outermost functions, or of callers from the sampled ones. */
#ifndef VIEWS_CALLGRAPH_H
#define VIEWS_CALLGRAPH_H

#include <profio/calls.h>

#include "views/paths.h"

/* total = self + hidden + the totals of its children. */
struct graph_row {
    const struct routine *routine;
    uint32_t depth, parent; /* the number of a row, or NO_PARENT */
    bool is_last;           /* of its siblings */
    struct amount total;
    struct amount self;   /* the chains that end here */
    struct amount hidden; /* in children below the threshold or past the depth */
};

struct event_graph {
    const struct profio_event_totals *totals;
    VECTOR(struct graph_row) rows; /* each ahead of its children, the heaviest first */
    struct amount hidden;          /* in roots below the threshold */
    struct amount left_out;        /* by the patterns */
};

/* Set the first two fields and zero the rest. */
struct callgraph {
    const struct profio_profile *profile;
    struct warnings *warnings;
    bool of_callers;
    double threshold;        /* a share of the event */
    size_t depth;            /* SIZE_MAX for no limit */
    bool *focused, *ignored; /* by routine; or NULL */
    struct ranking ranking;
    VECTOR(struct event_graph) events; /* the selected ones */
};

/* Free the result either way. */
enum profio_status callgraph_compute(struct callgraph *callgraph,
                                     const struct profio_callgraph_options *options,
                                     struct profio_error *error);

void callgraph_free(struct callgraph *callgraph);

#endif
