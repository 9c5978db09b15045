/* A call tree that is kept as its chains. A node is a range of those, and gets its children when
 * they are asked for. So memory follows the chains, however many nodes they make. */
#ifndef VIEWS_CALLS_BRANCHES_H
#define VIEWS_CALLS_BRANCHES_H

#include <profio/calls.h>

#include "base/arena.h"
#include "base/vector.h"

struct chain {
    uint64_t key; /* to sort by */
    const uint32_t *ranks;
    size_t length;
    struct profio_amount amount;
};

/* Zeroed, it is empty and hides nothing. */
struct branches {
    VECTOR(struct chain) chains;
    struct arena arena;
    /* A node is hidden below this share of `event_weight`, or past so many levels if not 0. */
    double threshold;
    uint64_t event_weight;
    size_t levels;
};

/* `node` has no function, and of its links only `parent`. Until it is split, all but its `self` is
 * hidden. */
struct branch {
    struct profio_node node;
    uint32_t rank;
    uint32_t first, count; /* of its chains */
    bool is_last;          /* among its siblings */
};

struct branch_list {
    VECTOR(struct branch) list;
};

/* All of these return false when memory runs out. */

/* `ranks` start at the root, and there is at least one. */
bool branches_add(struct branches *branches, const uint32_t *ranks, size_t length,
                  struct profio_amount amount);

/* These append to `children`, the heaviest first. The second is for the branch with that index,
 * which must not lie in `children`. */
bool branches_list_roots(struct branches *branches, struct branch_list *children,
                         struct profio_amount *hidden);
bool branches_split(struct branches *branches, struct branch *parent, uint32_t index,
                    struct branch_list *children);

void branches_free(struct branches *branches);

/* Visits each node ahead of its children. */
struct branch_walk {
    struct branches *branches;
    struct profio_amount hidden; /* in roots */
    struct branch branch;        /* the present one, which is split */
    uint32_t index;              /* of that */
    bool has_failed;             /* for lack of memory */
    struct branch_list pending;
    VECTOR(struct branch) above; /* by depth: the present one and its ancestors */
};

void branch_walk_start(struct branch_walk *walk, struct branches *branches);

/* At the start of a walk: leaves out all but the heaviest roots, and returns what they had. */
struct profio_amount branch_walk_keep_roots(struct branch_walk *walk, size_t count);

/* False past the last node. */
bool branch_walk_next(struct branch_walk *walk);

/* NULL for a root. */
static inline const struct branch *branch_walk_parent(const struct branch_walk *walk)
{
    return walk->branch.node.depth ? &walk->above.items[walk->branch.node.depth - 1] : NULL;
}

/* False if memory ran out on the way. */
bool branch_walk_end(struct branch_walk *walk);

#endif
