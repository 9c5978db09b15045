#include "views/paths.h"

#include <string.h>

enum {
    STACKS_AT_ONCE = 32
};

/* `start` is where the present stack's ids begin in the chain. */
static inline bool extend_chain(struct paths *paths, size_t start, uint32_t id)
{
    return (paths->joins_unresolved && paths->chain.count > start &&
            paths->chain.items[paths->chain.count - 1] == id &&
            !ranking_at(paths->ranking, id)->name) ||
           vector_push(&paths->chain, id);
}

static bool append_stack(struct paths *paths, const struct profio_profile *profile,
                         const struct stack *stack, enum side side)
{
    const uint32_t *numbers = stack_key(stack)->frames;
    size_t depth = stack_depth(stack), start = paths->chain.count;
    bool ok = true;
    for (size_t i = 0; ok && i < depth; i++) {
        uint32_t *plain_id =
            location_map_at(&paths->plain_ids[side], profile, numbers[i], sizeof *plain_id);
        if (!plain_id)
            return false;
        if (*plain_id) {
            ok = extend_chain(paths, start, *plain_id - 1);
            continue;
        }
        const struct frame *frame = stack_location(profile, stack, i)->frames;
        if (!frame->outer)
            *plain_id = ranking_id(paths->ranking, side, frame->routine) + 1;
        for (; ok && frame; frame = frame->outer)
            ok = extend_chain(paths, start, ranking_id(paths->ranking, side, frame->routine));
    }
    return ok && (depth > 0 || extend_chain(paths, start,
                                            ranking_id(paths->ranking, side,
                                                       routine_of_nothing(&profile->routines))));
}

bool paths_trace(struct paths *paths, const struct profio_profile *profile,
                 const struct stack *stack, enum side side)
{
    paths->chain.count = 0;
    return append_stack(paths, profile, stack, side);
}

static void reverse(uint32_t *ids, size_t count)
{
    for (size_t low = 0, high = count; low + 1 < high; low++, high--) {
        uint32_t id = ids[low];
        ids[low] = ids[high - 1];
        ids[high - 1] = id;
    }
}

void paths_reverse_chain(struct paths *paths)
{
    reverse(paths->chain.items, paths->chain.count);
}

static void charge(struct paths *paths, struct path *path, struct amount amount, enum side side)
{
    amount_add(&path->self[side], amount);
    amount_add(&paths->whole[side], amount);
}

static void note_ids(struct paths *paths)
{
    for (size_t i = 0; i < paths->chain.count; i++)
        paths->id_mask |= paths->chain.items[i];
}

bool paths_count(struct paths *paths, struct amount amount, enum side side)
{
    note_ids(paths);
    struct path *path = table_get(&paths->table, paths->chain.items,
                                  paths->chain.count * sizeof(uint32_t), sizeof *path, NULL);
    if (path)
        charge(paths, path, amount, side);
    return path != NULL;
}

/* Takes some stacks off the list at `next`. */
static bool add_stacks(struct paths *paths, const struct profio_profile *profile,
                       const struct stack **next, enum side side)
{
    struct table_request requests[STACKS_AT_ONCE];
    const struct stack *stack = *next;
    size_t count = 0, starts[STACKS_AT_ONCE + 1] = {0};
    for (paths->chain.count = 0; *next && count < STACKS_AT_ONCE; *next = stack_next(*next)) {
        if (!append_stack(paths, profile, *next, side))
            return false;
        starts[++count] = paths->chain.count;
    }
    for (size_t i = 0; i < count; i++) {
        reverse(paths->chain.items + starts[i], starts[i + 1] - starts[i]);
        requests[i].key = paths->chain.items + starts[i];
        requests[i].key_size = (starts[i + 1] - starts[i]) * sizeof(uint32_t);
    }
    note_ids(paths);
    if (!table_get_many(&paths->table, requests, count, sizeof(struct path)))
        return false;
    for (size_t i = 0; i < count; i++, stack = stack->next)
        charge(paths, requests[i].value, stack_amount(stack), side);
    return true;
}

bool paths_add_event(struct paths *paths, const struct profio_profile *profile,
                     const struct profile_event *event, enum side side)
{
    for (const struct stack *stack = event->stacks; stack;)
        if (!add_stacks(paths, profile, &stack, side))
            return false;
    return true;
}

size_t path_overlap(const struct path *a, const struct path *b)
{
    if (!a)
        return 0;
    const uint32_t *left = path_ids(a), *right = path_ids(b);
    size_t length = MIN_OF(path_length(a), path_length(b)), overlap = 0;
    while (overlap < length && left[overlap] == right[overlap])
        overlap++;
    return overlap;
}

/* In sorted order, a path branches off the one before it, which ends at the last node. */
static bool add_branch(struct paths *paths, const struct path *path, size_t overlap)
{
    uint32_t parent = overlap ? (uint32_t)paths->nodes.count - 1 : NO_PARENT;
    while (overlap && paths->nodes.items[parent].depth >= overlap)
        parent = paths->nodes.items[parent].parent;
    for (size_t depth = overlap; depth < path_length(path); depth++) {
        struct node node = {
            .id = path_ids(path)[depth], .depth = (uint32_t)depth, .parent = parent};
        if (depth + 1 == path_length(path)) {
            node.path = path;
            memcpy(node.total, path->self, sizeof node.total);
        }
        parent = (uint32_t)paths->nodes.count;
        if (parent == NO_PARENT || !vector_push(&paths->nodes, node))
            return false;
    }
    return true;
}

bool paths_grow_tree(struct paths *paths)
{
    bool ok = paths_sort(paths);
    for (size_t i = 0; ok && i < paths->sorted.count; i++) {
        const struct path *path = paths->sorted.items[i];
        ok = add_branch(paths, path, path_overlap(i ? paths->sorted.items[i - 1] : NULL, path));
    }
    for (size_t i = paths->nodes.count; i-- > 0;) {
        const struct node *node = &paths->nodes.items[i];
        for (enum side side = BEFORE; node->parent != NO_PARENT && side < SIDES; side++)
            amount_add(&paths->nodes.items[node->parent].total[side], node->total[side]);
    }
    return ok;
}

/* The roots come first, and each other node after its parent. */
static int compare_siblings(const void *left, const void *right)
{
    const struct node *a = *(void *const *)left, *b = *(void *const *)right;
    int order = COMPARE((uint32_t)(a->parent + 1), (uint32_t)(b->parent + 1));
    order = order ? order : COMPARE(b->total[BEFORE].weight, a->total[BEFORE].weight);
    return order ? order : COMPARE(a->id, b->id);
}

struct seat {
    uint32_t descendants, place;
};

static void move_nodes(const struct node *nodes, const struct node **order, size_t count,
                       struct seat *seats, struct node *moved)
{
    for (size_t i = count; i-- > 0;) {
        order[i] = &nodes[i];
        if (nodes[i].parent != NO_PARENT)
            seats[nodes[i].parent].descendants += seats[i].descendants + 1;
    }
    qsort(order, count, sizeof *order, compare_siblings);
    uint32_t next = 0;
    for (size_t i = 0; i < count; i++) {
        struct node node = *order[i];
        if (node.parent != NO_PARENT) {
            node.parent = seats[node.parent].place;
            next = i > 0 && order[i - 1]->parent == order[i]->parent ? next : node.parent + 1;
        }
        struct seat *seat = &seats[order[i] - nodes];
        seat->place = next;
        moved[next] = node;
        next += seat->descendants + 1;
    }
}

bool paths_grow_heavy_tree(struct paths *paths)
{
    if (!paths_grow_tree(paths))
        return false;
    size_t count = paths->nodes.count;
    const struct node **order = calloc(count + 1, sizeof *order);
    struct seat *seats = calloc(count + 1, sizeof *seats);
    struct node *moved = order && seats ? calloc(count + 1, sizeof *moved) : NULL;
    if (moved) {
        move_nodes(paths->nodes.items, order, count, seats, moved);
        free(paths->nodes.items);
        paths->nodes.items = moved;
        paths->nodes.capacity = count;
    }
    free(order);
    free(seats);
    return moved != NULL;
}

void paths_free(struct paths *paths)
{
    table_free(&paths->table);
    location_map_free(&paths->plain_ids[BEFORE]);
    location_map_free(&paths->plain_ids[AFTER]);
    free(paths->chain.items);
    free(paths->sorted.items);
    free(paths->nodes.items);
}
