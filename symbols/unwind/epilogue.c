#include "symbols/unwind/epilogue.h"

#include "base/bounds.h"
#include "symbols/unwind/path.h"

struct search {
    struct code *code;
    struct extent extent;
    struct path_queue queue, guesses;
    struct table reached;
    size_t steps_left;
    struct epilogue result;
};

static struct recipe recipe_for(struct value value)
{
    return value.kind <= RECIPE_LOADED && value.base < REGISTER_PC
               ? recipe_of((enum recipe_kind)value.kind, value.base, value.offset)
               : (struct recipe){0};
}

static bool is_in_frame(const struct convention *convention, struct value value)
{
    return value.base == convention->stack_pointer ? value.offset >= 0
                                                   : convention->preserved >> value.base & 1;
}

/* A path that runs out of its function ends up returning to a stale link, or to nothing known. */
static void note_return(struct search *search, const struct path *path, struct value destination)
{
    struct code *code = search->code;
    const struct convention *convention = code->convention;
    struct value stack = path->registers[convention->stack_pointer];
    bool is_saved = destination.kind == RECIPE_LOADED && is_in_frame(convention, destination);
    bool is_held =
        destination.kind == RECIPE_SUM && destination.offset == 0 && destination.base < REGISTER_PC;
    if (stack.kind != RECIPE_SUM || !is_in_frame(convention, stack) || (!is_saved && !is_held))
        return;
    struct frame_rule rule = {.cfa = recipe_for(stack), .return_address = recipe_for(destination)};
    if (is_saved && destination.base == stack.base)
        rule.return_address =
            recipe_of(RECIPE_LOADED, BASE_CFA, (int64_t)destination.offset - stack.offset);
    for (uint64_t mask = convention->preserved; mask; mask &= mask - 1) {
        unsigned number = (unsigned)__builtin_ctzll(mask);
        struct value value = path->registers[number];
        rule_add(&rule, number,
                 value.kind == RECIPE_LOADED && value.base == stack.base
                     ? recipe_of(RECIPE_LOADED, BASE_CFA, (int64_t)value.offset - stack.offset)
                     : recipe_for(value));
    }
    bool is_doubtful = path->is_guess && rule_is_at_entry(&rule, convention, code->word_size);
    if (!is_doubtful || !search->result.rule)
        search->result = (struct epilogue){code_keep_rule(code, &rule), !path->mark, is_doubtful};
}

/* The function that is jumped to will return for this one. */
static void note_tail_call(struct search *search, struct path *path, struct value via)
{
    const struct convention *convention = search->code->convention;
    struct value link = path->registers[convention->link],
                 *stack = &path->registers[convention->stack_pointer];
    if (convention->pushes_return_address) {
        struct step exit = {.operation.via = REGISTER_PC};
        add_transfer(&exit.operation, true, REGISTER_PC, convention->stack_pointer, 0,
                     search->code->word_size);
        link = path_leave(path, search->code, &exit);
    } else if (link.kind != RECIPE_LOADED && via.kind == RECIPE_LOADED && via.base == stack->base &&
               via.offset < stack->offset) {
        link = via; /* old Thumb code returns by `pop {r3}; bx r3` */
    }
    note_return(search, path, link);
}

static bool has_left_frame(const struct convention *convention, const struct path *path)
{
    struct value stack = path->registers[convention->stack_pointer],
                 link = path->registers[convention->link];
    return stack.kind == RECIPE_SUM &&
           (stack.base != convention->stack_pointer || stack.offset > 0 ||
            (link.kind == RECIPE_LOADED && link.base == stack.base && link.offset < stack.offset));
}

static void add_path(struct search *search, struct path_queue *queue, const struct path *path,
                     bool is_deferred)
{
    bool added;
    if (code_check_memory(search->code, table_get(&search->reached, &path->address,
                                                  sizeof path->address, 0, &added)) &&
        added)
        path_queue_add(queue, search->code, path, is_deferred);
}

/* A jump to an unknown place is a switch or a tail call. The code behind it is then mostly a case,
 * or another function, and either returns as the real destination does. */
static void leave(struct search *search, struct path path, const struct step *step)
{
    const struct operation *jump = &step->operation;
    struct value via = path_leave(&path, search->code, step);
    if (jump->flow == FLOW_RETURN) {
        note_return(search, &path, via);
    } else if (jump->destination == TO_ADDRESS || (jump->destination == TO_CASE && jump->target)) {
        add_path(search, &search->queue, &path, false);
    } else if (jump->destination == TO_FUNCTION || jump->destination == TO_SLOT ||
               has_left_frame(search->code->convention, &path)) {
        note_tail_call(search, &path, via);
    } else {
        path.address = step->next;
        path.mark = path.is_guess = true;
        add_path(search, &search->guesses, &path, true);
    }
}

/* On x86, running into the next function leaves no trace, so the signs of that must be heeded. */
static bool has_run_out(const struct search *search, const struct path *path,
                        const struct step *step, bool is_just_behind_call)
{
    if (search->extent.end)
        return code_plain_address(search->code, path->address) == search->extent.end &&
               path->is_behind_call;
    return is_just_behind_call && step->operation.is_padding &&
           search->code->convention->pushes_return_address;
}

static void follow(struct search *search, struct path *path)
{
    struct step step;
    const struct operation *operation = &step.operation;
    for (bool is_first = true; search->steps_left > 0; is_first = false) {
        search->steps_left--;
        path_read(path, search->code, &step);
        if (operation->flow == FLOW_STOP || path->has_strayed ||
            has_run_out(search, path, &step, is_first && path->is_behind_call))
            return;
        if (!path->has_skipped && starts_conditional_return(search->code->convention, operation)) {
            struct path taken = *path;
            struct step certain = step;
            certain.operation.is_conditional = false;
            taken.takes_conditions = true;
            path_pass(&taken, search->code, &certain);
            path_queue_add(&search->queue, search->code, &taken, false);
        }
        if (operation->flow >= FLOW_JUMP && !path->has_skipped)
            leave(search, *path, &step);
        if ((operation->flow >= FLOW_JUMP && !operation->is_conditional) ||
            (search->result.rule && !search->result.is_doubtful))
            return;
        path_pass(path, search->code, &step);
        path->mark |= operation->flow == FLOW_CALL;
        if (operation->flow != FLOW_NEXT) {
            if (operation->is_conditional || !code_never_returns(search->code, operation))
                add_path(search, &search->queue, path, operation->flow == FLOW_CALL);
            return;
        }
    }
}

struct epilogue epilogue_search(struct code *code, uint64_t address, bool is_interrupted,
                                struct extent extent)
{
    const struct convention *convention = code->convention;
    struct search search = {
        .code = code, .extent = extent, .steps_left = MAX_SEARCHED_INSTRUCTIONS};
    struct path path;
    path_start(&path, address,
               is_interrupted ? UINT64_MAX
                              : convention->preserved | REGISTER_BIT(convention->stack_pointer));
    if (!is_interrupted) {
        path.registers[convention->link].kind = VALUE_STALE_LINK;
        path.mark = path.is_behind_call = true;
        struct step call;
        if (code_read_call(code, address, &call) && code_never_returns(code, &call.operation))
            return search.result;
    }
    do
        follow(&search, &path);
    while ((!search.result.rule || search.result.is_doubtful) &&
           (path_queue_take(&search.queue, &path) || path_queue_take(&search.guesses, &path)));
    path_queue_free(&search.queue);
    path_queue_free(&search.guesses);
    table_free(&search.reached);
    return search.result;
}
