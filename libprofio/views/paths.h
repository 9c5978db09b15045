/* Stacks reduced to their functions, and the tree that those make. */
#ifndef VIEWS_PATHS_H
#define VIEWS_PATHS_H

#include "views/cost.h"
#include "views/location_map.h"
#include "views/ranking.h"

struct amount {
    uint64_t samples, weight;
};

/* Its key is its ids, from the root on. */
struct path {
    struct amount self[SIDES];
};

struct node {
    uint32_t id, depth, parent; /* the roots have the depth 0, and NO_PARENT */
    const struct path *path;    /* that ends here, or NULL */
    struct amount total[SIDES];
};

#define NO_PARENT UINT32_MAX

/* Set the first two fields and zero the rest. */
struct paths {
    const struct ranking *ranking;
    bool joins_unresolved; /* neighbouring frames with no name in one image make one */
    struct table table;
    uint32_t id_mask; /* the bits that any id in the table has */
    struct amount whole[SIDES];
    struct location_map plain_ids[SIDES]; /* its id plus 1, once it is known to be one frame */
    VECTOR(uint32_t) chain;
    VECTOR(void *) sorted;     /* of struct path, by their ids */
    VECTOR(struct node) nodes; /* each ahead of its children */
};

/* All of these return false when memory runs out. */

/* Adds the stacks of an event whole, with the outermost caller as the root. */
bool paths_add_event(struct paths *paths, const struct profio_profile *profile,
                     const struct profile_event *event, enum side side);

/* The same in two steps, between which the caller may edit `chain`. The first fills it innermost
 * first, with one id at least; the second takes it from the root on. */
bool paths_trace(struct paths *paths, const struct profio_profile *profile,
                 const struct stack *stack, enum side side);
bool paths_count(struct paths *paths, struct amount amount, enum side side);

void paths_reverse_chain(struct paths *paths);

/* Call one of these after the last stack. They fill `sorted`; `nodes` too, with siblings by id; and
 * `nodes` with the heaviest sibling first. */
bool paths_sort(struct paths *paths);
bool paths_grow_tree(struct paths *paths);
bool paths_grow_heavy_tree(struct paths *paths);

static inline const uint32_t *path_ids(const struct path *path)
{
    return table_key(path);
}

static inline size_t path_length(const struct path *path)
{
    return table_key_size(path) / sizeof(uint32_t);
}

enum {
    PATHS_AHEAD = 8
};

/* Asks for the memory of a path that will be needed about PATHS_AHEAD paths from now. */
static inline void path_fetch(const struct path *path)
{
    fetch_near(path, 0);
    fetch_near(path, -CACHE_LINE);
}

/* How many leading ids they have in common. `a` may be NULL. */
size_t path_overlap(const struct path *a, const struct path *b);

static inline struct amount node_self(const struct node *node, enum side side)
{
    return node->path ? node->path->self[side] : (struct amount){0};
}

static inline struct amount stack_amount(const struct stack *stack)
{
    return (struct amount){stack->samples, stack->weight};
}

static inline void amount_add(struct amount *sum, struct amount part)
{
    sum->samples += part.samples;
    sum->weight += part.weight;
}

void paths_free(struct paths *paths);

#endif
