#include "formats/pmcstat_graph/tree.h"

/* Returns NULL if no node is open one level up. */
static const struct tree_node *parent_at(const struct tree *tree, size_t depth)
{
    return depth == 0                   ? &tree->section
           : depth <= tree->nodes.count ? &tree->nodes.items[depth - 1]
                                        : NULL;
}

/* A lost node holds all that its parent had left, and returns the rest when it is closed. */
static uint64_t room_at(const struct tree *tree, size_t depth)
{
    const struct tree_node *sibling = parent_at(tree, depth + 1);
    return parent_at(tree, depth)->left +
           (sibling && sibling->kind == NODE_LOST ? sibling->left : 0);
}

static bool can_be_child(const struct tree *tree, const struct graph_line *line, size_t depth)
{
    const struct tree_node *parent = parent_at(tree, depth);
    return parent && parent->kind != NODE_CHAIN_END && line->count <= room_at(tree, depth) &&
           (parent->kind == NODE_LOST || graph_line_is_share_of(line, parent->count));
}

static bool can_be_grandchild(const struct tree *tree, const struct graph_line *line, size_t depth)
{
    const struct tree_node *grandparent = depth > 0 ? parent_at(tree, depth - 1) : NULL;
    return grandparent && grandparent->kind != NODE_CHAIN_END &&
           line->count <= room_at(tree, depth - 1);
}

enum tree_place tree_find_place(const struct tree *tree, const struct graph_line *line,
                                size_t depth, bool follows_damage)
{
    bool is_child = can_be_child(tree, line, depth);
    if (!follows_damage || !can_be_grandchild(tree, line, depth))
        return is_child ? PLACE_CHILD : PLACE_NONE;
    /* The samples of a lost root have no function. */
    return is_child || depth == 1 ? PLACE_UNCERTAIN : PLACE_GRANDCHILD;
}

static struct tree_node *last_node(struct tree *tree)
{
    return tree->nodes.count > 0 ? &tree->nodes.items[tree->nodes.count - 1] : &tree->section;
}

bool tree_open_node(struct tree *tree, enum node_kind kind, uint64_t count, uint64_t location)
{
    struct tree_node *parent = last_node(tree);
    count = kind == NODE_LOST ? parent->left : count;
    parent->left -= count;
    tree->locations.count = tree->nodes.count;
    return vector_push(&tree->locations, location) &&
           vector_push(&tree->nodes, (struct tree_node){kind, count, count, false});
}

/* A node that is marked has only marked nodes above it, which bounds the work. */
void tree_mark_damage(struct tree *tree)
{
    for (size_t i = tree->nodes.count; i > 0 && !tree->nodes.items[i - 1].lacks_callers; i--)
        tree->nodes.items[i - 1].lacks_callers = true;
}

bool tree_close_node(struct tree *tree, uint64_t gap, struct tree_chain *chain)
{
    struct tree_node node = *last_node(tree);
    tree->locations.count = tree->nodes.count-- - (node.kind == NODE_CHAIN_END);
    if (node.kind == NODE_LOST)
        last_node(tree)->left += node.left;
    if (node.kind == NODE_FRAME && node.lacks_callers &&
        tree->locations.items[tree->nodes.count] != gap && !vector_push(&tree->locations, gap))
        return false;
    *chain = (struct tree_chain){tree->locations.items, tree->locations.count,
                                 node.kind == NODE_LOST ? 0 : node.left};
    return true;
}

void tree_free(struct tree *tree)
{
    free(tree->nodes.items);
    free(tree->locations.items);
}
