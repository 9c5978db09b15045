/* The tree of callees from the outermost functions, or of callers from the sampled ones. */
#ifndef VIEWS_CALLS_CALLGRAPH_H
#define VIEWS_CALLS_CALLGRAPH_H

#include "views/calls/branches.h"
#include "views/calls/task_frames.h"

struct event_tree {
    struct profio_tree tree;
    struct branches branches;
    struct branch_list nodes; /* empty in a call graph for a writer */
};

struct profio_callgraph {
    const struct profio_profile *profile;
    bool of_callers, collapses, is_on_demand;
    struct keys keys;
    struct task_frames tasks;
    struct ranking ranking;
    double threshold;          /* a share of the event */
    size_t depth;              /* 0 for no limit */
    bool *focused, *ignored;   /* by function id; or NULL */
    struct event_tree *events; /* by event */
    struct warnings warnings;
};

/* Like profio_callgraph_create, but it makes no nodes. A writer gets them one at a time below. */
enum profio_status callgraph_create_for_walks(const struct profio_profile *profile,
                                              const struct profio_callgraph_options *options,
                                              struct profio_callgraph **callgraph,
                                              struct profio_error *error);

/* It also completes the event's `tree`. End the walk with branch_walk_end. */
const struct profio_tree *callgraph_start_walk(const struct profio_callgraph *callgraph,
                                               size_t event, struct branch_walk *walk);

/* The next node, with no link but `parent`; or NULL. */
const struct profio_node *callgraph_next_node(const struct profio_callgraph *callgraph,
                                              struct branch_walk *walk);

#endif
