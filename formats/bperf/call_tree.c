#include "formats/bperf/call_tree.h"

enum {
    MOST_NODES = 1 << 17
};

static size_t node_size(const struct bperf_call_tree *tree)
{
    return sizeof(struct bperf_node) + tree->sum_count * sizeof(struct bperf_sum);
}

/* One of them is likely to be needed next. */
static void fetch_callees(const struct bperf_call_tree *tree, const struct bperf_node *node)
{
    for (size_t i = 0; i < node->callee_count; i++)
        for (size_t offset = 0; offset < node_size(tree) + CACHE_LINE / 2; offset += CACHE_LINE)
            fetch_near(node->callees[i], (int)offset);
}

/* A root has no caller, and its thread in place of a function. */
static struct bperf_node *node_of(struct bperf_call_tree *tree, struct bperf_node *caller,
                                  uint64_t function, uint64_t site, uint32_t thread)
{
    uint32_t tag = (uint32_t)(function + site);
    for (size_t i = 0; caller && i < caller->callee_count; i++) {
        struct bperf_node *node = caller->callees[i];
        if (caller->callee_tags[i] == tag && node->function == function && node->site == site)
            return node;
    }
    uint64_t key[] = {(uintptr_t)caller, function, site};
    bool added;
    struct bperf_node *node = table_get(&tree->nodes, key, sizeof key, node_size(tree), &added);
    if (!node || !added)
        return node;
    *node =
        (struct bperf_node){.caller = caller, .function = function, .site = site, .thread = thread};
    if (caller && caller->callee_count < BPERF_LISTED_CALLEES) {
        caller->callee_tags[caller->callee_count] = tag;
        caller->callees[caller->callee_count++] = node;
    }
    return node;
}

struct bperf_node *bperf_call_tree_extend(struct bperf_call_tree *tree, struct bperf_path *path,
                                          const struct bperf_calls *calls, uint32_t thread)
{
    if (path->generation != tree->generation)
        path->nodes.count = 0;
    path->generation = tree->generation;
    for (size_t depth; (depth = path->nodes.count) <= calls->depth;) {
        size_t place = calls->capacity - depth;
        struct bperf_node *node =
            depth == 0 ? node_of(tree, NULL, thread, 0, thread)
                       : node_of(tree, path->nodes.items[depth - 1], calls->functions[place],
                                 calls->own_sites[place], thread);
        if (!node || !vector_push(&path->nodes, node))
            return NULL;
        fetch_callees(tree, node);
    }
    return path->nodes.items[calls->depth];
}

bool bperf_call_tree_is_full(const struct bperf_call_tree *tree)
{
    return table_count(&tree->nodes) >= MOST_NODES;
}

const struct bperf_node *bperf_call_tree_take(struct bperf_call_tree *tree, size_t *sum)
{
    for (; tree->next_node < table_count(&tree->nodes); tree->next_node++, tree->next_sum = 0) {
        const struct bperf_node *node = table_at(&tree->nodes, tree->next_node);
        while ((*sum = tree->next_sum++) < tree->sum_count)
            if (node->sums[*sum].repeats.count > 0)
                return node;
    }
    table_free(&tree->nodes);
    tree->generation++;
    tree->next_node = 0;
    return NULL;
}
