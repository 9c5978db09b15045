#include "views/calls/callsites.h"

#include "base/error.h"
#include "base/options.h"
#include "model/choice.h"
#include "views/calls/sites.h"

/* The walk along one stack. */
struct walk {
    const struct profio_profile *profile;
    const bool *named;
    struct event_sites *event;
    const struct stack *stack;
};

static bool charge_site(const struct walk *walk, struct callee_entry *callee,
                        struct site_place place)
{
    const struct profio_function *function = callee->callee.function;
    struct site_key key = site_key_of(function->id, place);
    bool added;
    struct site_entry *entry =
        table_get(&walk->event->site_table, &key, sizeof key, sizeof *entry, &added);
    if (!entry || (added && !vector_push(&callee->sites, entry)))
        return false;
    if (added) {
        entry->site = site_describe(walk->profile, place);
        entry->site.callee = function;
    }
    amount_charge(&entry->site.amount, &entry->last_stack, walk->stack);
    return true;
}

/* `frame` is one of the location at `depth`. */
static bool charge_caller(const struct walk *walk, struct callee_entry *callee, size_t depth,
                          const struct frame *frame)
{
    const struct profio_profile *profile = walk->profile;
    const uint32_t *ids = stack_key(walk->stack)->locations + depth;
    bool is_last = depth + 1 == stack_depth(walk->stack);
    struct site_place place;
    if (site_within(profile, walk->event->has_callers, ids[0], frame, &place) ||
        (!is_last && site_in_caller(profile, ids[1], &place)))
        return charge_site(walk, callee, place);
    if (!walk->event->has_callers)
        return true;
    if (is_last && profile_location(profile, ids[0])->kind == FUNCTION_START)
        return charge_site(walk, callee, (struct site_place){PROFIO_SITE_CALL, NO_ID, NO_ID, {0}});
    callee->has_gap |= depth + 2 < stack_depth(walk->stack);
    amount_charge(&callee->callee.without_caller, &callee->last_without_caller, walk->stack);
    return true;
}

/* `frame` is NULL for a sample with no address. */
static bool charge_frame(const struct walk *walk, size_t depth, const struct frame *frame,
                         bool is_innermost)
{
    uint32_t id = frame ? frame->function : UNRESOLVED_FUNCTION;
    if (id == MISSING_FUNCTION || (walk->named && !walk->named[id]))
        return true;
    bool added;
    struct callee_entry *entry =
        table_get(&walk->event->callee_table, &id, sizeof id, sizeof *entry, &added);
    if (!entry || (added && !vector_push(&walk->event->callees, entry)))
        return false;
    struct profio_callee *callee = &entry->callee;
    callee->function = profile_function(walk->profile, id);
    cost_charge(&callee->cost, &entry->last_stack, walk->stack, is_innermost);
    if (!frame)
        amount_add(&callee->without_caller, stack_amount(walk->stack));
    return !frame || charge_caller(walk, entry, depth, frame);
}

/* It looks at no more than `limit` locations. */
static bool charge_stack(const struct walk *walk, size_t limit)
{
    size_t depth = MIN_OF(stack_depth(walk->stack), limit), frames = 0;
    for (size_t i = 0; i < depth; i++)
        for (const struct frame *frame =
                 location_frames(walk->profile, stack_location(walk->profile, walk->stack, i));
             frame; frame = frame_outer(frame))
            if (!charge_frame(walk, i, frame, frames++ == 0))
                return false;
    return depth > 0 || charge_frame(walk, 0, NULL, true);
}

static int compare_callees(const void *left, const void *right)
{
    const struct profio_callee *a = *(void *const *)left, *b = *(void *const *)right;
    int order = cost_compare(&a->cost, &b->cost);
    return order ? order : function_compare(a->function, b->function);
}

static int compare_sites(const void *left, const void *right)
{
    const struct profio_site *a = *(void *const *)left, *b = *(void *const *)right;
    int order = COMPARE(b->amount.weight, a->amount.weight);
    order = order                    ? order
            : a->caller && b->caller ? function_compare(a->caller, b->caller)
                                     : !a->caller - !b->caller;
    order = order ? order : COMPARE(a->address, b->address);
    order = order ? order : COMPARE(a->line, b->line);
    return order ? order : COMPARE(a->kind, b->kind);
}

static bool add_event(struct profio_callsites *callsites, const struct profile_event *source)
{
    struct event_sites *event = &callsites->events[source->event.index];
    event->has_callers = event_has_callers(callsites->profile, source);
    /* A counted call counts only for its innermost function. The rest of its chain are calls that
     * were still open. */
    size_t limit = source->event.counts_calls ? 1 : SIZE_MAX;
    for (const struct stack *stack = source->stacks; stack; stack = stack->next)
        if (!charge_stack(&(struct walk){callsites->profile, callsites->named, event, stack},
                          limit))
            return false;
    vector_sort(&event->callees, compare_callees);
    for (size_t i = 0; i < event->callees.count; i++) {
        struct callee_entry *callee = event->callees.items[i];
        vector_sort(&callee->sites, compare_sites);
    }
    return event->has_callers ||
           warnings_add(
               &callsites->warnings, "no-callers", NOTICE, NULL,
               "the capture records no callers for %s, so the rows are the sampled addresses "
               "within each function",
               source->event.name);
}

static enum profio_status fill(struct profio_callsites *callsites,
                               const struct profio_profile *profile,
                               const struct profio_callsites_options *given,
                               struct profio_error *error)
{
    *callsites = (struct profio_callsites){.profile = profile};
    struct profio_callsites_options options;
    enum profio_status status = options_read(&options, sizeof options, given, error);
    if (status == PROFIO_OK)
        status = profile_check(profile, PROFIO_MERGE_TASKS, "a list of call sites", error);
    if (status == PROFIO_OK)
        status = choose_by_name(profile, options.functions, &callsites->named, error);
    if (status != PROFIO_OK)
        return status;
    bool ok =
        (callsites->events = calloc(profile->events.count + 1, sizeof *callsites->events)) != NULL;
    for (const struct profile_event *event = NULL;
         ok && (event = profile_next_sampled(profile, event));)
        ok = add_event(callsites, event);
    return fail_memory_unless(ok, error);
}

enum profio_status profio_callsites_create(const struct profio_profile *profile,
                                           const struct profio_callsites_options *options,
                                           struct profio_callsites **callsites,
                                           struct profio_error *error)
{
    *callsites = malloc(sizeof **callsites);
    enum profio_status status =
        *callsites ? fill(*callsites, profile, options, error) : fail_memory(error);
    if (status != PROFIO_OK) {
        profio_callsites_free(*callsites);
        *callsites = NULL;
    }
    return status;
}

const struct profio_callee *profio_callsites_callee(const struct profio_callsites *callsites,
                                                    size_t event, size_t index)
{
    return event < callsites->profile->events.count &&
                   index < callsites->events[event].callees.count
               ? callsites->events[event].callees.items[index]
               : NULL;
}

const struct profio_site *profio_callee_site(const struct profio_callee *callee, size_t index)
{
    const struct callee_entry *entry = (const struct callee_entry *)callee;
    return index < entry->sites.count ? entry->sites.items[index] : NULL;
}

const struct profio_warning *profio_callsites_warning(const struct profio_callsites *callsites,
                                                      size_t index)
{
    return warnings_at(&callsites->warnings, index);
}

void profio_callsites_free(struct profio_callsites *callsites)
{
    if (!callsites)
        return;
    for (size_t i = 0; callsites->events && i < callsites->profile->events.count; i++) {
        struct event_sites *event = &callsites->events[i];
        for (size_t j = 0; j < event->callees.count; j++)
            free(((struct callee_entry *)event->callees.items[j])->sites.items);
        free(event->callees.items);
        table_free(&event->callee_table);
        table_free(&event->site_table);
    }
    free(callsites->events);
    free(callsites->named);
    warnings_free(&callsites->warnings);
    free(callsites);
}
