#include "views/calls/branches.h"

#include "base/sort.h"
#include "views/core/cost.h"

#define ENDED UINT64_MAX /* the key of a chain that has no further rank */

enum {
    CHAINS_AHEAD = 8
};

bool branches_add(struct branches *branches, const uint32_t *ranks, size_t length,
                  struct profio_amount amount)
{
    uint32_t *copy = arena_take(&branches->arena, length * sizeof *ranks);
    return copy && branches->chains.count < UINT32_MAX &&
           vector_push(
               &branches->chains,
               (struct chain){0, memcpy(copy, ranks, length * sizeof *ranks), length, amount});
}

static void sort_chains(struct chain *chains, size_t count, size_t depth)
{
    bool is_sorted = true;
    for (size_t i = 0; i < count; i++) {
        fetch_near(chains[MIN_OF(i + CHAINS_AHEAD, count - 1)].ranks + depth, 0);
        chains[i].key = depth < chains[i].length ? chains[i].ranks[depth] : ENDED;
        is_sorted &= i == 0 || chains[i - 1].key <= chains[i].key;
    }
    if (!is_sorted)
        sort_by_number(chains, count, sizeof *chains, offsetof(struct chain, key),
                       compare_first_numbers);
}

static int compare_siblings(const void *left, const void *right)
{
    const struct branch *a = left, *b = right;
    int order = COMPARE(b->node.total.weight, a->node.total.weight);
    return order ? order : COMPARE(a->rank, b->rank);
}

/* `blank` has the depth and parent of the children, and the range of the parent's chains. */
static bool list_children(struct branches *branches, const struct branch *blank,
                          struct branch_list *children, struct profio_amount *hidden)
{
    struct chain *chains = branches->chains.items;
    size_t depth = blank->node.depth, start = children->list.count;
    uint32_t end = blank->first + blank->count;
    if (blank->count > 0)
        sort_chains(chains + blank->first, blank->count, depth);
    *hidden = (struct profio_amount){0};
    for (uint32_t i = blank->first; i < end && chains[i].key != ENDED;) {
        struct branch child = *blank;
        child.rank = (uint32_t)chains[i].key;
        for (child.first = i; i < end && chains[i].key == child.rank; i++) {
            amount_add(&child.node.total, chains[i].amount);
            amount_add(chains[i].length == depth + 1 ? &child.node.self : &child.node.hidden,
                       chains[i].amount);
        }
        child.count = i - child.first;
        if (share_of(child.node.total.weight, branches->event_weight) < branches->threshold)
            amount_add(hidden, child.node.total);
        else if (!vector_push(&children->list, child))
            return false;
    }
    size_t count = children->list.count - start;
    if (count > 1)
        qsort(children->list.items + start, count, sizeof(struct branch), compare_siblings);
    if (count > 0)
        children->list.items[start + count - 1].is_last = true;
    return true;
}

static struct branch blank_branch(uint32_t depth, uint32_t parent, uint32_t first, uint32_t count)
{
    return (struct branch){.node = {.depth = depth,
                                    .parent = parent,
                                    .first_child = PROFIO_NO_NODE,
                                    .next_sibling = PROFIO_NO_NODE},
                           .first = first,
                           .count = count};
}

bool branches_list_roots(struct branches *branches, struct branch_list *children,
                         struct profio_amount *hidden)
{
    struct branch blank = blank_branch(0, PROFIO_NO_NODE, 0, (uint32_t)branches->chains.count);
    return list_children(branches, &blank, children, hidden);
}

bool branches_split(struct branches *branches, struct branch *parent, uint32_t index,
                    struct branch_list *children)
{
    struct branch blank = blank_branch(parent->node.depth + 1, index, parent->first, parent->count);
    return blank.node.depth == branches->levels ||
           list_children(branches, &blank, children, &parent->node.hidden);
}

void branches_free(struct branches *branches)
{
    free(branches->chains.items);
    arena_free(&branches->arena);
}

/* The walk takes them off the end. */
static void reverse_pending(struct branch_walk *walk, size_t start)
{
    struct branch *items = walk->pending.list.items;
    for (size_t low = start, high = walk->pending.list.count; low + 1 < high; low++, high--) {
        struct branch branch = items[low];
        items[low] = items[high - 1];
        items[high - 1] = branch;
    }
}

void branch_walk_start(struct branch_walk *walk, struct branches *branches)
{
    *walk = (struct branch_walk){.branches = branches, .index = PROFIO_NO_NODE};
    walk->has_failed = !branches_list_roots(branches, &walk->pending, &walk->hidden);
    reverse_pending(walk, 0);
}

struct profio_amount branch_walk_keep_roots(struct branch_walk *walk, size_t count)
{
    struct profio_amount rest = {0};
    reverse_pending(walk, 0);
    while (walk->pending.list.count > count)
        amount_add(&rest, walk->pending.list.items[--walk->pending.list.count].node.total);
    reverse_pending(walk, 0);
    return rest;
}

bool branch_walk_next(struct branch_walk *walk)
{
    if (walk->has_failed || walk->pending.list.count == 0)
        return false;
    size_t start = --walk->pending.list.count;
    walk->branch = walk->pending.list.items[start];
    walk->above.count = walk->branch.node.depth;
    walk->has_failed =
        ++walk->index == PROFIO_NO_NODE ||
        !branches_split(walk->branches, &walk->branch, walk->index, &walk->pending) ||
        !vector_push(&walk->above, walk->branch);
    reverse_pending(walk, start);
    return !walk->has_failed;
}

bool branch_walk_end(struct branch_walk *walk)
{
    free(walk->pending.list.items);
    free(walk->above.items);
    return !walk->has_failed;
}
