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

/* A call of a function that is already running goes back to its frame, so each caller that is left
 * is a true one. `places` has a number for each rank, which may be stale. */
static void collapse_recursion(struct paths *paths, uint32_t *places)
{
    uint32_t *ranks = paths->chain.items, kept = 0;
    for (size_t i = 0; i < paths->chain.count; i++) {
        uint32_t rank = ranks[i];
        if (places[rank] >= kept || ranks[places[rank]] != rank ||
            function_is_rest(ranking_at(paths->ranking, rank)) ||
            ranking_at(paths->ranking, rank)->stands_for_missing)
            places[rank] = kept;
        ranks[places[rank]] = rank;
        kept = places[rank] + 1;
    }
    paths->chain.count = kept;
}

/* Leaves the chain as the tree has it, from the root on. False if the patterns leave it out. */
static bool shape_chain(const struct profio_callgraph *callgraph, struct paths *paths,
                        uint32_t *places)
{
    size_t length = paths->chain.count;
    if (callgraph->ignored && find_marked(paths, callgraph->ignored) < length)
        return false;
    if (!callgraph->of_callers)
        paths_reverse_chain(paths);
    size_t root = callgraph->focused ? find_marked(paths, callgraph->focused) : 0;
    paths->chain.count -= root;
    if (root > 0)
        memmove(paths->chain.items, paths->chain.items + root, (length - root) * sizeof(uint32_t));
    if (callgraph->collapses && callgraph->of_callers) {
        paths_reverse_chain(paths); /* it collapses from the outermost caller on */
        collapse_recursion(paths, places);
        paths_reverse_chain(paths);
    } else if (callgraph->collapses) {
        collapse_recursion(paths, places);
    }
    return root < length;
}

static bool add_stack(const struct profio_callgraph *callgraph, struct event_tree *event,
                      struct paths *paths, const struct stack *stack, uint32_t *places)
{
    if (!paths_trace(paths, stack))
        return false;
    if (!shape_chain(callgraph, paths, places)) {
        amount_add(&event->tree.left_out, stack_amount(stack));
        return true;
    }
    if (callgraph->tasks.depth > 0) {
        paths_reverse_chain(paths);
        if (!paths_append_task(paths, stack))
            return false;
        paths_reverse_chain(paths);
    }
    return branches_add(&event->branches, paths->chain.items, paths->chain.count,
                        stack_amount(stack));
}

static bool add_event(struct profio_callgraph *callgraph, const struct profile_event *source,
                      uint32_t *places)
{
    struct event_tree *event = &callgraph->events[source->event.index];
    event->branches = (struct branches){.threshold = callgraph->threshold,
                                        .event_weight = source->totals.weight,
                                        .levels = callgraph->depth};
    struct paths paths = paths_start(callgraph->profile, &callgraph->ranking, JOIN_UNRESOLVED);
    paths.tasks = &callgraph->tasks;
    bool ok = true;
    for (const struct stack *stack = source->stacks; ok && stack; stack = stack_next(stack))
        ok = add_stack(callgraph, event, &paths, stack, places);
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
    if (options.flags & ~(size_t)(PROFIO_CALLERS | PROFIO_COLLAPSE_RECURSION | PROFIO_ON_DEMAND))
        return fail(error, PROFIO_ERROR_ARGUMENT, NULL, "unknown call graph flags");
    callgraph->of_callers = options.flags & PROFIO_CALLERS;
    callgraph->collapses = options.flags & PROFIO_COLLAPSE_RECURSION;
    callgraph->is_on_demand = options.flags & PROFIO_ON_DEMAND;
    callgraph->depth = options.depth;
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
    uint32_t *places = calloc(profile->listed_functions.count + 1, sizeof *places);
    bool ok = places && ranking_init(&callgraph->ranking, profile, RANK_EACH) &&
              task_frames_init(&callgraph->tasks, profile, &callgraph->keys, &callgraph->ranking) &&
              (callgraph->events = calloc(profile->events.count + 1, sizeof *callgraph->events));
    for (const struct profile_event *event = NULL;
         ok && (event = profile_next_sampled(profile, event));)
        ok = add_event(callgraph, event, places);
    free(places);
    return fail_memory_unless(ok, error);
}

static enum profio_status free_unless_ok(enum profio_status status,
                                         struct profio_callgraph **callgraph)
{
    if (status != PROFIO_OK) {
        profio_callgraph_free(*callgraph);
        *callgraph = NULL;
    }
    return status;
}

enum profio_status callgraph_create_for_walks(const struct profio_profile *profile,
                                              const struct profio_callgraph_options *options,
                                              struct profio_callgraph **callgraph,
                                              struct profio_error *error)
{
    *callgraph = malloc(sizeof **callgraph);
    return free_unless_ok(
        *callgraph ? fill(*callgraph, profile, options, error) : fail_memory(error), callgraph);
}

const struct profio_tree *callgraph_start_walk(const struct profio_callgraph *callgraph,
                                               size_t event, struct branch_walk *walk)
{
    branch_walk_start(walk, &callgraph->events[event].branches);
    callgraph->events[event].tree.hidden = walk->hidden;
    return &callgraph->events[event].tree;
}

const struct profio_node *callgraph_next_node(const struct profio_callgraph *callgraph,
                                              struct branch_walk *walk)
{
    if (!branch_walk_next(walk))
        return NULL;
    walk->branch.node.function = ranking_at(&callgraph->ranking, walk->branch.rank);
    return &walk->branch.node;
}

static bool add_all_nodes(const struct profio_callgraph *callgraph, size_t index)
{
    struct event_tree *event = &callgraph->events[index];
    struct branch_walk walk;
    bool ok = true;
    callgraph_start_walk(callgraph, index, &walk);
    for (const struct profio_node *node; ok && (node = callgraph_next_node(callgraph, &walk));) {
        struct branch *nodes = event->nodes.list.items;
        uint32_t before = walk.index - 1;
        while (before != node->parent && nodes[before].node.parent != node->parent)
            before = nodes[before].node.parent;
        if (before != node->parent)
            nodes[before].node.next_sibling = walk.index;
        else if (before != PROFIO_NO_NODE)
            nodes[before].node.first_child = walk.index;
        ok = vector_push(&event->nodes.list, walk.branch);
    }
    ok &= branch_walk_end(&walk);
    branches_free(&event->branches);
    event->branches = (struct branches){0};
    return ok;
}

/* Completes the siblings from `start` to the end of the list. */
static void link_siblings(const struct profio_callgraph *callgraph, struct event_tree *event,
                          size_t start)
{
    for (size_t i = start; i < event->nodes.list.count; i++) {
        struct branch *branch = &event->nodes.list.items[i];
        branch->node.function = ranking_at(&callgraph->ranking, branch->rank);
        branch->node.next_sibling = branch->is_last ? PROFIO_NO_NODE : (uint32_t)i + 1;
    }
}

static bool add_roots(const struct profio_callgraph *callgraph, size_t index)
{
    struct event_tree *event = &callgraph->events[index];
    bool ok = branches_list_roots(&event->branches, &event->nodes, &event->tree.hidden);
    link_siblings(callgraph, event, 0);
    return ok;
}

enum profio_status profio_callgraph_create(const struct profio_profile *profile,
                                           const struct profio_callgraph_options *options,
                                           struct profio_callgraph **callgraph,
                                           struct profio_error *error)
{
    enum profio_status status = callgraph_create_for_walks(profile, options, callgraph, error);
    for (size_t i = 0; status == PROFIO_OK && i < profile->events.count; i++)
        status = fail_memory_unless(
            ((*callgraph)->is_on_demand ? add_roots : add_all_nodes)(*callgraph, i), error);
    return free_unless_ok(status, callgraph);
}

enum profio_status profio_callgraph_open(struct profio_callgraph *callgraph, size_t event_index,
                                         size_t index, struct profio_error *error)
{
    const struct profio_tree *tree = profio_callgraph_tree(callgraph, event_index);
    if (!tree || !profio_tree_node(tree, index))
        return fail(error, PROFIO_ERROR_ARGUMENT, NULL, "no such node");
    struct event_tree *event = &callgraph->events[event_index];
    struct branch parent = event->nodes.list.items[index];
    size_t start = event->nodes.list.count;
    if (!callgraph->is_on_demand || parent.node.first_child != PROFIO_NO_NODE)
        return PROFIO_OK;
    if (!branches_split(&event->branches, &parent, (uint32_t)index, &event->nodes) ||
        event->nodes.list.count >= PROFIO_NO_NODE) {
        event->nodes.list.count = start;
        return fail_memory(error);
    }
    link_siblings(callgraph, event, start);
    parent.node.first_child = start < event->nodes.list.count ? (uint32_t)start : PROFIO_NO_NODE;
    event->nodes.list.items[index] = parent;
    return PROFIO_OK;
}

const struct profio_tree *profio_callgraph_tree(const struct profio_callgraph *callgraph,
                                                size_t event)
{
    return event < callgraph->profile->events.count ? &callgraph->events[event].tree : NULL;
}

const struct profio_node *profio_tree_node(const struct profio_tree *tree, size_t index)
{
    const struct event_tree *event = (const struct event_tree *)tree;
    return index < event->nodes.list.count ? &event->nodes.list.items[index].node : NULL;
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
    for (size_t i = 0; callgraph->events && i < callgraph->profile->events.count; i++) {
        branches_free(&callgraph->events[i].branches);
        free(callgraph->events[i].nodes.list.items);
    }
    free(callgraph->events);
    ranking_free(&callgraph->ranking);
    task_frames_free(&callgraph->tasks);
    free(callgraph->focused);
    free(callgraph->ignored);
    warnings_free(&callgraph->warnings);
    free(callgraph);
}
