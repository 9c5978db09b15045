/* Adds up a trace's samples for each chain of open calls, so that a chain is resolved once and not
 * for each of its stretches. */
#ifndef FORMATS_BPERF_CALL_TREE_H
#define FORMATS_BPERF_CALL_TREE_H

#include "formats/bperf/calls.h"
#include "formats/bperf/hooks.h"

enum {
    BPERF_LISTED_CALLEES = 4
};

struct bperf_sum {
    struct repeats repeats;
    uint64_t hook_weight;
};

/* One chain of one thread. A root stands for no open call. */
struct bperf_node {
    const struct bperf_node *caller; /* NULL for a root */
    uint64_t function, site;
    uint32_t thread;
    /* Its first callees are found here, by the low bits of their function and site. */
    uint32_t callee_count, callee_tags[BPERF_LISTED_CALLEES];
    struct bperf_node *callees[BPERF_LISTED_CALLEES];
    struct bperf_sum sums[]; /* the calls' first, and then each cost's */
};

/* Zeroed but for `sum_count`, it is empty. */
struct bperf_call_tree {
    size_t sum_count;
    struct table nodes;
    uint64_t generation; /* counts the times that it was emptied */
    size_t next_node, next_sum;
};

/* The nodes of a thread's open calls. Zeroed, it is empty. */
struct bperf_path {
    VECTOR(void *) nodes; /* from the root on; they may stop short of the innermost call */
    uint64_t generation;
};

/* Call before a call is opened, with the number that are open. */
static inline void bperf_path_shorten(struct bperf_path *path, size_t depth)
{
    path->nodes.count = MIN_OF(path->nodes.count, depth + 1);
}

/* Part of bperf_call_tree_node. */
struct bperf_node *bperf_call_tree_extend(struct bperf_call_tree *tree, struct bperf_path *path,
                                          const struct bperf_calls *calls, uint32_t thread);

/* Returns the node of the open calls, or NULL when memory runs out. */
static inline struct bperf_node *bperf_call_tree_node(struct bperf_call_tree *tree,
                                                      struct bperf_path *path,
                                                      const struct bperf_calls *calls,
                                                      uint32_t thread)
{
    return path->generation == tree->generation && path->nodes.count > calls->depth
               ? path->nodes.items[calls->depth]
               : bperf_call_tree_extend(tree, path, calls, thread);
}

static inline void bperf_sum_add(struct bperf_sum *sum, uint64_t weight, uint64_t hook_weight)
{
    sum->repeats.count++;
    sum->repeats.weight += MIN_OF(weight, ~sum->repeats.weight);
    sum->repeats.squared_weights += (double)weight * (double)weight;
    sum->hook_weight += hook_weight;
}

/* Whether it should be emptied, to bound its memory. */
bool bperf_call_tree_is_full(const struct bperf_call_tree *tree);

/* Gives the next node and index of a sum that has any samples. When there is none, it returns NULL
 * and empties the tree. Until then nothing may be added. */
const struct bperf_node *bperf_call_tree_take(struct bperf_call_tree *tree, size_t *sum);

#endif
