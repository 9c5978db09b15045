#include "views/calls/callsites.h"

#include "base/error.h"
#include "base/options.h"
#include "model/choice.h"
#include "views/calls/sites.h"

/* The walk along one stack. */
struct walk {
    const struct profio_profile *profile;
    const bool *named, *marks; /* the second is from mark_locations; both may be NULL */
    bool lists_calls;
    struct event_sites *event;
    const struct stack *stack;
};

/* NULL when memory runs out. */
static struct callee_entry *entry_of(const struct walk *walk, uint32_t id)
{
    bool added;
    struct callee_entry *entry =
        table_get(&walk->event->callee_table, &id, sizeof id, sizeof *entry, &added);
    if (!entry || (added && !vector_push(&walk->event->callees, entry)))
        return NULL;
    entry->callee.function = profile_function(walk->profile, id);
    return entry;
}

/* The site is listed with `owner`, which is the callee unless `is_call`. */
static bool charge_site(const struct walk *walk, struct callee_entry *owner, bool is_call,
                        uint32_t callee, struct site_place place)
{
    struct site_key key = site_key_of(callee, place);
    bool added;
    struct site_entry *entry =
        table_get(is_call ? &walk->event->call_table : &walk->event->site_table, &key, sizeof key,
                  sizeof *entry, &added);
    if (!entry || (added && !(is_call ? vector_push(&owner->calls, entry)
                                      : vector_push(&owner->sites, entry))))
        return false;
    if (added) {
        entry->site = site_describe(walk->profile, place);
        entry->site.callee = profile_function(walk->profile, callee);
    }
    amount_charge(&entry->site.amount, &entry->last_stack, walk->stack);
    return true;
}

/* `frame` is one of the location at `depth`. False if its site is not known. */
static bool find_site(const struct walk *walk, size_t depth, const struct frame *frame,
                      struct site_place *place)
{
    const uint32_t *ids = stack_key(walk->stack)->locations + depth;
    return site_within(walk->profile, walk->event->has_callers, ids[0], frame, place) ||
           (depth + 1 < stack_depth(walk->stack) && site_in_caller(walk->profile, ids[1], place));
}

/* A call from an inlined function is one of that, where it has a frame. */
static bool charge_call(const struct walk *walk, size_t depth, const struct frame *frame)
{
    struct site_place place;
    if (frame->function == MISSING_FUNCTION || !find_site(walk, depth, frame, &place) ||
        place.caller == NO_ID)
        return true;
    uint32_t id =
        place.location == NO_ID
            ? place.caller
            : location_frames(walk->profile, profile_location(walk->profile, place.location))
                  ->function;
    if (walk->named && !walk->named[id])
        return true;
    struct callee_entry *caller = entry_of(walk, id);
    return caller && charge_site(walk, caller, true, frame->function, place);
}

static bool charge_caller(const struct walk *walk, struct callee_entry *callee, size_t depth,
                          const struct frame *frame)
{
    bool is_last = depth + 1 == stack_depth(walk->stack);
    struct site_place place;
    if (find_site(walk, depth, frame, &place))
        return charge_site(walk, callee, false, frame->function, place);
    if (!walk->event->has_callers)
        return true;
    if (is_last && stack_location(walk->profile, walk->stack, depth)->kind == FUNCTION_START)
        return charge_site(walk, callee, false, frame->function,
                           (struct site_place){PROFIO_SITE_CALL, NO_ID, NO_ID, {0}});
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
    struct callee_entry *entry = entry_of(walk, id);
    if (!entry)
        return false;
    struct profio_callee *callee = &entry->callee;
    cost_charge(&callee->cost, &entry->last_stack, walk->stack, is_innermost);
    if (!frame)
        amount_add(&callee->without_caller, stack_amount(walk->stack));
    return !frame || charge_caller(walk, entry, depth, frame);
}

/* It looks at no more than `limit` locations. */
static bool charge_stack(const struct walk *walk, size_t limit)
{
    const uint32_t *ids = stack_key(walk->stack)->locations;
    size_t whole = stack_depth(walk->stack), depth = MIN_OF(whole, limit);
    for (size_t i = 0; i < depth; i++) {
        if (walk->marks && !walk->marks[ids[i]] && !(i + 1 < whole && walk->marks[ids[i + 1]]))
            continue;
        const struct frame *first =
            location_frames(walk->profile, profile_location(walk->profile, ids[i]));
        for (const struct frame *frame = first; frame; frame = frame_outer(frame))
            if (!charge_frame(walk, i, frame, i == 0 && frame == first) ||
                (walk->lists_calls && !charge_call(walk, i, frame)))
                return false;
    }
    return depth > 0 || charge_frame(walk, 0, NULL, true);
}

/* By location: whether it is in a named function, or may be called from one. Most frames then need
 * only this small array. NULL when memory runs out. */
static bool *mark_locations(const struct profio_profile *profile, const bool *named)
{
    bool *marks = calloc(profile->shared.locations.count + 1, sizeof *marks);
    for (uint32_t id = 0; marks && id < profile->shared.locations.count; id++) {
        const struct location *location = profile_location(profile, id);
        if (!profile_uses_location(profile, id))
            continue;
        marks[id] = location->call_site != NO_ID;
        for (const struct frame *frame = location_frames(profile, location); frame;
             frame = frame_outer(frame))
            marks[id] |= named[frame->function];
    }
    return marks;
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
    order = order ? order : COMPARE(a->kind, b->kind);
    return order ? order : function_compare(a->callee, b->callee);
}

static bool add_event(struct profio_callsites *callsites, const struct profile_event *source,
                      const bool *marks)
{
    struct event_sites *event = &callsites->events[source->event.index];
    event->has_callers = event_has_callers(callsites->profile, source);
    /* A counted call counts only for its innermost function. The rest of its chain are calls that
     * were still open. */
    size_t limit = source->event.counts_calls ? 1 : SIZE_MAX;
    for (const struct stack *stack = source->stacks; stack; stack = stack->next)
        if (!charge_stack(&(struct walk){callsites->profile, callsites->named, marks,
                                         callsites->lists_calls, event, stack},
                          limit))
            return false;
    vector_sort(&event->callees, compare_callees);
    for (size_t i = 0; i < event->callees.count; i++) {
        struct callee_entry *callee = event->callees.items[i];
        vector_sort(&callee->sites, compare_sites);
        vector_sort(&callee->calls, compare_sites);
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
    if (status == PROFIO_OK && options.flags & ~(size_t)PROFIO_WITH_CALLEES)
        return fail(error, PROFIO_ERROR_ARGUMENT, NULL, "unknown call site flags");
    if (status == PROFIO_OK)
        status = profile_check(profile, PROFIO_MERGE_TASKS, "a list of call sites", error);
    if (status == PROFIO_OK)
        status = choose_by_name(profile, options.functions, options.only, &callsites->named, error);
    if (status != PROFIO_OK)
        return status;
    callsites->lists_calls = options.flags & PROFIO_WITH_CALLEES;
    bool *marks = callsites->named ? mark_locations(profile, callsites->named) : NULL;
    bool ok =
        (marks || !callsites->named) &&
        (callsites->events = calloc(profile->events.count + 1, sizeof *callsites->events)) != NULL;
    for (const struct profile_event *event = NULL;
         ok && (event = profile_next_sampled(profile, event));)
        ok = add_event(callsites, event, marks);
    free(marks);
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

const struct profio_site *profio_callee_call(const struct profio_callee *callee, size_t index)
{
    const struct callee_entry *entry = (const struct callee_entry *)callee;
    return index < entry->calls.count ? entry->calls.items[index] : NULL;
}

const struct profio_site *callsites_next_row(const struct profio_callsites *callsites,
                                             const struct callee_entry *entry, size_t *next)
{
    if (*next < entry->sites.count)
        return entry->sites.items[(*next)++];
    while (callsites->named && *next - entry->sites.count < entry->calls.count) {
        const struct profio_site *call = entry->calls.items[(*next)++ - entry->sites.count];
        if (!callsites->named[call->callee->id])
            return call;
    }
    return NULL;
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
        for (size_t j = 0; j < event->callees.count; j++) {
            struct callee_entry *entry = event->callees.items[j];
            free(entry->sites.items);
            free(entry->calls.items);
        }
        free(event->callees.items);
        table_free(&event->callee_table);
        table_free(&event->site_table);
        table_free(&event->call_table);
    }
    free(callsites->events);
    free(callsites->named);
    warnings_free(&callsites->warnings);
    free(callsites);
}
