#include "fold/gaps.h"

#include "base/hash.h"
#include "symbols/unwind/exits.h"
#include "symbols/unwind/imports.h"

enum {
    ASKS_IF_POSSIBLE = POINTER_OTHER_DATA + 1,
    MOST_VISITS = 512,
    LARGEST_WRAPPER = 256 /* in bytes */
};

struct function_at {
    struct mapped_image *image;
    struct unwinder *unwinder;
    struct extent extent;
};

/* Each function of a route leaves by `exit` for the next. That is NULL if several would do. */
struct route {
    size_t length;
    struct hop {
        struct function_at function;
        const struct exit *exit;
    } hops[LONGEST_ROUTE];
};

/* The routes of one kind. `best` is the shortest. */
struct routes {
    size_t count;
    bool are_alike;        /* they pass the same functions */
    bool leave_same_stack; /* so they differ at most in functions that left by a tail call */
    uint64_t stack;        /* a hash of the functions that the first one leaves there */
    struct route best;
};

struct route_search {
    struct gap_list *list;
    struct function_at goal;
    enum pointer_use use;
    size_t visits;
    struct route present;
    struct routes direct, indirect;
    bool only_wrappers;  /* are looked into, as the first function calls the goal itself */
    bool is_incomplete;  /* some route could not be followed */
    bool has_blind_jump; /* an indirect one that is no route's end, and so may lead to any caller */
    bool has_loose_end;  /* some route led out of sight */
};

enum reach {
    REACHES_NOTHING,
    REACHES_OTHER,
    REACHES_GOAL,
    MAY_REACH_GOAL
};

static bool is_same(struct function_at a, struct function_at b)
{
    return a.image == b.image && a.extent.start == b.extent.start;
}

static enum reach reach_address(const struct route_search *search, struct function_at home,
                                uint64_t address, struct function_at *reached)
{
    if (home.image == search->goal.image && extent_holds(search->goal.extent, address))
        return REACHES_GOAL;
    *reached =
        (struct function_at){home.image, home.unwinder, unwinder_extent(home.unwinder, address)};
    return reached->extent.end ? REACHES_OTHER : REACHES_NOTHING;
}

static enum reach reach_export(const struct route_search *search, struct function_at home,
                               const char *name, struct function_at *reached)
{
    struct extent goal =
        home.image == search->goal.image ? search->goal.extent : (struct extent){0};
    struct export export = unwinder_export(home.unwinder, name, goal);
    if (export.kind == EXPORT_FUNCTION)
        return reach_address(search, home, export.address, reached);
    return export.kind == EXPORT_GOAL           ? REACHES_GOAL
           : export.kind == EXPORT_PERHAPS_GOAL ? MAY_REACH_GOAL
                                                : REACHES_NOTHING;
}

/* An import is looked for in the goal's image, and in the caller's own. */
static enum reach reach_of(const struct route_search *search, struct function_at from,
                           struct callee callee, struct function_at *reached)
{
    if (callee.kind == CALLEE_INDIRECT)
        return MAY_REACH_GOAL;
    enum reach reach = reach_address(search, from, callee.address, reached);
    if (callee.kind == CALLEE_DIRECT || reach == REACHES_GOAL)
        return reach;
    reach = reach_export(search, search->goal, callee.name, reached);
    return reach == REACHES_NOTHING && from.image != search->goal.image
               ? reach_export(search, from, callee.name, reached)
               : reach;
}

static void note_route(struct routes *routes, const struct route *route)
{
    struct route *best = &routes->best;
    uint64_t stack = 0;
    for (size_t i = 0; i < route->length; i++)
        if (route->hops[i].exit->return_address)
            stack = hash_mix(stack + route->hops[i].function.extent.start + 1, HASH_FACTOR);
    if (routes->count++ == 0) {
        *routes = (struct routes){1, true, true, stack, *route};
        return;
    }
    routes->leave_same_stack &= stack == routes->stack;
    size_t shared = 0;
    while (shared < MIN_OF(best->length, route->length) &&
           is_same(route->hops[shared].function, best->hops[shared].function))
        shared++;
    routes->are_alike &= shared == route->length && shared == best->length;

    struct route other = *route;
    if (route->length < best->length) {
        other = *best;
        *best = *route;
    }
    for (size_t i = 0; i < shared; i++)
        if (best->hops[i].exit != other.hops[i].exit)
            best->hops[i].exit = NULL;
}

static bool is_on_route(const struct route *route, struct function_at function)
{
    for (size_t i = 0; i < route->length; i++)
        if (is_same(route->hops[i].function, function))
            return true;
    return false;
}

/* The walk has read the return address of the function that made the call, so that had a frame. */
static bool has_frame_at_call(const struct route *route)
{
    for (size_t i = 0; i < route->length; i++) {
        const struct hop *hop = &route->hops[i];
        if (!hop->exit->return_address)
            continue;
        enum pointer_use use = unwinder_pointer_use(
            hop->function.unwinder, (struct code_place){hop->exit->return_address, false});
        return use == POINTER_OWN_FRAME || use == POINTER_UNKNOWN;
    }
    return true;
}

/* A route is tail calls and calls, of which only the first is made from a frame. */
/* NOLINTNEXTLINE(misc-no-recursion): no deeper than LONGEST_ROUTE */
static void visit(struct route_search *search, struct function_at function, bool has_called)
{
    struct route *route = &search->present;
    if (route->length == LONGEST_ROUTE || search->visits++ >= MOST_VISITS) {
        search->is_incomplete |= search->visits > MOST_VISITS;
        search->has_loose_end = true;
        return;
    }
    const struct exits *exits = unwinder_exits(function.unwinder, function.extent);
    search->has_loose_end |= exits->may_run_on;
    struct hop *hop = &route->hops[route->length++];
    for (size_t i = 0; i < exits->count; i++) {
        *hop = (struct hop){function, &exits->items[i]};
        bool calls = hop->exit->return_address != 0;
        if (calls && (has_called ? !exits->calls_with_no_frame : search->use == POINTER_OWN_FRAME))
            continue;
        bool may_end = calls || has_called || search->use != POINTER_UNTOUCHED;
        struct function_at next;
        enum reach reach = reach_of(search, function, hop->exit->callee, &next);
        if (reach == REACHES_OTHER && !is_on_route(route, next) &&
            (!search->only_wrappers || !(calls || has_called) ||
             next.extent.end - next.extent.start <= LARGEST_WRAPPER))
            visit(search, next, calls || has_called);
        else if (reach >= REACHES_GOAL && may_end && has_frame_at_call(route))
            note_route(reach == REACHES_GOAL ? &search->direct : &search->indirect, route);
        search->has_blind_jump |= reach == MAY_REACH_GOAL && !may_end;
        search->has_loose_end |= reach == REACHES_NOTHING;
    }
    route->length--;
}

/* Where the first function leads to the goal itself, another route is likely only through something
 * small. */
static void search_routes(struct route_search *search, struct function_at first)
{
    const struct exits *exits = unwinder_exits(first.unwinder, first.extent);
    for (size_t i = 0; first.image == search->goal.image && i < exits->count; i++)
        search->only_wrappers |=
            extent_holds(search->goal.extent, exits->items[i].callee.address) &&
            (exits->items[i].return_address != 0) == (search->use != POINTER_OWN_FRAME);
    search->present.hops[0].function = first;
    visit(search, first, false);
}

/* An indirect call may as well lead to something that then goes on to the goal with no frame. */
static bool is_safe_guess(const struct route_search *search, const struct route *route)
{
    const struct hop *last = &route->hops[route->length - 1];
    const struct function_at *goal = &search->goal;
    uint64_t site = last->exit ? last->exit->return_address : 0;
    if ((site && root_by_code(last->function.unwinder, (struct code_place){site, false})) ||
        (last->function.unwinder->is_c_library &&
         root_by_name(last->function.extent.name, false, false)))
        return false;
    if (last->exit && last->exit->callee.kind == CALLEE_IMPORTED)
        return true;
    return !unwinder_may_be_imported(
               goal->unwinder, goal->extent,
               last->function.image == goal->image ? NULL : last->function.unwinder) &&
           !unwinder_has_hidden_caller(goal->unwinder, goal->extent);
}

/* Gives the functions that are known to lie on the way. Returns whether they are all. */
static bool choose_route(struct route_search *search, struct route *route)
{
    struct routes *direct = &search->direct, *indirect = &search->indirect;
    bool is_unique = !search->is_incomplete && !search->has_blind_jump && !search->only_wrappers &&
                     (direct->count == 0) != (indirect->count == 0);
    bool is_plain = direct->best.length == 1 && direct->leave_same_stack && !search->has_blind_jump;
    if (direct->count > 0 && (is_plain || (is_unique && direct->are_alike))) {
        *route = direct->best;
        if (indirect->count > 0 && indirect->best.length == 1)
            route->hops[0].exit = NULL;
        return true;
    }
    if (is_unique && indirect->are_alike && is_safe_guess(search, &indirect->best)) {
        *route = indirect->best;
        return true;
    }
    *route = search->present;
    route->length = 1;
    route->hops[0].exit = NULL;
    return false;
}

/* A jump to a part of the same function is no call, and the part stands for both. */
static bool enters_part(const struct hop *hop, struct function_at next)
{
    return hop->function.image == next.image && unwinder_is_part(next.unwinder, next.extent);
}

static bool add_frames(const struct route_search *search, const struct route *route,
                       struct gap *gap)
{
    struct locations *locations = search->list->facts->locations;
    if (gap->is_open && !locations_find_gap(locations, &gap->frames[gap->count++]))
        return false;
    for (size_t i = route->length; i-- > 0;) {
        const struct hop *hop = &route->hops[i];
        if (!gap->is_open &&
            enters_part(hop, i + 1 < route->length ? hop[1].function : search->goal))
            continue;
        enum address_kind kind = !hop->exit                  ? UNKNOWN_SITE
                                 : hop->exit->return_address ? RETURN_ADDRESS
                                                             : INSIDE_CALL;
        uint64_t address =
            kind == RETURN_ADDRESS
                ? hop->exit->return_address
                : code_plain_address(&hop->function.unwinder->code,
                                     hop->exit ? hop->exit->address : hop->function.extent.start);
        gap->is_repair = true;
        if (!locations_add(locations, search->list->images, hop->function.image, address, kind,
                           &gap->frames[gap->count++]))
            return false;
    }
    return true;
}

/* Another library may have the function, if only one of those that were sampled does. */
static enum reach reach_other_library(const struct route_search *search, const char *name,
                                      struct function_at *reached)
{
    struct table *images = &search->list->images->by_name;
    size_t count = 0;
    for (size_t i = 0; i < table_count(images); i++) {
        struct function_at home = {.image = table_at(images, i)};
        if (home.image->role != ROLE_USER || home.image->original || home.image->trouble != PLACED)
            continue;
        home.unwinder = facts_image_unwinder(search->list->facts, home.image);
        struct function_at found;
        if (home.unwinder && home.unwinder->code.image->kind == IMAGE_MOVABLE &&
            reach_export(search, home, name, &found) == REACHES_OTHER && count++ == 0)
            *reached = found;
    }
    return count == 1 ? REACHES_OTHER : REACHES_NOTHING;
}

static struct function_at function_of(struct fact_list *facts, uint32_t id)
{
    return (struct function_at){location_at(facts->locations, id)->image, facts_unwinder(facts, id),
                                facts_extent(facts, id)};
}

/* The route starts in a function that was interrupted after the goal had returned. */
static bool fill_from(struct route_search *search, struct function_at first, struct gap *gap)
{
    struct route route;
    if (first.extent.end && search->goal.extent.end)
        search_routes(search, first);
    gap->is_open = !choose_route(search, &route);
    return gap->is_open || add_frames(search, &route, gap);
}

/* The call leads to the goal, but the goal had no frame. So it had called itself, if it can. */
static bool fill_recursion(struct route_search *search, struct gap *gap)
{
    if (!unwinder_calls_itself(search->goal.unwinder, search->goal.extent))
        return true;
    search_routes(search, search->goal);
    return search->direct.count == 0 || search->direct.best.length > 1 ||
           !search->direct.leave_same_stack || add_frames(search, &search->direct.best, gap);
}

static bool fill_gap(struct route_search *search, uint32_t caller, struct gap *gap)
{
    struct fact_list *facts = search->list->facts;
    struct function_at from = function_of(facts, caller), first;
    struct route route = {0};
    gap->is_open = !from.unwinder || !search->goal.unwinder;
    if (gap->is_open)
        return true;
    struct code_place place = facts_place(facts, caller);
    if (place.is_interrupted)
        return fill_from(search, from, gap);
    struct callee callee = unwinder_callee(from.unwinder, place.address);
    enum reach reach =
        search->goal.extent.end ? reach_of(search, from, callee, &first) : MAY_REACH_GOAL;
    /* What an indirect function chooses is not always known. */
    if (reach == REACHES_NOTHING && callee.kind == CALLEE_IMPORTED)
        reach = unwinder_has_resolver(search->goal.unwinder, callee.name)
                    ? MAY_REACH_GOAL
                    : reach_other_library(search, callee.name, &first);
    if (reach == REACHES_GOAL && search->use == POINTER_UNTOUCHED)
        return fill_recursion(search, gap);
    if (reach == REACHES_GOAL || (reach == MAY_REACH_GOAL && search->use != POINTER_UNTOUCHED) ||
        (reach == REACHES_OTHER && first.image == search->goal.image &&
         extent_is_part_of(search->goal.extent, first.extent)))
        return true;
    gap->is_open = true;
    if (reach == REACHES_OTHER) {
        search_routes(search, first);
        gap->is_open = !choose_route(search, &route);
    }
    /* Another definition may have been bound, or the recorder may have walked in another way. */
    if (gap->is_open &&
        (search->use == POINTER_UNKNOWN || from.image->role != ROLE_USER ||
         (callee.kind == CALLEE_IMPORTED && search->direct.count + search->indirect.count == 0)))
        route.length = 0;
    return add_frames(search, &route, gap);
}

/* A direct call to a function that cannot go on to the goal by tail calls, as far as can be seen.
 */
static bool leads_elsewhere(struct route_search *search, uint32_t caller)
{
    struct function_at from = function_of(search->list->facts, caller), first;
    struct callee callee =
        unwinder_callee(from.unwinder, facts_place(search->list->facts, caller).address);
    if (callee.kind != CALLEE_DIRECT || !search->goal.extent.end ||
        reach_of(search, from, callee, &first) != REACHES_OTHER ||
        unwinder_is_part(search->goal.unwinder, search->goal.extent))
        return false;
    visit(search, first, false);
    return search->direct.count + search->indirect.count == 0 && !search->has_loose_end;
}

/* `question` is an enum pointer_use or ASKS_IF_POSSIBLE. NULL when memory runs out. */
static struct gap *recall_gap(struct gap_list *list, uint32_t callee, uint32_t caller,
                              unsigned question, bool *is_new)
{
    /* All direct calls of one function lead the same way. */
    uint32_t called = ~facts_with_keys(list->facts, caller)->inverted_callee;
    uint32_t key[] = {facts_is_function_key(called) ? called : caller << 1,
                      facts_with_keys(list->facts, callee)->function, question};
    return table_get(&list->gaps, key, sizeof key, sizeof(struct gap), is_new);
}

const struct gap *gap_between(struct gap_list *list, uint32_t callee, uint32_t caller,
                              enum pointer_use use)
{
    bool is_new;
    struct gap *gap = recall_gap(list, callee, caller, use, &is_new);
    if (!gap || !is_new)
        return gap;
    struct route_search search = {
        .list = list, .goal = function_of(list->facts, callee), .use = use};
    return fill_gap(&search, caller, gap) && facts_grow(list->facts) ? gap : NULL;
}

bool gap_is_impassable(struct gap_list *list, uint32_t callee, uint32_t caller)
{
    bool is_new;
    struct gap *gap = recall_gap(list, callee, caller, ASKS_IF_POSSIBLE, &is_new);
    list->facts->is_out_of_memory |= !gap;
    if (gap && is_new) {
        struct route_search search = {
            .list = list, .goal = function_of(list->facts, callee), .use = POINTER_OWN_FRAME};
        gap->is_open = leads_elsewhere(&search, caller);
    }
    return gap && gap->is_open;
}
