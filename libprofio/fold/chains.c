/* Checks each distinct chain against the code, repairs it, and says how it ends. This comes after
 * the search for wrong builds, which needs the chains as they were recorded. */
#include "fold/builder.h"
#include "fold/checker.h"
#include "symbols/unwind/exits.h"

enum {
    LOWEST_DEPTH_LIMIT = 8
};

/* Copies the frames up to the end of the part. */
static void copy_part(struct checker *checker)
{
    for (uint32_t id; (id = peek(checker, 0)) != NO_ID; checker->next++)
        add_frame(checker, id);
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
    size_t depth = checker->recorded_depth - has_mark(checker, MARK_HAS_LINK) -
                   has_mark(checker, MARK_SKIDDED);
    if (has_mark(checker, MARK_AT_DEPTH_LIMIT))
        return true;
    return depth >= LOWEST_DEPTH_LIMIT && depth == checker->deepest[checker->recorded->event] &&
           ((!has_mark(checker, MARK_LINUX) && (depth & (depth - 1)) == 0) ||
            facts_pointer_use(checker->facts, last) == POINTER_OWN_FRAME);
}

static bool has_code(struct checker *checker, uint32_t id)
{
    return facts_standing(checker->facts, id) == STANDING_SOUND;
}

/* A stripped static program does not show which of its functions start it and its threads. Those
 * never return. */
static bool may_be_unnamed_root(struct checker *checker, uint32_t id)
{
    struct unwinder *unwinder = facts_unwinder(checker->facts, id);
    if (!unwinder || !unwinder->is_static || checker->facts->facts.items[id].is_interrupted)
        return false;
    struct extent extent = facts_extent(checker->facts, id);
    return !extent.name && (!extent.end || !unwinder_exits(unwinder, extent)->returns);
}

static enum chain_ending ending_of_copy(struct checker *checker, uint32_t last)
{
    enum chain_ending ending = (enum chain_ending)checker->recorded->ending;
    if (checker->has_junk || checker->recorded->ending == CHAIN_ENDS_IN_JUNK)
        ending = CHAIN_BROKEN_UNWINDING;
    const struct unwinder *unwinder = facts_unwinder(checker->facts, last);
    return ending == CHAIN_BROKEN_UNWINDING && unwinder && unwinder->is_go ? CHAIN_BROKEN_IN_GO
                                                                           : ending;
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
        return ending_of_copy(checker, last);
    if (!in_kernel && callers == PROFIO_CALLERS_BRANCHES)
        return facts_standing(checker->facts, last) == STANDING_UNMAPPED ||
                       !location_at(checker->facts->locations, last)->function
                   ? CHAIN_UNCHECKED
                   : CHAIN_CUT_AT_BRANCHES;
    bool may_be_root = !in_kernel && may_be_unnamed_root(checker, last);
    if (checker->has_junk || checker->hidden_root)
        return may_be_root && !checker->hidden_root ? CHAIN_UNCHECKED : broken;
    if (!in_kernel && callers == PROFIO_CALLERS_UNWOUND)
        return has_code(checker, last) ? CHAIN_BROKEN_UNWINDING : CHAIN_UNCHECKED;
    if (is_at_depth_limit(checker, last))
        return has_mark(checker, MARK_LINUX) ? CHAIN_CUT_AT_DEPTH : CHAIN_CUT_AT_HWPMC_DEPTH;
    /* A kernel has more entries than can be known by name, and those are not ordinary functions. */
    return has_code(checker, last) && !may_be_root &&
                   (!in_kernel || checker->facts->facts.items[last].is_interrupted ||
                    facts_pointer_use(checker->facts, last) == POINTER_OWN_FRAME)
               ? broken
               : CHAIN_UNCHECKED;
}

/* Where code changes stacks, its table may lead to what an earlier call left on the new one. */
static bool is_stale(struct checker *checker, uint32_t callee, uint32_t caller)
{
    struct frame_facts own = *facts_with_keys(checker->facts, callee),
                       outer = *facts_with_keys(checker->facts, caller);
    return !facts_agree(&own, &outer) && !outer.calls_indirectly && !outer.is_interrupted &&
           own.standing == STANDING_SOUND && outer.standing == STANDING_SOUND &&
           gap_is_impassable(&checker->gaps, callee, caller) &&
           !facts_is_injected(checker->facts, callee);
}

/* Copies a part that profio has unwound. What the tables of another build led to is dropped, and
 * then the result is false. */
static bool copy_unwound(struct checker *checker)
{
    const struct stack_key *recorded = checker->recorded;
    size_t end = checker->real_depth;
    for (; checker->next < end; checker->next++) {
        const struct resolved_address *callee =
            checker->has_wrong_images ? location_at(checker->facts->locations,
                                                    checker->key->locations[checker->depth - 1])
                                      : NULL;
        if (callee && callee->image && !callee->placed && image_looks_wrong(callee->image))
            break;
        if ((checker->has_junk = is_stale(checker, checker->key->locations[checker->depth - 1],
                                          recorded->locations[checker->next])))
            break;
        add_frame(checker, recorded->locations[checker->next]);
        if (recorded->locations[checker->next] == checker->gap)
            checker->key->marks |= CHAIN_SKIPS_IN_COPY;
    }
    bool is_cut_short = checker->next < end && !checker->has_junk;
    checker->real_depth = checker->next;
    checker->next = checker->recorded_depth;
    return !is_cut_short;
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
            ending = copy_unwound(checker) ? ending : CHAIN_NEEDS_IMAGE;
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
static void restore_recorded(struct checker *checker)
{
    const struct stack_key *recorded = checker->recorded;
    bool awaits_link = has_mark(checker, MARK_HAS_LINK);
    size_t parts = has_mark(checker, MARK_IN_KERNEL) ? 0 : 1;
    checker->depth = 0;
    checker->key->marks &= (uint8_t)~CHAIN_REPAIRED;
    for (size_t i = has_mark(checker, MARK_SKIDDED); i < checker->real_depth; i++) {
        add_frame(checker, recorded->locations[i]);
        parts +=
            location_at(checker->facts->locations, recorded->locations[i])->kind == INTERRUPTED;
        i += awaits_link && parts == 2;
        awaits_link &= parts != 2;
    }
}

/* Replaces the first `count` frames of the result. */
static void replace_frames(struct checker *checker, size_t count, const uint32_t *frames,
                           size_t new_count)
{
    uint32_t *result = checker->key->locations;
    memmove(result + new_count, result + count, (checker->depth - count) * sizeof *result);
    memcpy(result, frames, new_count * sizeof *result);
    checker->depth += new_count - count;
}

/* The result has the callers of the place where the interrupt arrived. They are also the sampled
 * instruction's if that is in the same function, in the one that called it, or in one that it has
 * called. Otherwise they are unknown. False when memory runs out. */
static bool start_at_sampled(struct checker *checker)
{
    uint32_t frames[LONGEST_ROUTE + 2] = {checker->recorded->locations[0], checker->gap};
    const uint32_t *result = checker->key->locations;
    for (size_t i = 0; i < MIN_OF(checker->depth, 2u); i++) {
        bool is_as_perf_does = !checker->repairs && has_mark(checker, MARK_LINUX);
        if (is_as_perf_does || facts_share_function(checker->facts, frames[0], result[i])) {
            replace_frames(checker, i + 1, frames, 1);
            return true;
        }
    }
    const struct gap *gap = gap_between(&checker->gaps, frames[0], result[0], POINTER_UNTOUCHED);
    if (!gap)
        return false;
    if (checker->repairs && !gap->is_open) {
        memcpy(frames + 1, gap->frames, gap->count * sizeof *frames);
        replace_frames(checker, 1, frames, 1 + (size_t)gap->count);
        checker->key->marks |= CHAIN_REPAIRED;
        return true;
    }
    checker->key->ending = CHAIN_BROKEN_BY_SKID;
    checker->key->marks = 0;
    replace_frames(checker, checker->depth, frames, checker->repairs ? 2 : 1);
    return true;
}

static bool check_stack(struct checker *checker, struct stack *stack)
{
    const struct stack_key *recorded = checker->recorded = stack_key(stack);
    checker->recorded_depth = stack_depth(stack);
    checker->real_depth = checker->recorded_depth - (recorded->ending == CHAIN_ENDS_IN_JUNK);
    checker->next = has_mark(checker, MARK_SKIDDED);
    checker->depth = checker->hidden_root = 0;
    checker->has_junk = false;
    *checker->key = (struct stack_key){.event = recorded->event, .context = recorded->context};
    bool is_checked = has_mark(checker, MARK_CALLERS) && checker->recorded_depth > 0;
    if (is_checked && !check_chain(checker))
        return false;
    if (!is_checked || !checker->repairs)
        restore_recorded(checker);
    if (has_mark(checker, MARK_SKIDDED) && !start_at_sampled(checker))
        return false;
    const struct stack *placed =
        table_replace_key(&checker->profile->stacks, stack, checker->key,
                          sizeof *checker->key + checker->depth * sizeof(uint32_t), sizeof *stack);
    checker->has_moved_stacks |= placed != stack;
    return placed != NULL;
}

/* Most chains stay as they are, and what is known from earlier ones shows that. Sets the ending of
 * such a chain, and returns whether it is one. */
static inline bool settle_plain(struct checker *checker, struct stack *stack)
{
    struct stack_key *key = stack_key_to_change(stack);
    size_t depth = stack_depth(stack);
    unsigned callers = key->marks & MARK_CALLERS;
    if (depth == 0 ||
        (callers != PROFIO_CALLERS_FRAME_POINTERS && callers != PROFIO_CALLERS_UNWOUND) ||
        key->marks & (MARK_HAS_LINK | MARK_SKIDDED))
        return false;
    const struct frame_facts *facts = checker->facts->facts.items,
                             *callee = &facts[key->locations[0]];
    /* Each frame sets the bit of its `root`, for the last part. */
    unsigned roots = 1u << callee->root;
    for (size_t i = 1; i < depth; i++) {
        const struct frame_facts *caller = &facts[key->locations[i]];
        if (!facts_are_plain_call(callee, caller)) {
            if (!caller->is_interrupted)
                return false;
            roots = 0;
        }
        roots |= 1u << caller->root;
        callee = caller;
    }
    bool is_whole = roots >> (NEAR_ROOT + 1);
    bool is_unchecked = roots == 1u << (NO_ROOT + 1) && callee->standing == STANDING_NO_CODE &&
                        !(key->marks & MARK_AT_DEPTH_LIMIT) &&
                        depth != checker->deepest[key->event];
    if (callee->has_link_step || (!is_whole && !is_unchecked))
        return false;
    key->ending = is_whole ? CHAIN_WHOLE : CHAIN_UNCHECKED;
    key->marks = 0;
    return true;
}

static void link_stacks_anew(struct profio_profile *profile)
{
    for (size_t i = 0; i < profile->events.count; i++)
        ((struct profile_event *)profile->events.items[i])->stacks = NULL;
    for (size_t i = 0; i < table_count(&profile->stacks); i++)
        profile_link_stack(profile, table_at(&profile->stacks, i));
}

static bool check_stacks(struct checker *checker)
{
    struct profio_profile *profile = checker->profile;
    table_seal(&profile->stacks);
    for (size_t i = 0; i < table_count(&profile->stacks); i++) {
        struct stack *stack = stack_in_turn(&profile->stacks, i);
        if ((stack_key(stack)->marks & MARK_CALLERS) != MARK_NAMED &&
            !settle_plain(checker, stack) && !check_stack(checker, stack))
            return false;
    }
    if (checker->has_moved_stacks)
        link_stacks_anew(profile);
    return facts_have_memory(checker->facts);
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
    if (has_wrong_images)
        facts_forget(checker.facts);
    bool ok = checker.key && locations_find_gap(&builder->locations, &checker.gap) &&
              facts_grow(checker.facts) && check_stacks(&checker);
    table_free(&checker.gaps.gaps);
    free(checker.key);
    return ok;
}
