#include "views/calls/edges.h"

struct edge_key {
    uint32_t caller, callee, location;
};

/* One frame of a stack. The root has neither a rank nor a location. */
struct step {
    uint32_t rank, location;
    const struct frame *frame;
};

struct walk {
    const struct profio_profile *profile;
    struct edges *edges;
    VECTOR(struct step) steps;
    const struct stack **last_stacks; /* by rank: the latest that called it */
};

/* NULL when memory runs out. */
static struct edge *edge_from(const struct walk *walk, struct step caller, uint32_t callee)
{
    struct edge_key key = {caller.rank, callee, caller.location};
    bool added;
    struct edge *edge = table_get(&walk->edges->table, &key, sizeof key, sizeof *edge, &added);
    if (!edge || !added)
        return edge;
    *edge = (struct edge){.caller = caller.rank, .callee = callee};
    if (caller.location != NO_ID) {
        edge->address = profile_location(walk->profile, caller.location)->address;
        edge->line = frame_own_line(walk->profile, caller.frame);
    }
    return vector_push(&walk->edges->sorted, edge) ? edge : NULL;
}

/* The events come one after the other, so only the first cost can be the present event's. */
static bool charge(const struct walk *walk, struct edge *edge, const struct stack *stack)
{
    if (edge->cost.event != stack_key(stack)->event && edge->cost.amount.samples > 0) {
        struct edge_cost *earlier = arena_take(&walk->edges->table.arena, sizeof *earlier);
        if (!earlier)
            return false;
        *earlier = edge->cost;
        edge->cost = (struct edge_cost){.next = earlier};
    }
    edge->cost.event = stack_key(stack)->event;
    amount_add(&edge->cost.amount, stack_amount(stack));
    return true;
}

static bool list_steps(struct walk *walk, const struct stack *stack)
{
    const uint32_t *ranks = walk->edges->ranking.ranks;
    walk->steps.count = 0;
    for (size_t i = 0; i < stack_depth(stack); i++)
        for (const struct frame *frame =
                 location_frames(walk->profile, stack_location(walk->profile, stack, i));
             frame; frame = frame_outer(frame))
            if (!vector_push(&walk->steps,
                             (struct step){ranks[frame->function],
                                           stack_location(walk->profile, stack, i)->without_site,
                                           frame}))
                return false;
    return walk->steps.count > 0 ||
           vector_push(&walk->steps, (struct step){ranks[UNRESOLVED_FUNCTION], NO_ID, NULL});
}

static bool add_stack(struct walk *walk, const struct stack *stack, bool counts_calls)
{
    if (!list_steps(walk, stack))
        return false;
    struct step caller = {NO_ID, NO_ID, NULL};
    for (size_t i = walk->steps.count; i-- > 0; caller = walk->steps.items[i]) {
        uint32_t callee = walk->steps.items[i].rank;
        struct edge *call = edge_from(walk, caller, callee);
        if (!call || (walk->last_stacks[callee] != stack && !charge(walk, call, stack)))
            return false;
        walk->last_stacks[callee] = stack;
        call->samples += stack->samples;
        call->calls += counts_calls && i == 0 ? stack->samples : 0;
    }
    struct edge *self = edge_from(walk, caller, NO_ID);
    return self && charge(walk, self, stack);
}

static int compare_edges(const void *left, const void *right)
{
    const struct edge *a = *(void *const *)left, *b = *(void *const *)right;
    int order = COMPARE((uint32_t)(a->caller + 1), (uint32_t)(b->caller + 1));
    order = order ? order : COMPARE((uint32_t)(a->callee + 1), (uint32_t)(b->callee + 1));
    order = order ? order : COMPARE(a->address, b->address);
    order = order ? order : COMPARE(a->line, b->line);
    return order ? order : COMPARE(a->samples, b->samples);
}

bool edges_init(struct edges *edges, const struct profio_profile *profile)
{
    *edges = (struct edges){0};
    struct walk walk = {.profile = profile,
                        .edges = edges,
                        .last_stacks =
                            calloc(profile->listed_functions.count, sizeof *walk.last_stacks)};
    bool ok = walk.last_stacks && ranking_init(&edges->ranking, profile, RANK_EACH);
    for (const struct profile_event *event = NULL;
         ok && (event = profile_next_sampled(profile, event));)
        for (const struct stack *stack = event->stacks; ok && stack; stack = stack->next)
            ok = add_stack(&walk, stack, event->event.counts_calls);
    free(walk.steps.items);
    free(walk.last_stacks);
    vector_sort(&edges->sorted, compare_edges);
    return ok;
}

void edges_free(struct edges *edges)
{
    ranking_free(&edges->ranking);
    table_free(&edges->table);
    free(edges->sorted.items);
}
