/* Follows the trees of one section. A tree starts at a sampled function, and a node's children are
 * its callers. Only the path from the root to the latest line is kept. */
#ifndef FORMATS_PMCSTAT_GRAPH_TREE_H
#define FORMATS_PMCSTAT_GRAPH_TREE_H

#include "base/vector.h"
#include "formats/pmcstat_graph/line.h"

enum node_kind {
    NODE_FRAME,
    NODE_CHAIN_END, /* profio's "[no-caller]" */
    NODE_LOST       /* its line is gone, so it has only the samples of its children */
};

struct tree_node {
    enum node_kind kind;
    uint64_t count;
    uint64_t left;      /* the samples that no child has taken */
    bool lacks_callers; /* some of its children may have been lost */
};

struct tree {
    struct tree_node section; /* the parent of the roots */
    VECTOR(struct tree_node) nodes;
    VECTOR(uint64_t) locations; /* one for each node */
};

enum tree_place {
    PLACE_CHILD,      /* of the open node one level up */
    PLACE_GRANDCHILD, /* of the one two levels up, with a lost line between */
    PLACE_UNCERTAIN,  /* it may be either */
    PLACE_NONE        /* its count fits nowhere */
};

/* Decides by its count and share where a line belongs. `follows_damage` says that the line before
 * could not be read. */
enum tree_place tree_find_place(const struct tree *tree, const struct graph_line *line,
                                size_t depth, bool follows_damage);

/* Adds a child to the last node. `count` is ignored for NODE_LOST. False when memory runs out. */
MUST_CHECK bool tree_open_node(struct tree *tree, enum node_kind kind, uint64_t count,
                               uint64_t location);

/* Notes that the open nodes may have lost children. */
void tree_mark_damage(struct tree *tree);

/* The samples whose chains end at a node. */
struct tree_chain {
    const uint64_t *locations; /* innermost first; they last until the tree changes */
    size_t depth;
    uint64_t count;
};

/* Removes the last node. `gap` is the location of "[missing callers]". False when memory runs out.
 */
MUST_CHECK bool tree_close_node(struct tree *tree, uint64_t gap, struct tree_chain *chain);

void tree_free(struct tree *tree);

#endif
