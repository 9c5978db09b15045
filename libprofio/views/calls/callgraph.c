#include "views/calls/callgraph.h"

#include "base/error.h"
#include "base/options.h"
#include "model/choice.h"
#include "views/calls/paths.h"

/* The place of the first marked function in the chain, or its length. */
static size_t find_marked(const struct paths *paths, const bool *marks)
{
    size_t i = 0;
    while (i < paths->chain.count && !marks[ranking_at(paths->ranking, paths->chain.items[i])->id])
        i++;
    return i;
}

static bool add_stack(const struct profio_callgraph *callgraph, struct profio_tree *tree,
                      struct paths *paths, const struct stack *stack)
{
    if (!paths_trace(paths, stack))
        return false;
    if (!callgraph->of_callers)
        paths_reverse_chain(paths);
    size_t length = paths->chain.count;
    size_t root = callgraph->focused ? find_marked(paths, callgraph->focused) : 0;
    if (root == length || (callgraph->ignored && find_marked(paths, callgraph->ignored) < length)) {
        amount_add(&tree->left_out, stack_amount(stack));
        return true;
    }
    if (callgraph->tasks.depth > 0) {
        paths_reverse_chain(paths);
        paths->chain.count -= root;
        root = 0;
        if (!paths_append_task(paths, stack))
            return false;
        paths_reverse_chain(paths);
    }
    return paths_add(paths, paths->chain.items + root, paths->chain.count - root,
                     stack_amount(stack));
}

static bool add_nodes(const struct profio_callgraph *callgraph, struct event_tree *event,
                      const struct paths *paths, uint64_t event_weight)
{
    size_t hidden_depth = SIZE_MAX; /* of the node whose descendants are being passed */
    uint32_t last = PROFIO_NO_NODE; /* the node that was added last */
    for (size_t i = 0; i < paths->nodes.count; i++) {
        const struct node *node = &paths->nodes.items[i];
        if (node->depth > hidden_depth)
            continue;
        struct profio_node *nodes = event->nodes.items;
        uint32_t parent = last, sibling = PROFIO_NO_NODE, index = (uint32_t)event->nodes.count;
        for (; parent != PROFIO_NO_NODE && nodes[parent].depth >= node->depth;
             parent = nodes[parent].parent)
            sibling = parent;
        bool is_hidden = node->depth >= callgraph->depth ||
                         share_of(node->total.weight, event_weight) < callgraph->threshold;
        hidden_depth = is_hidden ? node->depth : SIZE_MAX;
        if (is_hidden) {
            amount_add(parent == PROFIO_NO_NODE ? &event->tree.hidden : &nodes[parent].hidden,
                       node->total);
            last = parent; /* its later siblings are lighter, and so hidden too */
            continue;
        }
        if (sibling != PROFIO_NO_NODE)
            nodes[sibling].next_sibling = index;
        else if (parent != PROFIO_NO_NODE)
            nodes[parent].first_child = index;
        if (!vector_push(&event->nodes, (struct profio_node){ranking_at(paths->ranking, node->rank),
                                                             node->depth,
                                                             parent,
                                                             PROFIO_NO_NODE,
                                                             PROFIO_NO_NODE,
                                                             node->total,
                                                             node_self(node),
                                                             {0}}))
            return false;
        last = index;
    }
    return true;
}

static bool add_event(struct profio_callgraph *callgraph, const struct ranking *ranking,
                      const struct profile_event *source)
{
    struct event_tree *event = &callgraph->events[source->event.index];
    struct paths paths = paths_start(callgraph->profile, ranking, JOIN_UNRESOLVED);
    paths.tasks = &callgraph->tasks;
    bool ok = true;
    for (const struct stack *stack = source->stacks; ok && stack; stack = stack_next(stack))
        ok = add_stack(callgraph, &event->tree, &paths, stack);
    ok = ok && paths_make_heavy_tree(&paths) &&
         add_nodes(callgraph, event, &paths, source->totals.weight);
    paths_free(&paths);
    return ok && (event_has_callers(callgraph->profile, source) ||
                  warnings_add(&callgraph->warnings, "no-callers", NOTICE, NULL,
                               "the capture records no callers for %s, so the tree has one level",
                               source->event.name));
}

static enum profio_status read_options(struct profio_callgraph *callgraph,
                                       const struct profio_callgraph_options *given,
                                       struct profio_error *error)
{
    struct profio_callgraph_options options;
    enum profio_status status = options_read(&options, sizeof options, given, error);
    if (status != PROFIO_OK)
        return status;
    if (options.flags & ~(size_t)PROFIO_CALLERS)
        return fail(error, PROFIO_ERROR_ARGUMENT, NULL, "unknown call graph flags");
    callgraph->of_callers = options.flags & PROFIO_CALLERS;
    callgraph->depth = options.depth ? options.depth : SIZE_MAX;
    status = options_read_percent(options.threshold, "threshold", &callgraph->threshold, error);
    if (status == PROFIO_OK)
        status = keys_parse(options.keys, TASK_KEYS, &callgraph->keys, error);
    if (status == PROFIO_OK)
        status = profile_check(callgraph->profile, options.keys ? 0 : PROFIO_MERGE_TASKS,
                               "a call graph", error);
    if (status == PROFIO_OK)
        status = choose_by_pattern(callgraph->profile, options.focus, &callgraph->focused,
                                   &callgraph->warnings, error);
    return status == PROFIO_OK ? choose_by_pattern(callgraph->profile, options.ignore,
                                                   &callgraph->ignored, &callgraph->warnings, error)
                               : status;
}

static enum profio_status fill(struct profio_callgraph *callgraph,
                               const struct profio_profile *profile,
                               const struct profio_callgraph_options *options,
                               struct profio_error *error)
{
    *callgraph = (struct profio_callgraph){.profile = profile};
    enum profio_status status = read_options(callgraph, options, error);
    if (status != PROFIO_OK)
        return status;
    struct ranking ranking;
    bool ok = ranking_init(&ranking, profile, RANK_EACH) &&
              task_frames_init(&callgraph->tasks, profile, &callgraph->keys, &ranking) &&
              (callgraph->events = calloc(profile->events.count + 1, sizeof *callgraph->events));
    for (const struct profile_event *event = NULL;
         ok && (event = profile_next_sampled(profile, event));)
        ok = add_event(callgraph, &ranking, event);
    ranking_free(&ranking);
    return fail_memory_unless(ok, error);
}

enum profio_status profio_callgraph_create(const struct profio_profile *profile,
                                           const struct profio_callgraph_options *options,
                                           struct profio_callgraph **callgraph,
                                           struct profio_error *error)
{
    *callgraph = malloc(sizeof **callgraph);
    enum profio_status status =
        *callgraph ? fill(*callgraph, profile, options, error) : fail_memory(error);
    if (status != PROFIO_OK) {
        profio_callgraph_free(*callgraph);
        *callgraph = NULL;
    }
    return status;
}

const struct profio_tree *profio_callgraph_tree(const struct profio_callgraph *callgraph,
                                                size_t event)
{
    return event < callgraph->profile->events.count ? &callgraph->events[event].tree : NULL;
}

const struct profio_node *profio_tree_node(const struct profio_tree *tree, size_t index)
{
    const struct event_tree *event = (const struct event_tree *)tree;
    return index < event->nodes.count ? &event->nodes.items[index] : NULL;
}

const struct profio_warning *profio_callgraph_warning(const struct profio_callgraph *callgraph,
                                                      size_t index)
{
    return warnings_at(&callgraph->warnings, index);
}

void profio_callgraph_free(struct profio_callgraph *callgraph)
{
    if (!callgraph)
        return;
    for (size_t i = 0; callgraph->events && i < callgraph->profile->events.count; i++)
        free(callgraph->events[i].nodes.items);
    free(callgraph->events);
    task_frames_free(&callgraph->tasks);
    free(callgraph->focused);
    free(callgraph->ignored);
    warnings_free(&callgraph->warnings);
    free(callgraph);
}
