/* Judges the cost of each function with its callees, and finds the deepest one that explains a
 * change. */
#include <math.h>

#include "views/core/waiters.h"
#include "views/diff/trial.h"

#define SECOND_LOOK_CHANCE 0.01

enum {
    LEAST_SAMPLES_OF_A_LEAF = 20,
    LONGEST_DETOUR = 3 /* functions */
};

/* Samples by where they fell: in one function, or in any of those that have only a few. A chain is
 * open if it may lack callers. */
struct leaf {
    struct sparse_series open, closed;
    bool is_steady;
};

struct leaf_link {
    const struct leaf *leaf;
    const struct leaf_link *next;
};

/* Some of the samples under a function, which are being judged. */
struct probe {
    struct split_series seen, closed;
    const struct leaf_link *leaves; /* in which those fell */
    size_t last_visit;
    struct change change;
    bool is_unsure;
};

/* Some chains have a function between a caller and a callee. Where another has that call without
 * it, the function may have been inlined, or have left by a tail call. */
struct detour {
    struct function_diff *function;
    const struct detour *next; /* of the same call */
};

struct walk {
    struct trial *trial;
    struct paths paths[SIDES];
    size_t visits;
    struct table leaves;  /* a rank or a kind of rare function, to struct leaf */
    struct table links;   /* the pairs of a function's rank and a leaf's index */
    struct table calls;   /* the ranks of a callee and a caller, to their first struct detour */
    struct table detours; /* those two ranks and a function's, to struct detour */
    double limit;         /* while explanations are sought */

    /* Of the present stack. */
    size_t run;
    const struct stack *stack;
    VECTOR(void *) functions; /* the distinct ones, innermost first */
    struct function_diff *innermost, *outermost;
    bool has_gap, lacks_first_caller, is_idle;
    struct weight_sums cost;
};

typedef bool stack_visitor(struct walk *walk);

static bool trace_stack(struct walk *walk, struct paths *paths)
{
    if (!paths_trace(paths, walk->stack))
        return false;
    walk->visits++;
    walk->functions.count = 0;
    walk->has_gap = walk->lacks_first_caller = false;
    struct function_diff *callee = NULL;
    /* What a waiting function called to wait explains nothing. */
    uint32_t innermost = paths->ranking->ranks[stack_activity(paths->profile, walk->stack)->id];
    size_t first = 0;
    while (first + 1 < paths->chain.count && paths->chain.items[first] != innermost)
        first++;
    for (size_t i = first; i < paths->chain.count; i++) {
        struct function_diff *function =
            event_costs_function(&walk->trial->costs, paths->chain.items[i]);
        if (!function)
            return false;
        walk->innermost = i == first ? function : walk->innermost;
        if (function->costs.match->entry.function.stands_for_missing) {
            walk->has_gap = true;
            walk->lacks_first_caller |= walk->functions.count <= 1;
            continue;
        }
        if (callee && callee != function)
            callee->has_caller = true;
        callee = function;
        if (function->last_visit != walk->visits && !vector_push(&walk->functions, function))
            return false;
        function->last_visit = walk->visits;
    }
    walk->outermost = callee;
    return true;
}

enum idle_stacks {
    WITH_IDLE,
    WITHOUT_IDLE
};

static bool walk_stacks(struct walk *walk, enum idle_stacks idle, stack_visitor *visit)
{
    const struct event_costs *costs = &walk->trial->costs;
    for (walk->run = 0; walk->run < costs->runs.count; walk->run++) {
        const struct run *run = &costs->runs.items[walk->run];
        for (walk->stack = run->first; walk->stack != run->end;
             walk->stack = stack_next(walk->stack)) {
            walk->is_idle = run_is_idle_at(costs, run, walk->stack);
            if (walk->is_idle && idle == WITHOUT_IDLE)
                continue;
            walk->cost = run_cost_of(run, walk->stack);
            if (!trace_stack(walk, &walk->paths[run->build]) || !visit(walk))
                return false;
        }
    }
    return true;
}

static bool add_cost(struct walk *walk, struct sparse_series *series)
{
    return sparse_add(series, &walk->trial->costs.arena, walk->run, walk->cost);
}

static bool add_split_cost(struct walk *walk, struct split_series *series)
{
    return add_cost(walk, &series->all) &&
           (walk->innermost->costs.own.is_steady || add_cost(walk, &series->unsteady));
}

static void note_one_sided(struct walk *walk)
{
    struct function_diff *function = walk->innermost;
    const struct change *own = &function->costs.own.change;
    if (!own->direction || (own->cost.values[BEFORE] > 0 && own->cost.values[AFTER] > 0))
        return;
    if (walk->functions.count < 2 || walk->lacks_first_caller)
        function->has_unknown_caller = true;
    else
        ((struct function_diff *)walk->functions.items[1])->calls_one_sided = true;
}

static bool add_to_totals(struct walk *walk)
{
    note_one_sided(walk);
    size_t side = walk->trial->costs.runs.items[walk->run].build;
    bool counts_cost = !walk->is_idle && walk->trial->event->event.has_callers;
    for (size_t i = 0; i < walk->functions.count; i++) {
        struct function_diff *function = walk->functions.items[i];
        const struct stack *last = NULL;
        cost_charge(&function->sums[side], &last, walk->stack, function == walk->innermost);
        if (counts_cost && !add_split_cost(walk, &function->total))
            return false;
    }
    return true;
}

static bool has_callees(const struct function_diff *function)
{
    return function->total.all.latest &&
           (function->sums[BEFORE].total_samples > function->sums[BEFORE].self_samples ||
            function->sums[AFTER].total_samples > function->sums[AFTER].self_samples);
}

static double mean_cost(const struct trial *trial, struct sparse_series series)
{
    double sum = 0;
    for (const struct series_cell *cell = series.latest; cell; cell = cell->earlier)
        sum += cell->sums.weights;
    return sum / (double)trial->costs.runs.count;
}

static void judge_seen_totals(struct trial *trial, double chance)
{
    size_t tests = 0;
    double sum = 0;
    for (size_t i = 0; i < trial->costs.functions.count; i++) {
        const struct function_diff *function = trial_function(trial, i);
        tests += has_callees(function);
        sum += has_callees(function) ? mean_cost(trial, function->total.all) : 0;
    }
    for (size_t i = 0; i < trial->costs.functions.count; i++) {
        struct function_diff *function = trial_function(trial, i);
        function->total_change = function->costs.own.change;
        if (!has_callees(function))
            continue;
        function->total_change = trial_judge(
            trial, function->total,
            chance_for(chance, tests, sum > 0 ? mean_cost(trial, function->total.all) / sum : 0));
    }
}

/* A chain with no code to judge it by is open if it ends in a function that has callers elsewhere.
 */
static bool is_open(const struct walk *walk)
{
    return walk->has_gap || stack_lacks_callers(walk->stack) ||
           (stack_key(walk->stack)->ending == CHAIN_UNCHECKED && walk->outermost &&
            walk->outermost->has_caller);
}

/* Rare functions count as one, since each may be sampled on one side alone. NULL when memory runs
 * out. */
static const struct leaf *add_to_leaf(struct walk *walk)
{
    const struct function_diff *function = walk->innermost;
    const struct profio_function *shown = &function->costs.match->entry.function;
    bool is_steady = function->costs.own.is_steady,
         is_rare = function->sums[BEFORE].self_samples + function->sums[AFTER].self_samples <
                   LEAST_SAMPLES_OF_A_LEAF;
    uint32_t key[] = {is_rare ? NO_ID : shown->id, shown->kernel, is_steady};
    struct leaf *leaf = table_get(&walk->leaves, key, sizeof key, sizeof *leaf, NULL);
    if (!leaf)
        return NULL;
    leaf->is_steady = is_steady;
    return add_cost(walk, is_open(walk) ? &leaf->open : &leaf->closed) ? leaf : NULL;
}

static uint32_t rank_at(const struct walk *walk, size_t depth)
{
    return ((const struct function_diff *)walk->functions.items[depth])
        ->costs.match->entry.function.id;
}

static bool add_detours(struct walk *walk, size_t depth)
{
    for (size_t callee = depth - MIN_OF(depth, (size_t)LONGEST_DETOUR); callee < depth; callee++) {
        for (size_t caller = depth + 1;
             caller < MIN_OF(walk->functions.count, callee + LONGEST_DETOUR + 2); caller++) {
            uint32_t key[] = {rank_at(walk, callee), rank_at(walk, caller), rank_at(walk, depth)};
            bool is_new;
            struct detour *detour =
                table_get(&walk->detours, key, sizeof key, sizeof *detour, &is_new);
            if (detour && !is_new)
                continue;
            const struct detour **first =
                detour ? table_get(&walk->calls, key, 2 * sizeof *key, sizeof(const void *), NULL)
                       : NULL;
            if (!first)
                return false;
            *detour = (struct detour){walk->functions.items[depth], *first};
            *first = detour;
        }
    }
    return true;
}

/* For the function at that depth of the present stack. */
static bool add_to_probe(struct walk *walk, size_t depth, const struct leaf *leaf)
{
    struct probe *probe = ((struct function_diff *)walk->functions.items[depth])->probe;
    uint32_t key[] = {rank_at(walk, depth), table_index(leaf)};
    bool is_new;
    struct leaf_link *link = table_get(&walk->links, key, sizeof key, sizeof *link, &is_new);
    if (link && is_new) {
        *link = (struct leaf_link){leaf, probe->leaves};
        probe->leaves = link;
    }
    return link && add_detours(walk, depth) && add_split_cost(walk, &probe->seen) &&
           (is_open(walk) || add_split_cost(walk, &probe->closed));
}

/* Adds a closed chain to the upper bound of each function that it may have left out. */
static bool probe_shortcuts(struct walk *walk)
{
    if (is_open(walk))
        return true;
    size_t side = walk->trial->costs.runs.items[walk->run].build;
    for (size_t i = 1; i < walk->functions.count; i++) {
        uint32_t key[] = {rank_at(walk, i - 1), rank_at(walk, i)};
        const struct detour *const *first = table_find(&walk->calls, key, sizeof key);
        for (const struct detour *detour = first ? *first : NULL; detour; detour = detour->next) {
            const struct function_diff *function = detour->function;
            if (function->last_visit == walk->visits ||
                function->probe->last_visit == walk->visits ||
                function->sums[side].total_samples == 0)
                continue;
            function->probe->last_visit = walk->visits;
            if (!add_split_cost(walk, &function->probe->closed))
                return false;
        }
    }
    return true;
}

static bool probe_all(struct walk *walk)
{
    const struct leaf *leaf = add_to_leaf(walk);
    bool ok = leaf != NULL;
    for (size_t i = 0; ok && i < walk->functions.count; i++) {
        struct function_diff *function = walk->functions.items[i];
        ok = !function->probe || add_to_probe(walk, i, leaf);
    }
    return ok;
}

/* Gives the stack to the innermost function that changed by more than the limit, in each direction.
 */
static bool probe_innermost(struct walk *walk)
{
    const struct leaf *leaf = add_to_leaf(walk);
    bool ok = leaf != NULL;
    const struct change *own = &walk->innermost->costs.own.change;
    for (int direction = -1; direction <= 1; direction += 2) {
        bool is_taken =
            own->direction == direction && change_exceeds(walk->trial, own, direction, walk->limit);
        for (size_t i = 0; ok && !is_taken && i < walk->functions.count; i++) {
            struct function_diff *function = walk->functions.items[i];
            is_taken = function->probe && function->total_change.direction == direction;
            ok = !is_taken || add_to_probe(walk, i, leaf);
        }
    }
    return ok;
}

/* On a side that lacks the function, any chain may hold its inlined code. */
static void spread_leaf(const struct trial *trial, const struct function_diff *function,
                        const struct leaf *leaf, struct weight_sums *runs)
{
    sparse_spread(leaf->open, runs);
    for (const struct series_cell *cell = leaf->closed.latest; cell; cell = cell->earlier)
        if (function->sums[trial->costs.runs.items[cell->run].build].total_samples == 0)
            weight_sums_add(&runs[cell->run], cell->sums);
}

/* The samples that were seen under a function are a lower bound of its cost. The upper bound adds
 * the open chains that fell where those did, and the chains that take a shortcut past it. A change
 * counts only if both bounds show it, so chains that break on one side make none. */
static void judge_probe(const struct trial *trial, const struct function_diff *function)
{
    struct probe *probe = function->probe;
    double chance = function->total_change.chance;
    struct change *lower = &probe->change;
    *lower = trial_judge(trial, probe->seen, chance);
    struct split_runs room = trial->room;
    trial_expand(trial, probe->closed);
    for (const struct leaf_link *link = probe->leaves; link; link = link->next) {
        spread_leaf(trial, function, link->leaf, room.all);
        if (!link->leaf->is_steady)
            spread_leaf(trial, function, link->leaf, room.unsteady);
    }
    struct change upper = judge_part(&trial->judge, room.all, room.unsteady, chance);
    probe->is_unsure = lower->direction && upper.direction != lower->direction;
    lower->direction = probe->is_unsure ? 0 : lower->direction;
    lower->p_value = upper.amount * lower->amount < 0 ? 1 : fmax(lower->p_value, upper.p_value);
    lower->amount = upper.amount * lower->amount <= 0          ? 0
                    : fabs(upper.amount) < fabs(lower->amount) ? upper.amount
                                                               : lower->amount;
}

typedef bool probe_chooser(const struct walk *walk, const struct function_diff *function);

/* Gives the chosen functions a probe, and the others none. */
static bool run_probes(struct walk *walk, probe_chooser *is_chosen, stack_visitor *visit)
{
    struct trial *trial = walk->trial;
    bool has_any = false;
    for (size_t i = 0; i < trial->costs.functions.count; i++) {
        struct function_diff *function = trial_function(trial, i);
        function->probe = NULL;
        if (!has_callees(function) || !is_chosen(walk, function))
            continue;
        has_any = true;
        if (!(function->probe = arena_alloc(&trial->costs.arena, sizeof *function->probe)))
            return false;
    }
    table_clear(&walk->leaves);
    table_clear(&walk->links);
    table_clear(&walk->calls);
    table_clear(&walk->detours);
    if (has_any && !(walk_stacks(walk, WITHOUT_IDLE, visit) &&
                     walk_stacks(walk, WITHOUT_IDLE, probe_shortcuts)))
        return false;
    for (size_t i = 0; i < trial->costs.functions.count; i++)
        if (trial_function(trial, i)->probe)
            judge_probe(trial, trial_function(trial, i));
    return true;
}

static bool may_have_changed(const struct walk *walk, const struct function_diff *function)
{
    const struct gate *gate = &walk->trial->diff->gate;
    return function->total_change.direction ||
           function->total_change.p_value <= SECOND_LOOK_CHANCE ||
           (gate->is_set && change_exceeds(walk->trial, &function->total_change, 1, gate->limit));
}

static bool allow_for_open_chains(struct walk *walk)
{
    if (!run_probes(walk, may_have_changed, probe_all))
        return false;
    for (size_t i = 0; i < walk->trial->costs.functions.count; i++) {
        struct function_diff *function = trial_function(walk->trial, i);
        if (function->probe) {
            function->total_change = function->probe->change;
            function->has_unsure_total = function->probe->is_unsure;
        }
    }
    return true;
}

static void look_again(struct change *change, double known)
{
    if (change->direction || known == 0 || change->amount / known < 0.5 ||
        change->p_value > SECOND_LOOK_CHANCE)
        return;
    change->direction = known > 0 ? 1 : -1;
    change->chance = SECOND_LOOK_CHANCE;
}

/* Once a total is known to have changed, few functions can hold most of that change, and a test of
 * those need not allow for all the others. Otherwise a caller would be named in their place. */
static void take_second_look(struct trial *trial)
{
    double known = trial->total.direction ? trial->total.amount : 0;
    for (size_t i = 0; i < trial->costs.functions.count; i++) {
        const struct change *total = &trial_function(trial, i)->total_change;
        known = total->direction && fabs(total->amount) > fabs(known) ? total->amount : known;
    }
    for (size_t i = 0; i < trial->costs.functions.count; i++) {
        struct function_diff *function = trial_function(trial, i);
        look_again(&function->costs.own.change, known);
        look_again(&function->total_change, known);
        function->has_unsure_total &= !function->total_change.direction;
    }
}

static bool is_past(const struct walk *walk, const struct change *change, int direction)
{
    return direction && change->direction == direction &&
           change_exceeds(walk->trial, change, direction, walk->limit);
}

static bool total_is_past_limit(const struct walk *walk, const struct function_diff *function)
{
    return is_past(walk, &function->total_change, function->total_change.direction);
}

static void mark_explanation(struct function_diff *function, bool is_for_gate)
{
    function->explains_total = true;
    function->explains_regression |= is_for_gate && function->total_change.direction > 0;
}

/* Functions that call each other can split a change so that none has enough of it. The one with the
 * most then explains it. */
static void mark_explanations(const struct walk *walk, int direction, bool is_for_gate)
{
    struct function_diff *largest = NULL;
    bool is_explained = false;
    for (size_t i = 0; i < walk->trial->costs.functions.count; i++) {
        struct function_diff *function = trial_function(walk->trial, i);
        is_explained |= is_past(walk, &function->costs.own.change, direction);
        if (!function->probe || function->total_change.direction != direction)
            continue;
        const struct change *left = &function->probe->change;
        if (!largest || (left->amount - largest->probe->change.amount) * direction > 0)
            largest = function;
        if (is_past(walk, left, direction) &&
            2 * fabs(left->amount) > fabs(function->total_change.amount)) {
            is_explained = true;
            mark_explanation(function, is_for_gate);
        }
    }
    if (largest && !is_explained)
        mark_explanation(largest, is_for_gate);
}

/* A function explains a change if most of that, and more than the limit, is left without the chains
 * that pass through a deeper function which is past the limit. */
static bool explain(struct walk *walk, double limit, bool is_for_gate)
{
    walk->limit = limit;
    if (!run_probes(walk, total_is_past_limit, probe_innermost))
        return false;
    mark_explanations(walk, 1, is_for_gate);
    mark_explanations(walk, -1, is_for_gate);
    return true;
}

static bool judge_with_callers(struct walk *walk, double chance)
{
    struct trial *trial = walk->trial;
    const struct gate *gate = &trial->diff->gate;
    judge_seen_totals(trial, chance);
    if (!allow_for_open_chains(walk))
        return false;
    take_second_look(trial);
    return (!gate->is_set || explain(walk, gate->limit, true)) &&
           ((gate->is_set && gate->limit <= USUAL_LIMIT) || explain(walk, USUAL_LIMIT, false));
}

bool judge_totals(struct trial *trial, double chance)
{
    struct walk walk = {.trial = trial};
    for (enum side side = BEFORE; side < SIDES; side++) {
        const struct build *build = &trial->diff->sides[side];
        walk.paths[side] = paths_start(build->profile, &build->ranking, KEEP_UNRESOLVED);
    }
    bool ok = walk_stacks(&walk, WITH_IDLE, add_to_totals) &&
              (!trial->event->event.has_callers || judge_with_callers(&walk, chance));
    if (!trial->event->event.has_callers)
        take_second_look(trial);
    paths_free(&walk.paths[BEFORE]);
    paths_free(&walk.paths[AFTER]);
    table_free(&walk.leaves);
    table_free(&walk.links);
    table_free(&walk.calls);
    table_free(&walk.detours);
    free(walk.functions.items);
    return ok;
}
