/* The tree of callees from the outermost functions, or of callers from the sampled ones. */
#ifndef VIEWS_CALLS_CALLGRAPH_H
#define VIEWS_CALLS_CALLGRAPH_H

#include <profio/calls.h>

#include "views/calls/task_frames.h"

struct event_tree {
    struct profio_tree tree;
    VECTOR(struct profio_node) nodes;
};

struct profio_callgraph {
    const struct profio_profile *profile;
    bool of_callers;
    struct keys keys;
    struct task_frames tasks;
    double threshold;          /* a share of the event */
    size_t depth;              /* SIZE_MAX for no limit */
    bool *focused, *ignored;   /* by function id; or NULL */
    struct event_tree *events; /* by event */
    struct warnings warnings;
};

#endif
