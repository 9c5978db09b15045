/* A treap, ordered by start address, with path copying. */
#include "fold/space.h"

#include "base/bounds.h"
#include "base/hash.h"

struct space_node {
    struct mapping mapping;
    struct space_node *left, *right;
    uint32_t owner, priority;
};

struct edit {
    struct space_pool *pool;
    uint32_t owner;
};

/* False if the stamps have run out, which only happens long after memory would have. */
static bool new_stamp(struct space_pool *pool, uint32_t *stamp)
{
    *stamp = ++pool->last_stamp;
    return *stamp <= UINT32_MAX >> 3; /* locations.c needs three bits */
}

static struct space_node *new_node(const struct edit *edit, struct space_node model)
{
    struct space_pool *pool = edit->pool;
    struct space_node *node = pool->spare ? pool->spare : arena_alloc(&pool->arena, sizeof *node);
    if (!node)
        return NULL;
    pool->spare = node->right;
    *node = model;
    node->owner = edit->owner;
    return node;
}

static struct space_node *new_leaf(const struct edit *edit, struct mapping mapping)
{
    struct space_node *node = new_node(edit, (struct space_node){.mapping = mapping});
    if (node)
        node->priority = (uint32_t)hash_mix(hash_seed(node) + edit->pool->last_stamp, HASH_FACTOR);
    return node;
}

/* Keeps the space's own nodes of a dropped tree for later, and returns their number. */
static uint32_t recycle(const struct edit *edit, struct space_node *node)
{
    uint32_t count = 0;
    for (struct space_node *next; node && node->owner == edit->owner; node = next) {
        if (node->left && node->left->owner == edit->owner) {
            next = node->left;
            node->left = next->right;
            next->right = node;
        } else {
            next = node->right;
            node->right = edit->pool->spare;
            edit->pool->spare = node;
            count++;
        }
    }
    return count;
}

/* NULL when memory runs out. */
static struct space_node *changeable(const struct edit *edit, struct space_node *node)
{
    return node->owner == edit->owner ? node : new_node(edit, *node);
}

/* `low` gets the mappings that start below `address`. */
static bool split(const struct edit *edit, struct space_node *node, uint64_t address,
                  struct space_node **low, struct space_node **high)
{
    while (node) {
        if (!(node = changeable(edit, node)))
            return false;
        if (node->mapping.start < address) {
            *low = node;
            low = &node->right;
            node = node->right;
        } else {
            *high = node;
            high = &node->left;
            node = node->left;
        }
    }
    *low = *high = NULL;
    return true;
}

/* Appends the tree `high` to the one at `place`. */
static bool append(const struct edit *edit, struct space_node **place, struct space_node *high)
{
    struct space_node *low = *place;
    while (low && high) {
        bool low_on_top = low->priority > high->priority;
        struct space_node *top = *place = changeable(edit, low_on_top ? low : high);
        if (!top)
            return false;
        place = low_on_top ? &top->right : &top->left;
        *(low_on_top ? &low : &high) = *place;
    }
    *place = low ? low : high;
    return true;
}

const struct mapping *space_find(const struct space *space, uint64_t address)
{
    const struct space_node *node = space->root;
    while (node && (address < node->mapping.start || address >= node->mapping.end))
        node = address < node->mapping.start ? node->left : node->right;
    return node ? &node->mapping : NULL;
}

uint64_t space_next_start(const struct space *space, uint64_t address)
{
    uint64_t next = UINT64_MAX;
    for (const struct space_node *node = space->root; node;) {
        if (node->mapping.start > address)
            next = node->mapping.start;
        node = node->mapping.start > address ? node->left : node->right;
    }
    return next;
}

const struct mapping *space_previous(const struct space *space, uint64_t address)
{
    const struct mapping *previous = NULL;
    for (const struct space_node *node = space->root; node;) {
        if (node->mapping.start <= address)
            previous = &node->mapping;
        node = node->mapping.start > address ? node->left : node->right;
    }
    return previous;
}

/* Empties the range, and fills it with `mapping` unless that is NULL. */
static bool replace(struct space_pool *pool, struct space *space, uint64_t start, uint64_t end,
                    const struct mapping *mapping)
{
    if (start >= end)
        return true;
    if (space->owner == 0 && !new_stamp(pool, &space->owner))
        return false;
    struct edit edit = {pool, space->owner};

    const struct mapping *last = space_find(space, end - 1);
    struct space_node *tail = NULL, *added = NULL, *dropped, *high;
    if (last && last->end > end && !last->guessed) {
        if (!(tail = new_leaf(&edit, *last)))
            return false;
        tail->mapping.start = end;
    }
    if (!split(&edit, space->root, start, &space->root, &high) ||
        !split(&edit, high, end, &dropped, &high))
        return false;
    /* The split has copied the nodes on the right edge of the remaining tree, so they can be
     * changed in place. */
    struct space_node *head = space->root;
    while (head && head->right)
        head = head->right;
    if (head && head->mapping.end > start)
        head->mapping.end = start;

    space->count += (uint32_t)((tail != NULL) + (mapping != NULL)) - recycle(&edit, dropped);
    pool->is_crowded |= space->count > MAX_MAPPINGS;
    return (!mapping || (added = new_leaf(&edit, *mapping))) &&
           append(&edit, &space->root, added) && append(&edit, &tail, high) &&
           append(&edit, &space->root, tail) && new_stamp(pool, &space->version);
}

bool space_map(struct space_pool *pool, struct space *space, struct mapping mapping)
{
    return replace(pool, space, mapping.start, mapping.end, &mapping);
}

bool space_unmap(struct space_pool *pool, struct space *space, uint64_t start, uint64_t end)
{
    return replace(pool, space, start, end, NULL);
}

void space_fork(struct space *parent, struct space *child)
{
    parent->owner = 0;
    *child = *parent;
}

bool space_set_apart(struct space_pool *pool, struct space *space)
{
    return new_stamp(pool, &space->version);
}
