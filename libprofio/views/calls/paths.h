/* Stacks reduced to the ranks of their functions, and the tree that those make. */
#ifndef VIEWS_CALLS_PATHS_H
#define VIEWS_CALLS_PATHS_H

#include <profio/calls.h>

#include "views/calls/task_frames.h"
#include "views/core/cost.h"
#include "views/core/location_map.h"
#include "views/core/ranking.h"

/* Its key is its ranks, from the root on. */
struct path {
    struct profio_amount self;
};

struct node {
    uint32_t rank, depth, parent; /* the roots have the depth 0, and PROFIO_NO_NODE */
    const struct path *path;      /* that ends here, or NULL */
    struct profio_amount total;
};

/* How to treat consecutive frames that are in one image and have no name. */
enum unresolved_frames {
    KEEP_UNRESOLVED,
    JOIN_UNRESOLVED
};

struct paths {
    const struct profio_profile *profile;
    const struct ranking *ranking;
    const struct task_frames *tasks; /* with which the stacks of an event start; or NULL */
    bool joins_unresolved;
    struct table table;
    uint32_t rank_mask; /* the bits that any rank in the table has */
    struct profio_amount whole;
    struct location_map
        single_ranks; /* a location's rank plus 1, once it is known to be one frame */
    VECTOR(uint32_t) chain;
    VECTOR(void *) sorted;     /* of struct path, by their ranks */
    VECTOR(struct node) nodes; /* each ahead of its children */
};

static inline struct paths paths_start(const struct profio_profile *profile,
                                       const struct ranking *ranking,
                                       enum unresolved_frames unresolved)
{
    return (struct paths){
        .profile = profile, .ranking = ranking, .joins_unresolved = unresolved == JOIN_UNRESOLVED};
}

/* All of these return false or NULL when memory runs out. */

/* Adds the stacks of an event whole, with the outermost caller as the root. */
bool paths_add_event(struct paths *paths, const struct profile_event *event);

/* Fills `chain` with a stack's ranks, innermost first. There is at least one. */
bool paths_trace(struct paths *paths, const struct stack *stack);

/* Appends the frames of a stack's task to `chain`, the outermost last. */
bool paths_append_task(struct paths *paths, const struct stack *stack);

/* Adds one path, given from the root on. */
struct path *paths_add(struct paths *paths, const uint32_t *ranks, size_t length,
                       struct profio_amount amount);

void paths_reverse_chain(struct paths *paths);

/* Call one of these after the last stack. The first fills `sorted`. The second also fills `nodes`.
 */
bool paths_sort(struct paths *paths);
bool paths_make_tree(struct paths *paths);

static inline const uint32_t *path_ranks(const struct path *path)
{
    return table_key(path);
}

static inline size_t path_length(const struct path *path)
{
    return table_key_size(path) / sizeof(uint32_t);
}

static inline const struct path *paths_at(const struct paths *paths, size_t index)
{
    return paths->sorted.items[index];
}

enum {
    PATHS_AHEAD = 8
};

/* Prefetches a path that will be needed about PATHS_AHEAD paths from now. */
static inline void path_fetch(const struct path *path)
{
    fetch_near(path, 0);
    fetch_near(path, -CACHE_LINE);
}

/* How many leading ranks they have in common. `a` may be NULL. */
size_t path_overlap(const struct path *a, const struct path *b);

static inline struct profio_amount node_self(const struct node *node)
{
    return node->path ? node->path->self : (struct profio_amount){0};
}

void paths_free(struct paths *paths);

#endif
