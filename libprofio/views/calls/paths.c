#include "views/calls/paths.h"

enum {
    STACKS_AT_ONCE = 32
};

/* Whether frames of this rank that follow each other count as one. */
static bool is_joined(const struct paths *paths, uint32_t rank)
{
    return paths->joins_unresolved && function_is_rest(ranking_at(paths->ranking, rank));
}

/* `start` is where the present stack's ranks begin in the chain. */
static inline bool extend_chain(struct paths *paths, size_t start, uint32_t rank)
{
    return (paths->chain.count > start && paths->chain.items[paths->chain.count - 1] == rank &&
            is_joined(paths, rank)) ||
           vector_push(&paths->chain, rank);
}

/* Appends the ranks of the locations from `depth` on, as long as each is known to have just one and
 * there is room. That holds for nearly all. Returns the depth at which it stops. */
static inline size_t append_single_ranks(struct paths *paths, const struct stack *stack,
                                         size_t depth)
{
    const uint32_t *singles = (const void *)paths->single_ranks.array,
                   *locations = stack_key(stack)->locations;
    uint32_t *chain = paths->chain.items;
    size_t count = paths->chain.count,
           end = MIN_OF(stack_depth(stack), depth + paths->chain.capacity - count);
    for (uint32_t single; singles && depth < end && (single = singles[locations[depth]]) != 0;
         depth++)
        chain[count++] = single - 1;
    paths->chain.count = count;
    return depth;
}

static bool append_stack(struct paths *paths, const struct stack *stack)
{
    const struct profio_profile *profile = paths->profile;
    const uint32_t *locations = stack_key(stack)->locations, *ranks = paths->ranking->ranks;
    size_t depth = stack_depth(stack), start = paths->chain.count;
    bool ok = true;
    for (size_t i = 0; ok && (i = append_single_ranks(paths, stack, i)) < depth; i++) {
        uint32_t *single =
            location_map_at(&paths->single_ranks, profile, locations[i], sizeof *single);
        if (!single)
            return false;
        const struct frame *frame =
            location_frames(profile, profile_location(profile, locations[i]));
        if (frame->is_last && !is_joined(paths, ranks[frame->function]))
            *single = ranks[frame->function] + 1;
        for (; ok && frame; frame = frame_outer(frame))
            ok = extend_chain(paths, start, ranks[frame->function]);
    }
    return ok && (depth > 0 || extend_chain(paths, start, ranks[UNRESOLVED_FUNCTION]));
}

bool paths_trace(struct paths *paths, const struct stack *stack)
{
    paths->chain.count = 0;
    return append_stack(paths, stack);
}

bool paths_append_task(struct paths *paths, const struct stack *stack)
{
    const struct task_frames *tasks = paths->tasks;
    for (size_t level = tasks ? tasks->depth : 0; level-- > 0;)
        if (!vector_push(&paths->chain,
                         tasks->ranks[stack_key(stack)->context * tasks->depth + level]))
            return false;
    return true;
}

static void reverse(uint32_t *ranks, size_t count)
{
    for (size_t low = 0, high = count; low + 1 < high; low++, high--) {
        uint32_t rank = ranks[low];
        ranks[low] = ranks[high - 1];
        ranks[high - 1] = rank;
    }
}

void paths_reverse_chain(struct paths *paths)
{
    reverse(paths->chain.items, paths->chain.count);
}

static void charge(struct paths *paths, struct path *path, struct profio_amount amount)
{
    amount_add(&path->self, amount);
    amount_add(&paths->whole, amount);
}

static void note_ranks(struct paths *paths, const uint32_t *ranks, size_t count)
{
    for (size_t i = 0; i < count; i++)
        paths->rank_mask |= ranks[i];
}

struct path *paths_add(struct paths *paths, const uint32_t *ranks, size_t length,
                       struct profio_amount amount)
{
    note_ranks(paths, ranks, length);
    struct path *path = table_get(&paths->table, ranks, length * sizeof *ranks, sizeof *path, NULL);
    if (path)
        charge(paths, path, amount);
    return path;
}

/* Takes some stacks off the list at `next`. */
static bool add_stacks(struct paths *paths, const struct stack **next)
{
    struct table_request requests[STACKS_AT_ONCE];
    const struct stack *stack = *next;
    size_t count = 0, starts[STACKS_AT_ONCE + 1] = {0};
    for (paths->chain.count = 0; *next && count < STACKS_AT_ONCE; *next = stack_next(*next)) {
        if (!append_stack(paths, *next) || !paths_append_task(paths, *next))
            return false;
        starts[++count] = paths->chain.count;
    }
    for (size_t i = 0; i < count; i++) {
        reverse(paths->chain.items + starts[i], starts[i + 1] - starts[i]);
        requests[i].key = paths->chain.items + starts[i];
        requests[i].key_size = (starts[i + 1] - starts[i]) * sizeof(uint32_t);
    }
    note_ranks(paths, paths->chain.items, paths->chain.count);
    if (!table_get_many(&paths->table, requests, count, sizeof(struct path)))
        return false;
    for (size_t i = 0; i < count; i++, stack = stack->next)
        charge(paths, requests[i].value, stack_amount(stack));
    return true;
}

bool paths_add_event(struct paths *paths, const struct profile_event *event)
{
    for (const struct stack *stack = event->stacks; stack;)
        if (!add_stacks(paths, &stack))
            return false;
    return true;
}

size_t path_overlap(const struct path *a, const struct path *b)
{
    if (!a)
        return 0;
    const uint32_t *left = path_ranks(a), *right = path_ranks(b);
    size_t length = MIN_OF(path_length(a), path_length(b)), overlap = 0;
    while (overlap < length && left[overlap] == right[overlap])
        overlap++;
    return overlap;
}

/* In sorted order, a path branches off the one before it, which ends at the last node. */
static bool add_branch(struct paths *paths, const struct path *path, size_t overlap)
{
    uint32_t parent = overlap ? (uint32_t)paths->nodes.count - 1 : PROFIO_NO_NODE;
    while (overlap && paths->nodes.items[parent].depth >= overlap)
        parent = paths->nodes.items[parent].parent;
    for (size_t depth = overlap; depth < path_length(path); depth++) {
        struct node node = {
            .rank = path_ranks(path)[depth], .depth = (uint32_t)depth, .parent = parent};
        if (depth + 1 == path_length(path)) {
            node.path = path;
            node.total = path->self;
        }
        parent = (uint32_t)paths->nodes.count;
        if (parent == PROFIO_NO_NODE || !vector_push(&paths->nodes, node))
            return false;
    }
    return true;
}

bool paths_make_tree(struct paths *paths)
{
    bool ok = paths_sort(paths);
    for (size_t i = 0; ok && i < paths->sorted.count; i++) {
        const struct path *path = paths->sorted.items[i];
        ok = add_branch(paths, path, path_overlap(i ? paths->sorted.items[i - 1] : NULL, path));
    }
    for (size_t i = paths->nodes.count; i-- > 0;) {
        const struct node *node = &paths->nodes.items[i];
        if (node->parent != PROFIO_NO_NODE)
            amount_add(&paths->nodes.items[node->parent].total, node->total);
    }
    return ok;
}

void paths_free(struct paths *paths)
{
    table_free(&paths->table);
    location_map_free(&paths->single_ranks);
    free(paths->chain.items);
    free(paths->sorted.items);
    free(paths->nodes.items);
}
