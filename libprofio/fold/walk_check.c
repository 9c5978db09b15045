/* A walk along frame pointers skips the caller of a function that has no frame, does not see tail
 * calls, and yields junk where the register holds other data. The code shows all three. */
#include "fold/checker.h"

#include "symbols/disassembly/calls.h"
#include "symbols/unwind/exits.h"
#include "symbols/unwind/imports.h"

static bool calls(struct checker *checker, uint32_t caller, uint32_t callee)
{
    return caller != NO_ID && facts_agree(facts_with_keys(checker->facts, callee),
                                          facts_with_keys(checker->facts, caller));
}

/* Whether a chain comes back to known code, as it does from generated code that nothing maps. */
static bool comes_back(struct checker *checker)
{
    for (size_t i = checker->next; i < checker->recorded_depth; i++) {
        uint32_t id = checker->recorded->locations[i];
        enum standing standing = facts_standing(checker->facts, id);
        if (standing != STANDING_UNMAPPED)
            return standing == STANDING_SOUND && !checker->facts->facts.items[id].is_interrupted;
    }
    return false;
}

/* Linux reports all code that a process maps, so an address elsewhere is mostly junk. That is the
 * end of most chains through code with no frame pointers, and is quick to see. */
static bool is_plainly_junk(struct checker *checker, uint32_t callee, uint32_t caller,
                            bool in_kernel)
{
    return !in_kernel && has_mark(checker, MARK_LINUX) &&
           facts_standing(checker->facts, caller) == STANDING_UNMAPPED &&
           facts_standing(checker->facts, callee) == STANDING_SOUND && !comes_back(checker);
}

/* A context inherits the frame pointer of the code that made it. A stripped C library does not name
 * its start. */
static bool starts_context(struct checker *checker, uint32_t id)
{
    enum standing standing = facts_standing(checker->facts, id);
    return standing == STANDING_ENTRY
               ? facts_unwinder(checker->facts, id)->is_c_library && facts_root(checker->facts, id)
               : standing == STANDING_TRAMPOLINE && facts_root(checker->facts, id) == THE_ROOT;
}

/* A kernel's chain also holds interrupted instructions, behind the code that takes a trap. Linux
 * checks its own frames, and patches its calls as it runs. */
static bool is_junk(struct checker *checker, uint32_t callee, uint32_t caller, enum pointer_use use,
                    bool in_kernel)
{
    struct frame_facts own = *facts_with_keys(checker->facts, callee);
    enum standing standing = facts_standing(checker->facts, caller);
    if (in_kernel && (has_mark(checker, MARK_LINUX) || standing == STANDING_UNMAPPED ||
                      (!own.is_interrupted && use != POINTER_OWN_FRAME)))
        return false;
    if (!in_kernel && starts_context(checker, callee))
        return true;
    if (standing == STANDING_FALSE || (standing == STANDING_ENTRY && use != POINTER_OWN_FRAME))
        return own.standing != STANDING_TRAMPOLINE && !facts_is_injected(checker->facts, callee);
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
    struct extent extent = facts_extent(checker->facts, id);
    return !extent.end || unwinder_may_be_imported(unwinder, extent, NULL) ||
           unwinder_entrances(unwinder, extent)->count > 0;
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
    enum standing standing = facts_standing(checker->facts, link);
    return standing == STANDING_FALSE || standing == STANDING_UNMAPPED ||
           (facts_share_function(checker->facts, link, sampled) &&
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

/* What the frame pointer is to the caller of a frame, given how the recorder treats a sampled one.
 */
static enum pointer_use use_at(struct checker *checker, uint32_t id)
{
    enum pointer_use use = facts_pointer_use(checker->facts, id);
    return use == POINTER_UNTOUCHED && !has_mark(checker, MARK_LINUX) &&
                   checker->facts->facts.items[id].is_interrupted &&
                   is_known_frameless(facts_unwinder(checker->facts, id),
                                      facts_place(checker->facts, id).address)
               ? POINTER_OWN_FRAME
               : use;
}

/* Deals with a link register in the chain, or its absence. Returns what the frame pointer is to the
 * first caller. */
static enum pointer_use take_link_step(struct checker *checker, uint32_t sampled, bool in_kernel,
                                       struct second_step *second)
{
    struct unwinder *unwinder = facts_unwinder(checker->facts, sampled);
    enum pointer_use use = facts_pointer_use(checker->facts, sampled);
    if (!in_kernel && has_mark(checker, MARK_HAS_LINK))
        return use_link(checker, sampled, use);
    if (!unwinder)
        return POINTER_UNKNOWN;
    if (unwinder->code.convention->has_back_chain && has_mark(checker, MARK_LINUX))
        return sort_out_link(checker, sampled, second);
    if (unwinder->code.convention->has_back_chain)
        return link_state_at(checker, sampled).has_frame ? POINTER_UNKNOWN : POINTER_UNTOUCHED;
    if (!has_mark(checker, MARK_LINUX) || in_kernel || peek(checker, 0) == NO_ID)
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
        if (!facts_are_plain_call(callee, caller))
            break;
        to[count] = from[count];
        callee = caller;
    }
    checker->next += count;
    checker->depth += count;
}

/* A walk that skips to such a function has mostly met no frame at all. Go always keeps them. */
static bool starts_program(struct checker *checker, uint32_t id)
{
    const struct function *function = location_at(checker->facts->locations, id)->function;
    const struct unwinder *unwinder = facts_unwinder(checker->facts, id);
    return facts_root(checker->facts, id) && !(function && is_main_function(function->name)) &&
           !(unwinder && unwinder->is_go);
}

/* Behind a function with its own frame only tail calls are missing, which no stack holds. */
static void note_gap(struct checker *checker, size_t place, uint32_t caller, enum pointer_use use,
                     bool in_kernel)
{
    checker->key->marks |= use == POINTER_OWN_FRAME ? 0 : CHAIN_SKIPS_IN_WALK;
    if (!in_kernel && !checker->hidden_root && starts_program(checker, caller))
        checker->hidden_root = place;
}

bool check_walk(struct checker *checker, bool in_kernel)
{
    struct second_step second = {0};
    uint32_t callee = checker->key->locations[checker->depth - 1], caller;
    bool has_use = checker->facts->facts.items[callee].has_link_step ||
                   (!in_kernel && has_mark(checker, MARK_HAS_LINK));
    enum pointer_use use =
        has_use ? take_link_step(checker, callee, in_kernel, &second) : POINTER_UNKNOWN;
    while ((caller = peek(checker, 0)) != NO_ID && checker->depth < MAX_DEPTH) {
        if (is_plainly_junk(checker, callee, caller, in_kernel))
            break;
        if (!calls(checker, caller, callee) && !(in_kernel && is_unwound_kernel(checker, callee))) {
            use = has_use ? use : use_at(checker, callee);
            if (is_junk(checker, callee, caller, use, in_kernel))
                break;
            size_t place = checker->depth;
            if (!fill_gap(checker, callee, caller, use, in_kernel))
                return false;
            if (checker->depth > place && checker->key->locations[place] == checker->gap)
                note_gap(checker, place, caller, use, in_kernel);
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
