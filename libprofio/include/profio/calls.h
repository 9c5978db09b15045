/* Who calls whom: call-site histograms and call trees, as data or written out.
 *
 * Each view covers all events of a finished profile, which must outlive it. An `event` is an index
 * into that profile. A function that takes an index returns NULL past the last. */
#ifndef PROFIO_CALLS_H
#define PROFIO_CALLS_H

#include <profio/writer.h>

struct profio_callsites;

/* Also lists the calls that each function makes. */
#define PROFIO_WITH_CALLEES 1u

struct profio_callsites_options {
    size_t size;
    const char *const *functions;       /* names of callees, mangled or not; none: all */
    const struct profio_function *only; /* in place of names: this function of the profile */
    size_t flags;
};

struct profio_callee {
    const struct profio_function *function;
    struct profio_cost cost;
    struct profio_amount without_caller; /* the samples whose chain ends at it */
};

enum profio_site_kind {
    PROFIO_SITE_CALL,
    PROFIO_SITE_TRAP, /* user code entered the kernel here, by a system call, fault or interrupt */
    PROFIO_SITE_INLINED, /* it has a line, and no address */
    PROFIO_SITE_SAMPLE   /* of an event with no callers: a sampled address in the callee itself */
};

struct profio_site {
    const struct profio_function *callee;
    const struct profio_function *caller; /* or NULL */
    enum profio_site_kind kind;
    bool has_address, has_offset;
    uint64_t address;             /* the return address, as the image's symbols number it */
    uint64_t offset;              /* from the start of the function that it lies in */
    const char *file;             /* or NULL */
    int64_t line;                 /* or PROFIO_UNKNOWN */
    const char *inlined_function; /* the innermost that the address belongs to, or NULL */
    struct profio_amount amount;  /* in the callee and in all that it called */
};

/* A trace has the addresses of its sites only in a profile with PROFIO_KEEP_CALL_SITES. Fails with
 * PROFIO_ERROR_ABSENT if a name matches no function that was sampled. */
PROFIO_API enum profio_status
profio_callsites_create(const struct profio_profile *profile,
                        const struct profio_callsites_options *options,
                        struct profio_callsites **callsites, struct profio_error *error);

/* The hottest callee first, and its heaviest site first. */
PROFIO_API const struct profio_callee *
profio_callsites_callee(const struct profio_callsites *callsites, size_t event, size_t index);
PROFIO_API const struct profio_site *profio_callee_site(const struct profio_callee *callee,
                                                        size_t index);

/* With PROFIO_WITH_CALLEES: the sites that lie in the function, the heaviest first. */
PROFIO_API const struct profio_site *profio_callee_call(const struct profio_callee *callee,
                                                        size_t index);

PROFIO_API const struct profio_warning *
profio_callsites_warning(const struct profio_callsites *callsites, size_t index);

PROFIO_API void profio_callsites_free(struct profio_callsites *callsites);

/* Makes the view, and writes it. */
PROFIO_API enum profio_status profio_write_callsites(struct profio_writer *writer,
                                                     const struct profio_profile *profile,
                                                     const struct profio_callsites_options *options,
                                                     struct profio_error *error);

struct profio_callgraph;

/* The roots are the sampled functions and their children the callers, instead of the reverse. */
#define PROFIO_CALLERS 1u

/* A call of a function that is already in the chain continues at its first frame. */
#define PROFIO_COLLAPSE_RECURSION 2u

/* The tree starts with only its roots, and profio_callgraph_open adds to it. */
#define PROFIO_ON_DEMAND 4u

/* A pattern is a whole name, or an extended regular expression for a part of one. */
struct profio_callgraph_options {
    size_t size;
    size_t flags;
    size_t depth;              /* how many levels are shown; 0: all */
    const char *threshold;     /* in decimal percent of the event: lighter branches are hidden */
    const char *const *focus;  /* keeps the chains with a match, which becomes their root */
    const char *const *ignore; /* leaves out the chains with a match */
    /* A comma list of "process", "thread", "cpu" and "tags", each of which gives the tree a level
     * ahead of the functions; or NULL. The profile must then not have PROFIO_MERGE_TASKS. */
    const char *keys;
};

#define PROFIO_NO_NODE 0xffffffffu

/* total = self + hidden + the totals of its children. */
struct profio_node {
    const struct profio_function *function;
    uint32_t depth;                             /* 0 for a root */
    uint32_t parent, first_child, next_sibling; /* indexes of nodes, or PROFIO_NO_NODE */
    struct profio_amount total;
    struct profio_amount self; /* the chains that end here */
    struct profio_amount
        hidden; /* in children below the threshold, past the depth or not yet made */
};

/* The samples of an event that are in no node. */
struct profio_tree {
    struct profio_amount hidden;   /* in roots below the threshold */
    struct profio_amount left_out; /* by the patterns */
};

PROFIO_API enum profio_status
profio_callgraph_create(const struct profio_profile *profile,
                        const struct profio_callgraph_options *options,
                        struct profio_callgraph **callgraph, struct profio_error *error);

PROFIO_API const struct profio_tree *profio_callgraph_tree(const struct profio_callgraph *callgraph,
                                                           size_t event);

/* Each node comes ahead of its children, and the heaviest sibling first. */
PROFIO_API const struct profio_node *profio_tree_node(const struct profio_tree *tree, size_t index);

/* With PROFIO_ON_DEMAND, adds the children of a node behind all other nodes, unless it has them.
 * Indexes stay valid, and pointers to nodes do not. */
PROFIO_API enum profio_status profio_callgraph_open(struct profio_callgraph *callgraph,
                                                    size_t event, size_t index,
                                                    struct profio_error *error);

PROFIO_API const struct profio_warning *
profio_callgraph_warning(const struct profio_callgraph *callgraph, size_t index);

PROFIO_API void profio_callgraph_free(struct profio_callgraph *callgraph);

/* Writes each node as it is made, so that memory does not grow with their number. */
PROFIO_API enum profio_status profio_write_callgraph(struct profio_writer *writer,
                                                     const struct profio_profile *profile,
                                                     const struct profio_callgraph_options *options,
                                                     struct profio_error *error);

#endif
