#include "views/callgraph.h"

#include <string.h>

#include "base/error.h"
#include "base/options.h"
#include "views/choice.h"

/* The place of the first marked routine in the chain, or its length. */
static size_t find_marked(const struct paths *paths, const bool *marks)
{
    size_t i = 0;
    while (i < paths->chain.count &&
           !marks[table_index(ranking_at(paths->ranking, paths->chain.items[i]))])
        i++;
    return i;
}

static bool add_stack(const struct callgraph *callgraph, struct event_graph *event,
                      struct paths *paths, const struct stack *stack)
{
    if (!paths_trace(paths, callgraph->profile, stack, BEFORE))
        return false;
    if (!callgraph->of_callers)
        paths_reverse_chain(paths);
    size_t length = paths->chain.count;
    size_t root = callgraph->focused ? find_marked(paths, callgraph->focused) : 0;
    if (root == length || (callgraph->ignored && find_marked(paths, callgraph->ignored) < length)) {
        amount_add(&event->left_out, stack_amount(stack));
        return true;
    }
    paths->chain.count -= root;
    memmove(paths->chain.items, paths->chain.items + root,
            paths->chain.count * sizeof paths->chain.items[0]);
    return paths_count(paths, stack_amount(stack), BEFORE);
}

static bool add_rows(const struct callgraph *callgraph, struct event_graph *event,
                     const struct paths *paths)
{
    size_t hidden_depth = SIZE_MAX; /* of the node whose descendants are being passed */
    uint32_t parent = NO_PARENT;    /* the next node's is this row, or one above it */
    for (size_t i = 0; i < paths->nodes.count; i++) {
        const struct node *node = &paths->nodes.items[i];
        if (node->depth > hidden_depth)
            continue;
        struct graph_row *rows = event->rows.items, *elder = NULL;
        for (; parent != NO_PARENT && rows[parent].depth >= node->depth; parent = elder->parent)
            elder = &rows[parent];
        struct amount total = node->total[BEFORE];
        bool is_hidden = node->depth >= callgraph->depth ||
                         share_of(total.weight, event->totals->weight) < callgraph->threshold;
        hidden_depth = is_hidden ? node->depth : SIZE_MAX;
        if (is_hidden) {
            amount_add(parent == NO_PARENT ? &event->hidden : &rows[parent].hidden, total);
            continue;
        }
        if (elder)
            elder->is_last = false;
        if (!vector_push(&event->rows, (struct graph_row){ranking_at(paths->ranking, node->id),
                                                          node->depth,
                                                          parent,
                                                          true,
                                                          total,
                                                          node_self(node, BEFORE),
                                                          {0}}))
            return false;
        parent = (uint32_t)event->rows.count - 1;
    }
    return true;
}

static bool add_event(struct callgraph *callgraph, const struct profile_event *source)
{
    if (!vector_push(&callgraph->events, (struct event_graph){.totals = &source->totals}))
        return false;
    struct event_graph *event = &callgraph->events.items[callgraph->events.count - 1];
    struct paths paths = {.ranking = &callgraph->ranking, .joins_unresolved = true};
    bool ok = true;
    for (const struct stack *stack = source->stacks; ok && stack; stack = stack_next(stack))
        ok = add_stack(callgraph, event, &paths, stack);
    ok = ok && paths_grow_heavy_tree(&paths) && add_rows(callgraph, event, &paths);
    paths_free(&paths);
    if (source->stacks && !event_has_callers(callgraph->profile, source))
        warnings_add(callgraph->warnings, "no-callers", NOTICE, NULL,
                     "the capture records no callers for %s, so the tree has one level",
                     source->event.name);
    return ok;
}

static enum profio_status set_up(struct callgraph *callgraph,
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
        status = profile_check_finished(callgraph->profile, error);
    if (status == PROFIO_OK)
        status = choose_by_pattern(callgraph->profile, options.focus, &callgraph->focused,
                                   callgraph->warnings, error);
    return status == PROFIO_OK ? choose_by_pattern(callgraph->profile, options.ignore,
                                                   &callgraph->ignored, callgraph->warnings, error)
                               : status;
}

enum profio_status callgraph_compute(struct callgraph *callgraph,
                                     const struct profio_callgraph_options *options,
                                     struct profio_error *error)
{
    enum profio_status status = set_up(callgraph, options, error);
    if (status != PROFIO_OK)
        return status;
    const struct profio_profile *profile = callgraph->profile;
    bool ok = ranking_make(&callgraph->ranking, profile, LIKE_ITSELF);
    for (size_t i = 0; ok && i < table_count(&profile->events); i++) {
        const struct profile_event *event = table_at(&profile->events, i);
        ok = !event->totals.selected || add_event(callgraph, event);
    }
    return ok ? PROFIO_OK : fail_memory(error);
}

void callgraph_free(struct callgraph *callgraph)
{
    for (size_t i = 0; i < callgraph->events.count; i++)
        free(callgraph->events.items[i].rows.items);
    free(callgraph->events.items);
    free(callgraph->focused);
    free(callgraph->ignored);
    ranking_free(&callgraph->ranking);
}
