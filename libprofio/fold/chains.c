/* Checks each distinct chain against the code, repairs it, and says how it ends. This comes after
 * the search for wrong builds, which needs the chains as they were recorded. */
#include "fold/builder.h"
#include "fold/chain_marks.h"
#include "fold/gaps.h"
#include "symbols/disassembly/calls.h"
#include "symbols/unwind/exits.h"
#include "symbols/unwind/imports.h"

enum {
    LOWEST_DEPTH_LIMIT = 8,
    MOST_ADDED = LONGEST_ROUTE + 3 /* frames that one step of the check can add */
};

struct checker {
    struct profio_profile *profile;
    struct fact_list *facts;
    struct gap_list gaps;
    bool repairs, has_wrong_images;
    uint32_t gap;            /* the location for missing callers */
    const uint16_t *deepest; /* by event */

    /* The chain that is being checked. */
    const struct stack_key *recorded;
    size_t recorded_depth, next; /* the index of the frame to look at */
    struct stack_key *key;       /* the result, with room for MAX_DEPTH + MOST_ADDED frames */
    size_t depth;
    bool has_junk;
    /* Where a gap lies that hides `main` or a thread's function, if a walk skipped to what starts
     * them; else 0. */
    size_t hidden_root;
};

static bool has_mark(const struct checker *checker, unsigned mark)
{
    return checker->recorded->marks & mark;
}

static void add_frame(struct checker *checker, uint32_t id)
{
    checker->key->locations[checker->depth++] = id;
}

/* The frame so many places behind the next one, or NO_ID past the end of its part. */
static uint32_t peek(const struct checker *checker, size_t distance)
{
    for (size_t i = checker->next; i < checker->recorded_depth; i++) {
        uint32_t id = checker->recorded->locations[i];
        if (facts_with_keys(checker->facts, id)->is_interrupted)
            break;
        if (i == checker->next + distance)
            return id;
    }
    return NO_ID;
}

static bool calls(struct checker *checker, uint32_t caller, uint32_t callee)
{
    return caller != NO_ID && facts_agree(facts_with_keys(checker->facts, callee),
                                          facts_with_keys(checker->facts, caller));
}

/* Whether a chain comes back to known code, as it does from generated code that nothing maps. */
static bool comes_back(struct checker *checker)
{
    for (size_t i = checker->next; i < checker->recorded_depth; i++) {
        const struct frame_facts *facts =
            facts_with_keys(checker->facts, checker->recorded->locations[i]);
        if (facts->standing != STANDING_UNMAPPED)
            return facts->standing == STANDING_SOUND && !facts->is_interrupted;
    }
    return false;
}

/* A kernel's chain also holds interrupted instructions, behind the code that takes a trap. Linux
 * checks its own frames, and patches its calls as it runs. */
static bool is_junk(struct checker *checker, uint32_t callee, uint32_t caller, enum pointer_use use,
                    bool in_kernel)
{
    struct frame_facts own = *facts_with_keys(checker->facts, callee);
    enum standing standing = facts_standing(checker->facts, caller);
    const struct function *function = location_at(checker->facts->locations, callee)->function;
    if (in_kernel && (has_mark(checker, MARK_LINUX) || standing == STANDING_UNMAPPED ||
                      (!own.is_interrupted && use != POINTER_OWN_FRAME)))
        return false;
    if (standing == STANDING_FALSE || (standing == STANDING_ENTRY && use != POINTER_OWN_FRAME))
        return own.standing != STANDING_TRAMPOLINE &&
               !(function && is_injected_function(function->name));
    if (use == POINTER_OWN_FRAME || own.standing != STANDING_SOUND ||
        standing == STANDING_TRAMPOLINE)
        return false;
    /* What starts a program leaves anything in the frame pointer. */
    if (use == POINTER_OTHER_DATA || (!own.is_interrupted && facts_root(checker->facts, callee)))
        return true;
    return standing == STANDING_UNMAPPED && (has_mark(checker, MARK_LINUX) || !comes_back(checker));
}

/* Otherwise it is most likely a signal's handler itself. */
static bool is_called_directly(struct checker *checker, uint32_t id)
{
    struct unwinder *unwinder = facts_unwinder(checker->facts, id);
    struct extent extent =
        unwinder_extent(unwinder, unwinder_instruction(unwinder, facts_place(checker->facts, id)));
    return !extent.end || unwinder_may_be_imported(unwinder, extent, NULL) ||
           unwinder_has_hidden_caller(unwinder, extent, true);
}

/* A kernel's chain stays as it is unless the whole way is known, or the innermost caller is surely
 * missing. False when memory runs out. */
static bool fill_gap(struct checker *checker, uint32_t callee, uint32_t caller,
                     enum pointer_use use, bool in_kernel)
{
    struct frame_facts own = *facts_with_keys(checker->facts, callee),
                       outer = *facts_with_keys(checker->facts, caller);
    bool lacks_caller = use == POINTER_UNTOUCHED && (!in_kernel || own.is_interrupted);
    if (own.standing != STANDING_SOUND || (use == POINTER_OTHER_DATA && in_kernel))
        return true;
    if (outer.standing != STANDING_SOUND || outer.calls_indirectly) {
        if (lacks_caller &&
            (outer.standing != STANDING_TRAMPOLINE || is_called_directly(checker, callee)))
            add_frame(checker, checker->gap);
        return true;
    }
    const struct gap *gap = gap_between(&checker->gaps, callee, caller, use);
    if (!gap || (gap->is_open && in_kernel && !lacks_caller))
        return gap != NULL;
    for (size_t i = 0; i < gap->count; i++)
        add_frame(checker, gap->frames[i]);
    checker->key->marks |= gap->is_repair ? CHAIN_REPAIRED : 0;
    return true;
}

/* What the code at a sampled address shows about the link register and the frame. */
struct link_state {
    bool is_known, holds_return_address, has_frame;
};

static struct link_state link_state_at(struct checker *checker, uint32_t id)
{
    const struct frame_rule *rule = facts_rule(checker->facts, id);
    struct unwinder *unwinder = facts_unwinder(checker->facts, id);
    if (!rule || !unwinder || rule->flags & (RULE_OUTERMOST | RULE_INTERRUPTED))
        return (struct link_state){0};
    const struct convention *convention = unwinder->code.convention;
    return (struct link_state){
        true,
        rule->return_address.kind == RECIPE_SUM && rule->return_address.base == convention->link,
        rule->cfa.kind != RECIPE_SUM || rule->cfa.base != convention->stack_pointer ||
            rule->cfa.offset != 0};
}

/* After a call, the link register leads back into the function itself. */
static bool is_stale_link(struct checker *checker, uint32_t link, uint32_t sampled)
{
    struct frame_facts facts = *facts_with_keys(checker->facts, link);
    return facts.standing == STANDING_FALSE || facts.standing == STANDING_UNMAPPED ||
           (facts.function == facts_with_keys(checker->facts, sampled)->function &&
            !link_state_at(checker, sampled).holds_return_address);
}

/* perf's AArch64 samples have the link register beside the chain. Returns what the frame pointer is
 * to the next frame. */
static enum pointer_use use_link(struct checker *checker, uint32_t sampled, enum pointer_use use)
{
    uint32_t link = checker->recorded->locations[checker->next];
    bool is_needed = use == POINTER_UNTOUCHED || use == POINTER_OTHER_DATA;
    if (!is_needed || link == peek(checker, 1) || is_stale_link(checker, link, sampled) ||
        (use == POINTER_OTHER_DATA && !link_state_at(checker, sampled).holds_return_address)) {
        checker->next++;
        return use;
    }
    checker->key->marks |= CHAIN_REPAIRED;
    for (; use == POINTER_OTHER_DATA && checker->recorded_depth > checker->next + 1;
         checker->recorded_depth--)
        checker->has_junk = true;
    return POINTER_OWN_FRAME;
}

/* How the second caller follows from the first, where that came from the link register. */
struct second_step {
    bool is_stale;        /* the frame behind the first caller is none */
    enum pointer_use use; /* in place of the first caller's own, unless it is unknown */
};

/* On PowerPC, Linux lists the link register and then the first saved return address, and leaves it
 * to the reader which of them is one. */
static enum pointer_use sort_out_link(struct checker *checker, uint32_t sampled,
                                      struct second_step *second)
{
    struct link_state state = link_state_at(checker, sampled);
    uint32_t link = peek(checker, 0), saved = peek(checker, 1);
    if (link == NO_ID || !state.is_known)
        return POINTER_OWN_FRAME;
    if (is_stale_link(checker, link, sampled) || (link == saved && state.has_frame)) {
        checker->next++;
        return state.has_frame ? POINTER_OWN_FRAME : POINTER_UNTOUCHED;
    }
    second->is_stale = saved != NO_ID && state.has_frame && state.holds_return_address &&
                       (!calls(checker, saved, link) || calls(checker, peek(checker, 2), link));
    return POINTER_OWN_FRAME;
}

static bool is_known_frameless(const struct unwinder *unwinder, uint64_t address)
{
    for (const struct bytes *code = unwinder->code.convention->known_frameless; code && code->data;
         code++)
        if (image_holds_code(unwinder->code.image, address, *code))
            return true;
    return false;
}

/* What the frame pointer is to the first caller, given how the recorder treats a sampled frame. */
static enum pointer_use start_walk(struct checker *checker, uint32_t sampled, bool in_kernel,
                                   struct second_step *second)
{
    struct unwinder *unwinder = facts_unwinder(checker->facts, sampled);
    enum pointer_use use = facts_pointer_use(checker->facts, sampled);
    if (!in_kernel && has_mark(checker, MARK_HAS_LINK))
        return use_link(checker, sampled, use);
    if (!unwinder || (has_mark(checker, MARK_SKIDDED) && checker->depth == 1))
        return POINTER_UNKNOWN;
    const struct convention *convention = unwinder->code.convention;
    if (!has_mark(checker, MARK_LINUX)) {
        if (convention->has_back_chain)
            return link_state_at(checker, sampled).has_frame ? POINTER_UNKNOWN : POINTER_UNTOUCHED;
        return use == POINTER_UNTOUCHED &&
                       is_known_frameless(unwinder, facts_place(checker->facts, sampled).address)
                   ? POINTER_OWN_FRAME
                   : use;
    }
    if (convention->has_back_chain)
        return sort_out_link(checker, sampled, second);
    if (!convention->linux_starts_with_link || in_kernel || peek(checker, 0) == NO_ID)
        return use;
    /* The return address of the frame record that the frame pointer leads to is lost. */
    if (is_stale_link(checker, peek(checker, 0), sampled)) {
        checker->next++;
        return use == POINTER_OWN_FRAME ? POINTER_UNTOUCHED : use;
    }
    second->use = use == POINTER_OWN_FRAME ? POINTER_UNKNOWN : use;
    return POINTER_OWN_FRAME;
}

/* Linux unwinds with ORC tables where it has them, and on MIPS by reading prologues. */
static bool is_unwound_kernel(struct checker *checker, uint32_t id)
{
    const struct unwinder *unwinder = facts_unwinder(checker->facts, id);
    return has_mark(checker, MARK_LINUX) && unwinder && unwinder->has_own_unwinder;
}

/* Copies the frames up to the end of the part. */
static void copy_part(struct checker *checker)
{
    for (uint32_t id; (id = peek(checker, 0)) != NO_ID; checker->next++)
        add_frame(checker, id);
}

/* Copies the frames whose calls lead straight to the frame before them, which are nearly all. */
static inline void copy_plain_calls(struct checker *checker)
{
    const struct frame_facts *facts = checker->facts->facts.items;
    const uint32_t *from = checker->recorded->locations + checker->next;
    uint32_t *to = checker->key->locations + checker->depth;
    size_t count = 0, most = MIN_OF(checker->recorded_depth - checker->next,
                                    MAX_DEPTH - MIN_OF(checker->depth, (size_t)MAX_DEPTH));
    for (const struct frame_facts *callee = &facts[to[-1]]; count < most; count++) {
        const struct frame_facts *caller = &facts[from[count]];
        if (!facts_agree(callee, caller) &&
            !(caller->calls_indirectly && callee->use == POINTER_OWN_FRAME + 1))
            break;
        to[count] = from[count];
        callee = caller;
    }
    checker->next += count;
    checker->depth += count;
}

static bool starts_program(struct checker *checker, uint32_t id)
{
    const struct function *function = location_at(checker->facts->locations, id)->function;
    return facts_root(checker->facts, id) && !(function && is_main_function(function->name));
}

/* Checks a part that was found by walking frame pointers, from behind its sampled frame. False when
 * memory runs out. */
static bool check_walk(struct checker *checker, bool in_kernel)
{
    struct second_step second = {0};
    uint32_t callee = checker->key->locations[checker->depth - 1], caller;
    enum pointer_use use = start_walk(checker, callee, in_kernel, &second);
    for (bool has_use = true; (caller = peek(checker, 0)) != NO_ID && checker->depth < MAX_DEPTH;) {
        if (!calls(checker, caller, callee) && !(in_kernel && is_unwound_kernel(checker, callee))) {
            use = has_use ? use : facts_pointer_use(checker->facts, callee);
            if (is_junk(checker, callee, caller, use, in_kernel))
                break;
            size_t place = checker->depth;
            if (!fill_gap(checker, callee, caller, use, in_kernel))
                return false;
            if (!in_kernel && checker->depth > place &&
                checker->key->locations[place] == checker->gap && !checker->hidden_root &&
                starts_program(checker, caller))
                checker->hidden_root = place;
        }
        add_frame(checker, caller);
        checker->next++;
        if (second.is_stale)
            checker->next++;
        use = second.use;
        has_use = use != POINTER_UNKNOWN;
        second = (struct second_step){0};
        if (!has_use)
            copy_plain_calls(checker);
        callee = checker->key->locations[checker->depth - 1];
    }
    for (; peek(checker, 0) != NO_ID; checker->next++)
        checker->has_junk = true;
    return true;
}

static bool has_root(struct checker *checker, size_t start)
{
    for (size_t i = checker->hidden_root ? checker->hidden_root : checker->depth; i-- > start;)
        if (facts_root(checker->facts, checker->key->locations[i]))
            return true;
    return false;
}

/* A log does not state its limit, and perf states only one that the user gave. A limit shows as the
 * greatest depth, at a usual number or in a frame from which the walk could have gone on. */
static bool is_at_depth_limit(struct checker *checker, uint32_t last)
{
    size_t depth = checker->recorded_depth - has_mark(checker, MARK_HAS_LINK);
    if (has_mark(checker, MARK_AT_DEPTH_LIMIT))
        return true;
    return depth >= LOWEST_DEPTH_LIMIT && depth == checker->deepest[checker->recorded->event] &&
           ((!has_mark(checker, MARK_LINUX) && (depth & (depth - 1)) == 0) ||
            facts_pointer_use(checker->facts, last) == POINTER_OWN_FRAME);
}

static bool has_code(struct checker *checker, uint32_t id)
{
    struct unwinder *unwinder = facts_unwinder(checker->facts, id);
    if (facts_standing(checker->facts, id) != STANDING_SOUND || !unwinder)
        return false;
    struct code_place place = facts_place(checker->facts, id);
    return !place.is_interrupted || !unwinder_is_blank(unwinder, place);
}

/* `start` is where the last part of the chain starts. */
static enum chain_ending ending_of(struct checker *checker, size_t start, bool in_kernel)
{
    enum profio_callers callers = (enum profio_callers)(checker->recorded->marks & MARK_CALLERS);
    uint32_t last = checker->key->locations[checker->depth - 1];
    enum chain_ending broken = in_kernel ? CHAIN_BROKEN_IN_KERNEL : CHAIN_BROKEN_POINTERS;
    if (has_root(checker, start))
        return CHAIN_WHOLE;
    if (!in_kernel && callers == PROFIO_CALLERS_STACK_COPY)
        return checker->recorded->ending == CHAIN_ENDS_IN_JUNK
                   ? CHAIN_BROKEN_UNWINDING
                   : (enum chain_ending)checker->recorded->ending;
    if (!in_kernel && callers == PROFIO_CALLERS_BRANCHES)
        return facts_standing(checker->facts, last) == STANDING_UNMAPPED ||
                       !location_at(checker->facts->locations, last)->function
                   ? CHAIN_UNCHECKED
                   : CHAIN_CUT_AT_BRANCHES;
    if (checker->has_junk || checker->hidden_root)
        return broken;
    if (!in_kernel && callers == PROFIO_CALLERS_UNWOUND)
        return has_code(checker, last) ? CHAIN_BROKEN_UNWINDING : CHAIN_UNCHECKED;
    if (is_at_depth_limit(checker, last))
        return CHAIN_CUT_AT_DEPTH;
    /* A kernel has more entries than can be known by name, and those are not ordinary functions. */
    return has_code(checker, last) &&
                   (!in_kernel || facts_with_keys(checker->facts, last)->is_interrupted ||
                    facts_pointer_use(checker->facts, last) == POINTER_OWN_FRAME)
               ? broken
               : CHAIN_UNCHECKED;
}

/* Copies a part that profio has unwound. What the tables of another build led to is dropped. */
static enum chain_ending copy_unwound(struct checker *checker)
{
    const struct stack_key *recorded = checker->recorded;
    size_t end = checker->recorded_depth - (recorded->ending == CHAIN_ENDS_IN_JUNK);
    for (; checker->next < end; checker->next++) {
        const struct resolved_address *callee =
            checker->has_wrong_images ? location_at(checker->facts->locations,
                                                    checker->key->locations[checker->depth - 1])
                                      : NULL;
        if (callee && callee->image && !callee->placed && callee->image->found.image)
            break;
        add_frame(checker, recorded->locations[checker->next]);
    }
    bool is_cut_short = checker->next < end;
    checker->next = checker->recorded_depth;
    return is_cut_short ? CHAIN_NEEDS_IMAGE : CHAIN_UNCHECKED;
}

/* Fills in the checker's key. False when memory runs out. */
static bool check_chain(struct checker *checker)
{
    enum profio_callers callers = (enum profio_callers)(checker->recorded->marks & MARK_CALLERS);
    bool in_kernel = has_mark(checker, MARK_IN_KERNEL);
    enum chain_ending ending = CHAIN_UNCHECKED;
    size_t start = 0;
    for (; checker->next < checker->recorded_depth;
         in_kernel &= checker->next == checker->recorded_depth) {
        if (checker->has_junk) {
            ending = CHAIN_BROKEN_IN_KERNEL;
            add_frame(checker, checker->gap);
        }
        checker->has_junk = false;
        start = checker->depth;
        add_frame(checker, checker->recorded->locations[checker->next++]);
        if (in_kernel || callers == PROFIO_CALLERS_FRAME_POINTERS) {
            if (!check_walk(checker, in_kernel))
                return false;
        } else if (callers == PROFIO_CALLERS_STACK_COPY) {
            ending = MAX_OF(ending, copy_unwound(checker));
        } else {
            copy_part(checker);
        }
    }
    bool ends_in_gap =
        !checker->hidden_root && (ending != CHAIN_BROKEN_IN_KERNEL || !has_root(checker, start));
    ending = ending ? ending : ending_of(checker, start, in_kernel);
    checker->key->ending = (uint8_t)ending;
    if (ending > CHAIN_WHOLE && ends_in_gap)
        add_frame(checker, checker->gap);
    return true;
}

/* Takes back the repairs, and leaves out only what the recorder did not put into the chain. */
static void restore_recorded(struct checker *checker, size_t depth)
{
    const struct stack_key *recorded = checker->recorded;
    bool awaits_link = has_mark(checker, MARK_HAS_LINK);
    size_t parts = has_mark(checker, MARK_IN_KERNEL) ? 0 : 1;
    depth -= recorded->ending == CHAIN_ENDS_IN_JUNK;
    checker->depth = 0;
    checker->key->marks = 0;
    for (size_t i = 0; i < depth; i++) {
        add_frame(checker, recorded->locations[i]);
        parts +=
            location_at(checker->facts->locations, recorded->locations[i])->kind == INTERRUPTED;
        i += awaits_link && parts == 2;
        awaits_link &= parts != 2;
    }
}

static bool check_stack(struct checker *checker, struct stack *stack)
{
    const struct stack_key *recorded = checker->recorded = stack_key(stack);
    size_t depth = checker->recorded_depth = stack_depth(stack);
    checker->next = checker->depth = checker->hidden_root = 0;
    checker->has_junk = false;
    *checker->key = (struct stack_key){.event = recorded->event, .context = recorded->context};
    bool is_checked = has_mark(checker, MARK_CALLERS) && depth > 0;
    if (is_checked && !check_chain(checker))
        return false;
    if (!is_checked || !checker->repairs)
        restore_recorded(checker, depth);
    struct frame_facts *facts = checker->facts->facts.items;
    for (size_t i = 0; i < checker->depth; i++)
        facts[checker->key->locations[i]].is_used = true;
    stack =
        table_replace_key(&checker->profile->stacks, stack, checker->key,
                          sizeof *checker->key + checker->depth * sizeof(uint32_t), sizeof *stack);
    if (stack)
        profile_link_stack(checker->profile, stack);
    return stack != NULL;
}

/* What only junk or an unused link register led to must not show anywhere. */
static bool list_used_locations(const struct checker *checker)
{
    struct profio_profile *profile = checker->profile;
    const struct fact_list *facts = checker->facts;
    bool *used = profile->used_locations = arena_alloc(&profile->arena, facts->facts.count + 1);
    for (uint32_t id = 0; used && id < facts->facts.count; id++) {
        uint32_t site = location_at(facts->locations, id)->call_site;
        used[id] |= facts->facts.items[id].is_used;
        if (site != NO_ID)
            used[site] = used[*(const uint32_t *)table_key(location_at(facts->locations, id))] =
                true;
    }
    return used != NULL;
}

static bool check_stacks(struct checker *checker)
{
    struct profio_profile *profile = checker->profile;
    table_seal(&profile->stacks);
    for (size_t i = 0; i < profile->events.count; i++)
        ((struct profile_event *)profile->events.items[i])->stacks = NULL;
    for (size_t i = 0; i < table_count(&profile->stacks); i++) {
        struct stack *stack = table_at(&profile->stacks, i);
        fetch_near(stack, FETCH_AHEAD);
        if (!check_stack(checker, stack))
            return false;
    }
    return facts_have_memory(checker->facts) && list_used_locations(checker);
}

bool check_chains(struct builder *builder, bool has_wrong_images)
{
    if (!builder->has_chains)
        return true;
    struct checker checker = {
        .profile = builder->profile,
        .facts = &builder->facts,
        .gaps = {&builder->facts, builder->images, {0}},
        .repairs = !builder_has(builder, PROFIO_NO_REPAIR),
        .has_wrong_images = has_wrong_images,
        .deepest = builder->deepest_chains,
        .key = malloc(sizeof *checker.key + 2 * sizeof(uint32_t) * (MAX_DEPTH + MOST_ADDED))};
    facts_forget(checker.facts);
    bool ok = checker.key && locations_find_gap(&builder->locations, &checker.gap) &&
              facts_grow(checker.facts) && check_stacks(&checker);
    table_free(&checker.gaps.gaps);
    free(checker.key);
    return ok;
}
