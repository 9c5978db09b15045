#include "fold/unwinding.h"

#include "base/text.h"
#include "fold/builder.h"
#include "fold/chain_marks.h"
#include "symbols/unwind/exits.h"

enum {
    LARGEST_SIGNAL_FRAME = 1 << 20,
    MOST_SITES = 64
};

struct walk {
    struct builder *builder;
    struct fact_list *facts;
    struct process_view view;
    struct thread_state thread;
    uint64_t lowest; /* no further frame lies below this */
    uint32_t *frames;
    size_t depth;
    uint32_t refused; /* the first address in an image that was no return address, or NO_ID */
};

/* False if the machine is not known. A capture that was cut may not name it. */
static bool read_registers(struct walk *walk, const struct profio_user_state *state)
{
    const struct profio_capture *capture = walk->builder->capture;
    const struct machine *machine = machine_named(capture->architecture, state->word_size);
    struct unwinder *sampled = !capture->architecture && walk->depth > 0 && facts_grow(walk->facts)
                                   ? facts_unwinder(walk->facts, walk->frames[0])
                                   : NULL;
    if (sampled)
        machine = machine_named(sampled->code.image->architecture, state->word_size);
    struct thread_state *thread = &walk->thread;
    if (!(thread->convention = machine->convention))
        return false;
    thread->word_size = state->word_size;
    thread->big_endian = capture->big_endian;
    thread->stack = (struct bytes){state->stack, state->stack_size};
    thread->known = 0;
    struct bytes numbers = thread->convention->perf_registers;
    const uint64_t *value = state->registers;
    for (uint64_t mask = state->register_mask; mask; mask &= mask - 1, value++) {
        size_t index = (size_t)__builtin_ctzll(mask);
        if (index < numbers.size && numbers.data[index] != NO_REGISTER)
            thread_set(thread, numbers.data[index], *value);
    }
    return true;
}

/* NO_ID for an address in no image. A signature fills the bits above an address, and how many an
 * address has depends on the kernel. */
static uint32_t locate(struct walk *walk, uint64_t *address, enum address_kind kind)
{
    static const uint8_t widths[] = {64, 48, 47, 42, 39, 36};
    size_t count = walk->thread.convention->signs_return_addresses ? COUNT_OF(widths) : 1;
    uint32_t id = NO_ID;
    for (size_t i = 0; id == NO_ID && i < count; i++) {
        *address &= UINT64_MAX >> (64 - widths[i]);
        if (!locations_find_mapped(&walk->view, *address, kind, &id) ||
            (id >= walk->facts->facts.count && !facts_grow(walk->facts))) {
            walk->facts->is_out_of_memory = true;
            return NO_ID;
        }
    }
    return id;
}

static const struct mapped_image *image_of(const struct walk *walk, uint32_t id)
{
    return location_at(&walk->builder->locations, id)->image;
}

static bool is_generated(const struct mapped_image *image)
{
    return image && (image->request.is_generated || image->request.is_written_later);
}

/* The vdso calls nothing outside itself, so other code returns to it only after a signal. */
static bool is_unseen_restorer(struct walk *walk, uint32_t id, uint32_t callee)
{
    const struct mapped_image *image = image_of(walk, id);
    return facts_standing(walk->facts, id) == STANDING_NO_CODE && image_of(walk, callee) &&
           image != image_of(walk, callee) &&
           (text_starts_with(image->name, "[vdso") || strcmp(image->name, "[sigpage]") == 0);
}

static bool is_acceptable(struct walk *walk, const struct frame_rule *rule, uint32_t id)
{
    enum standing standing = facts_standing(walk->facts, id);
    if (standing == STANDING_SOUND || standing == STANDING_TRAMPOLINE)
        return true;
    uint32_t callee = walk->frames[walk->depth - 1];
    if (standing == STANDING_FALSE)
        return rule->flags & RULE_FROM_TABLE && facts_is_injected(walk->facts, callee);
    return rule->flags & RULE_FROM_TABLE || is_generated(image_of(walk, id)) ||
           is_unseen_restorer(walk, id, callee);
}

/* A stack only grows one way, but a signal's handler may have one of its own. */
static bool makes_progress(const struct walk *walk, const struct frame_rule *rule,
                           struct caller caller)
{
    return rule->flags & RULE_INTERRUPTED || caller.cfa > walk->lowest ||
           (caller.cfa == walk->lowest &&
            (rule->return_address.kind == RECIPE_SUM || walk->thread.convention->has_back_chain));
}

/* Adds the caller that the rule leads to. A return address of 0 ends a stack: `is_last` says so. */
static enum step_result take_step(struct walk *walk, const struct frame_rule *rule, bool *is_last)
{
    struct thread_state *thread = &walk->thread;
    struct caller caller;
    enum step_result result = rule_find_caller(rule, thread, &caller);
    if (result != STEP_DONE || !makes_progress(walk, rule, caller))
        return result == STEP_DONE ? STEP_FAILED : result;
    *is_last |= caller.return_address == 0 && rule->flags & RULE_FROM_TABLE &&
                rule->return_address.kind == RECIPE_SUM;
    uint32_t id = locate(walk, &caller.return_address,
                         rule->flags & RULE_INTERRUPTED ? INTERRUPTED : RETURN_ADDRESS);
    if (id == NO_ID)
        return STEP_FAILED;
    if (!is_acceptable(walk, rule, id)) {
        walk->refused = walk->refused == NO_ID ? id : walk->refused;
        return STEP_FAILED;
    }
    rule_enter_caller(rule, thread, caller);
    unsigned pointer = thread->convention->stack_pointer;
    walk->lowest = thread_knows(thread, pointer) ? thread->values[pointer] : caller.cfa;
    walk->frames[walk->depth++] = id;
    return STEP_DONE;
}

/* Without the restorer's code, the kind of frame shows in where it holds a stack pointer. */
static enum step_result leave_unseen_restorer(struct walk *walk, bool *is_last)
{
    const struct thread_state *thread = &walk->thread;
    const struct convention *convention = thread->convention;
    enum step_result result = STEP_FAILED;
    const struct image *handler = image_of(walk, walk->frames[walk->depth - 2])->found.image;
    for (const struct signal_frame *frame = convention->signal_frames;
         frame && frame->width && result != STEP_DONE; frame++) {
        if (!signal_frame_suits(frame, handler ? handler->address_bytes : thread->word_size))
            continue;
        struct frame_rule rule;
        rule_of_signal_frame(&rule, convention, frame, thread->word_size, thread->big_endian);
        uint64_t saved = 0,
                 address =
                     walk->lowest + (uint64_t)rule_recipe(&rule, convention->stack_pointer)->offset;
        if (thread_load(thread, address, &saved) == STEP_DONE &&
            saved - address < LARGEST_SIGNAL_FRAME)
            result = take_step(walk, &rule, is_last);
    }
    return result;
}

/* Nothing shows that the function keeps a frame pointer, so that may be a further caller's.
 * Generated code is trusted to keep one, as there is no other way through it. */
static enum step_result follow_frame_pointer(struct walk *walk, bool *is_last)
{
    struct frame_rule rule;
    uint32_t callee = walk->frames[walk->depth - 1];
    if (!rule_of_frame_pointer(&rule, walk->thread.convention, walk->thread.word_size) ||
        take_step(walk, &rule, is_last) != STEP_DONE)
        return STEP_FAILED;
    uint32_t caller = walk->frames[walk->depth - 1];
    const struct frame_facts *own = facts_with_keys(walk->facts, callee);
    if (is_generated(image_of(walk, callee)) ||
        (own->standing == STANDING_SOUND &&
         facts_agree(own, facts_with_keys(walk->facts, caller))) ||
        (walk->thread.convention->has_back_chain
             ? !own->is_interrupted
             : facts_pointer_use(walk->facts, callee) == POINTER_OWN_FRAME))
        return STEP_DONE;
    walk->frames[walk->depth++] = caller;
    walk->facts->is_out_of_memory |=
        !locations_find_gap(&walk->builder->locations, &walk->frames[walk->depth - 2]) ||
        !facts_grow(walk->facts);
    return walk->facts->is_out_of_memory ? STEP_FAILED : STEP_DONE;
}

static enum step_result find_caller(struct walk *walk, bool *is_last)
{
    uint32_t id = walk->frames[walk->depth - 1];
    const struct frame_rule *first = facts_rule(walk->facts, id);
    *is_last = first && first->flags & RULE_OUTERMOST;
    enum step_result result = first && !*is_last ? take_step(walk, first, is_last) : STEP_FAILED;
    if (result != STEP_FAILED || *is_last)
        return result;
    struct unwinder *unwinder = facts_unwinder(walk->facts, id);
    if (first && unwinder)
        for (const struct frame_rule *const *rule =
                 unwinder_other_rules(unwinder, facts_place(walk->facts, id));
             *rule && result != STEP_DONE; rule++)
            result = *rule == first ? STEP_FAILED : take_step(walk, *rule, is_last);
    if (result != STEP_DONE && walk->depth > 1 &&
        is_unseen_restorer(walk, id, walk->frames[walk->depth - 2]))
        result = leave_unseen_restorer(walk, is_last);
    if (result == STEP_DONE || (first && first->flags & RULE_FROM_TABLE) ||
        facts_root(walk->facts, id))
        return result == STEP_DONE ? STEP_DONE : STEP_FAILED;
    return follow_frame_pointer(walk, is_last);
}

static enum chain_ending unwind(struct walk *walk)
{
    enum step_result result = STEP_DONE;
    bool is_last = false;
    while (result == STEP_DONE) {
        if (walk->depth + 2 >= MAX_DEPTH)
            return CHAIN_CUT_AT_COPY;
        walk->refused = NO_ID;
        result = find_caller(walk, &is_last);
    }
    uint32_t last = walk->frames[walk->depth - 1];
    if (is_last || result == STEP_PAST_COPY)
        return is_last ? CHAIN_WHOLE : CHAIN_CUT_AT_COPY;
    const struct mapped_image *image = image_of(walk, last);
    /* In clone, a thread that has no caller is the new one. */
    const struct function *function = location_at(&walk->builder->locations, last)->function;
    if (function && root_by_name(function->name, false, false) == THE_ROOT)
        return CHAIN_WHOLE;
    if (image && !is_generated(image) && !facts_unwinder(walk->facts, last))
        return CHAIN_NEEDS_IMAGE;
    if (walk->depth > 1 && walk->facts->facts.items[last].is_interrupted &&
        walk->lowest - walk->thread.stack_address > LARGEST_SIGNAL_FRAME)
        return CHAIN_CUT_AT_OTHER_STACK;
    if (walk->refused == NO_ID)
        return walk->thread.stack.size == 0 ? CHAIN_CUT_AT_COPY : CHAIN_BROKEN_UNWINDING;
    if (facts_standing(walk->facts, walk->refused) == STANDING_NO_CODE)
        return CHAIN_NEEDS_IMAGE;
    /* It may show that its image is another build. */
    if (facts_standing(walk->facts, walk->refused) == STANDING_FALSE) {
        walk->frames[walk->depth++] = walk->refused;
        return CHAIN_ENDS_IN_JUNK;
    }
    return CHAIN_BROKEN_UNWINDING;
}

/* Whether the stack above a call site holds the return address of a direct call of its function. */
static bool is_confirmed(struct walk *walk, uint32_t site)
{
    const struct frame_rule *rule = facts_rule(walk->facts, site);
    struct caller caller;
    if (!rule || rule->flags & RULE_OUTERMOST ||
        rule_find_caller(rule, &walk->thread, &caller) != STEP_DONE)
        return false;
    uint32_t outer = locate(walk, &caller.return_address, RETURN_ADDRESS);
    if (outer == NO_ID || facts_standing(walk->facts, outer) != STANDING_SOUND)
        return false;
    return facts_agree(facts_with_keys(walk->facts, site), facts_with_keys(walk->facts, outer)) ||
           (facts_root(walk->facts, site) && facts_root(walk->facts, outer));
}

/* A return has taken its address off the stack. The caller is known again if the stack confirms the
 * call sites of just one function. Adds one of those, and returns their number; or 0. */
static size_t undo_return(struct walk *walk, uint32_t sampled)
{
    struct unwinder *unwinder = facts_unwinder(walk->facts, sampled);
    const struct exits *entrances =
        unwinder_entrances(unwinder, facts_extent(walk->facts, sampled));
    uint64_t bias = walk->thread.values[REGISTER_PC] - facts_place(walk->facts, sampled).address;
    size_t count = 0;
    for (size_t i = 0; i < entrances->count && entrances->count <= MOST_SITES; i++) {
        uint64_t address = entrances->items[i].return_address + bias;
        uint32_t site =
            entrances->items[i].return_address ? locate(walk, &address, RETURN_ADDRESS) : NO_ID;
        if (site == NO_ID || !is_confirmed(walk, site))
            continue;
        if (count++ > 0 && !facts_share_function(walk->facts, site, walk->frames[walk->depth]))
            return 0;
        walk->frames[walk->depth] = site;
    }
    walk->depth += count > 0;
    return count;
}

static void forget_site(struct walk *walk, uint32_t *frame)
{
    struct builder *builder = walk->builder;
    walk->facts->is_out_of_memory |= !locations_add(
        &builder->locations, builder->images, location_at(&builder->locations, *frame)->image,
        facts_extent(walk->facts, *frame).start, UNKNOWN_SITE, frame);
}

/* Unwinds from registers that x86's PEBS has taken just after the sampled instruction. */
static enum chain_ending unwind_past_instruction(struct walk *walk)
{
    struct thread_state *thread = &walk->thread;
    uint32_t sampled = walk->frames[0];
    struct step step;
    code_read(&facts_unwinder(walk->facts, sampled)->code,
              facts_place(walk->facts, sampled).address, &step);
    size_t sites = step.operation.flow == FLOW_RETURN ? undo_return(walk, sampled) : 1;
    if (sites == 0)
        return CHAIN_BROKEN_BY_SKID;
    if (step.operation.flow == FLOW_CALL)
        walk->lowest = thread->values[thread->convention->stack_pointer] += thread->word_size;
    if (step.operation.flow == FLOW_NEXT) {
        thread->values[REGISTER_PC] += step.operation.size;
        uint32_t next = locate(walk, &thread->values[REGISTER_PC], INTERRUPTED);
        walk->frames[0] = next == NO_ID ? sampled : next;
    }
    enum chain_ending ending = unwind(walk);
    walk->frames[0] = sampled;
    if (sites > 1)
        forget_site(walk, &walk->frames[1]);
    return ending;
}

/* `start` is where the user part starts. A sample may be of an earlier instruction than its
 * registers. */
static bool add_unwound_frames(struct walk *walk, const struct profio_sample *sample, size_t start,
                               struct stack_key *key)
{
    struct thread_state *thread = &walk->thread;
    if (start == 0) {
        start = sample->depth > 0 && sample->pcs[0] != thread->values[REGISTER_PC];
        key->marks = (uint8_t)((key->marks & ~MARK_SKIDDED) | (start ? MARK_SKIDDED : 0));
    }
    walk->depth = start + 1;
    walk->lowest = thread->stack_address = thread->values[thread->convention->stack_pointer];
    if (!locations_find(&walk->view, thread->values[REGISTER_PC], INTERRUPTED,
                        &walk->frames[start]) ||
        !facts_grow(walk->facts))
        return false;
    bool is_past = start == 0 && sample->user_state->is_past_instruction &&
                   thread->convention->pushes_return_address &&
                   facts_unwinder(walk->facts, walk->frames[0]);
    key->ending = (uint8_t)(is_past ? unwind_past_instruction(walk) : unwind(walk));
    return true;
}

static void add_link(struct walk *walk, size_t start, struct stack_key *key)
{
    uint64_t address = walk->thread.values[walk->thread.convention->link];
    uint32_t link = locate(walk, &address, RETURN_ADDRESS), *callers = walk->frames + start + 1;
    if (link == NO_ID)
        return;
    memmove(callers + 1, callers, (walk->depth++ - start - 1) * sizeof *callers);
    *callers = link;
    key->marks |= MARK_HAS_LINK;
}

bool use_user_state(struct builder *builder, const struct queued_sample *queued,
                    struct stack_key *key, size_t *depth)
{
    const struct profio_sample *sample = &queued->sample;
    struct walk walk;
    walk.builder = builder;
    walk.facts = &builder->facts;
    walk.frames = key->locations;
    walk.depth = *depth;
    const struct thread_state *thread = &walk.thread;
    size_t recorded_start = MIN_OF(sample->kernel_depth, sample->depth),
           skid = *depth - sample->depth;
    size_t start = recorded_start > 0 ? recorded_start + skid : 0;
    /* During an exec the registers are still those of the old program, whose stack is gone. */
    bool is_copy = sample->callers == PROFIO_CALLERS_STACK_COPY &&
                   (start == 0 || sample->user_state->stack_size > 0);
    bool has_registers = read_registers(&walk, sample->user_state), ok = true;
    if (has_registers && is_copy && thread_knows(thread, REGISTER_PC) &&
        thread_knows(thread, thread->convention->stack_pointer)) {
        walk.view = process_view_of(&builder->locations, builder->images, queued->process,
                                    sample->kernel, thread->values[REGISTER_PC]);
        ok = add_unwound_frames(&walk, sample, start, key);
    } else if (has_registers && sample->callers == PROFIO_CALLERS_FRAME_POINTERS &&
               recorded_start < sample->depth && thread_knows(thread, thread->convention->link) &&
               !thread->convention->has_back_chain) {
        walk.view = process_view_of(&builder->locations, builder->images, queued->process,
                                    sample->kernel, sample->pcs[recorded_start]);
        add_link(&walk, recorded_start + skid, key);
    }
    *depth = walk.depth;
    return ok && !builder->facts.is_out_of_memory;
}
