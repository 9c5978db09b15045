#include "views/calls/callsites.h"

#include "base/error.h"
#include "base/options.h"
#include "model/choice.h"

/* What tells the sites of one callee apart. */
struct site_place {
    enum profio_site_kind kind;
    uint32_t caller, location; /* each may be NO_ID */
    struct source_line line;
};

struct site_key {
    uint64_t file;
    uint32_t callee, caller, location, line, kind, padding;
};

/* The walk along one stack. */
struct walk {
    const struct profio_profile *profile;
    const bool *named;
    struct event_sites *event;
    const struct stack *stack;
};

static struct profio_site describe_site(const struct profio_profile *profile,
                                        const struct profio_function *callee,
                                        struct site_place place)
{
    struct profio_site site = {
        .callee = callee,
        .caller = place.caller == NO_ID ? NULL : profile_function(profile, place.caller),
        .kind = place.kind,
        .file = source_line_path(place.line),
        .line = source_line_number(place.line)};
    if (place.location == NO_ID)
        return site;
    const struct location *location = profile_location(profile, place.location);
    const struct frame *innermost = &profile->shared.frames.items[location->first_frame];
    site.has_address = true;
    site.address = location->address;
    site.has_offset = location_function(profile, location)->has_address;
    site.offset =
        site.has_offset ? location->address - location_function(profile, location)->address : 0;
    if (!innermost->is_last && innermost->function != NO_ID)
        site.inlined_function = frame_function(profile, innermost)->name;
    return site;
}

static bool charge_site(const struct walk *walk, struct callee_entry *callee,
                        struct site_place place)
{
    const struct profio_function *function = callee->callee.function;
    struct site_key key = {place.line.file ? (uintptr_t)place.line.file->identity : 0,
                           function->id,
                           place.caller,
                           place.location,
                           place.line.number,
                           place.kind,
                           0};
    bool added;
    struct site_entry *entry =
        table_get(&walk->event->site_table, &key, sizeof key, sizeof *entry, &added);
    if (!entry || (added && !vector_push(&callee->sites, entry)))
        return false;
    if (added)
        *entry = (struct site_entry){describe_site(walk->profile, function, place), place.line.file,
                                     NULL};
    amount_charge(&entry->site.amount, &entry->last_stack, walk->stack);
    return true;
}

static struct site_place place_at(const struct profio_profile *profile, enum profio_site_kind kind,
                                  uint32_t id)
{
    const struct location *location = profile_location(profile, id);
    return (struct site_place){kind, kind == PROFIO_SITE_SAMPLE ? NO_ID : location->function,
                               location_has_address(location) ? id : NO_ID,
                               location_line(profile, location)};
}

/* `frame` is one of the location at `depth`. */
static bool charge_caller(const struct walk *walk, struct callee_entry *callee, size_t depth,
                          const struct frame *frame)
{
    const struct profio_profile *profile = walk->profile;
    const uint32_t *ids = stack_key(walk->stack)->locations + depth;
    const struct location *location = profile_location(profile, ids[0]);
    const struct location *outer =
        depth + 1 < stack_depth(walk->stack) ? profile_location(profile, ids[1]) : NULL;
    const struct frame *around = frame_outer(frame);
    if (!walk->event->has_callers)
        return frame != location_frames(profile, location) ||
               charge_site(walk, callee, place_at(profile, PROFIO_SITE_SAMPLE, ids[0]));
    if (around)
        return charge_site(
            walk, callee,
            (struct site_place){PROFIO_SITE_INLINED, around->function, NO_ID, around->line});
    if (location->call_site != NO_ID)
        return charge_site(walk, callee, place_at(profile, PROFIO_SITE_CALL, location->call_site));
    if (location->kind == FUNCTION_START)
        return charge_site(
            walk, callee,
            (struct site_place){PROFIO_SITE_CALL, outer ? outer->function : NO_ID, NO_ID, {0}});
    if (outer && outer->kind != MISSING_CALLERS) {
        bool is_trap = outer->kind == INTERRUPTED || outer->follows_no_call;
        return charge_site(
            walk, callee, place_at(profile, is_trap ? PROFIO_SITE_TRAP : PROFIO_SITE_CALL, ids[1]));
    }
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
