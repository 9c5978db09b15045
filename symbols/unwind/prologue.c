#include "symbols/unwind/prologue.h"

#include "base/bounds.h"
#include "symbols/unwind/opening.h"
#include "symbols/unwind/path.h"

enum {
    MOST_ROWS = UINT8_MAX,
    FURTHEST_PROLOGUE = 1 << 14,
    MOST_PROLOGUES = 32,
    LONGEST_PADDING = 11,
    X86_ALIGNMENT = 16, /* of the stack at a call, and mostly of functions */
    THUMB_FRAME_POINTER = 7
};

struct analysis {
    struct code *code;
    struct frame_map *map;
    struct path_queue queue;
    /* Paths met with different stack pointers, as after alloca or in a loop that probes the stack.
     */
    bool has_conflict;
    bool ignores_stack_pointer;
    bool may_return, loses_link;
    /* The function's end is not known, so paths stray into data and other functions. */
    bool may_stray;
    struct frame_row rows[MOST_ROWS];
};

static int32_t offset_in_stack(const struct convention *convention, struct value value)
{
    return value.kind == RECIPE_SUM && value.base == convention->stack_pointer ? value.offset
                                                                               : STACK_UNKNOWN;
}

static int32_t stack_offset_of(const struct code *code, const struct path *path)
{
    return offset_in_stack(code->convention, path->registers[code->convention->stack_pointer]);
}

/* To realign its stack, gcc's x86 code may copy the return address, make a frame there and save the
 * CFA in that. Gives where such a frame holds a value, if it does. */
static struct recipe find_realigned(const struct convention *convention, const struct path *path,
                                    struct value value)
{
    struct value pointer = path->registers[convention->frame_pointer];
    for (size_t i = 0;
         pointer.kind == RECIPE_SUM && pointer.base == BASE_REALIGNED && i < path->slot_count;
         i++) {
        const struct slot *slot = &path->slots[i];
        if (slot->address.base == BASE_REALIGNED && value_equals(slot->value, value))
            return recipe_of(RECIPE_LOADED, convention->frame_pointer,
                             (int64_t)slot->address.offset - pointer.offset);
    }
    return (struct recipe){0};
}

/* `at_entry` is the CFA as an offset from the first stack pointer. */
static struct recipe find_cfa(const struct analysis *analysis, const struct path *path,
                              int64_t at_entry)
{
    const struct convention *convention = analysis->code->convention;
    struct recipe saved = find_realigned(
        convention, path,
        (struct value){(int32_t)at_entry, RECIPE_SUM, (uint8_t)convention->stack_pointer});
    if (saved.kind != RECIPE_UNKNOWN)
        return saved;
    unsigned choices[] = {convention->stack_pointer, convention->frame_pointer};
    for (unsigned i = analysis->ignores_stack_pointer; i < COUNT_OF(choices) + REGISTER_PC; i++) {
        unsigned number = i < COUNT_OF(choices) ? choices[i] : i - (unsigned)COUNT_OF(choices);
        int32_t offset = offset_in_stack(convention, path->registers[number]);
        if (offset != STACK_UNKNOWN &&
            (i == 0 || convention->preserved >> number & 1 || (at_entry > 0 && offset == at_entry)))
            return recipe_of(RECIPE_SUM, number, at_entry - offset);
    }
    return (struct recipe){0};
}

static const struct slot *find_saved(const struct convention *convention, const struct path *path,
                                     unsigned number)
{
    for (size_t i = 0; i < path->slot_count; i++)
        if (value_equals(path->slots[i].value, first_value(number)) &&
            offset_in_stack(convention, path->slots[i].address) != STACK_UNKNOWN)
            return &path->slots[i];
    return NULL;
}

/* The stack is preferred, as another path to this place may have changed the register. A slot below
 * the stack pointer is not in a copy of the stack. */
static struct recipe find_value(const struct code *code, const struct path *path, unsigned number,
                                int64_t at_entry)
{
    const struct slot *slot = find_saved(code->convention, path, number);
    struct recipe in_slot =
        slot ? recipe_of(RECIPE_LOADED, BASE_CFA, slot->address.offset - at_entry)
             : find_realigned(code->convention, path, first_value(number));
    if (slot ? slot->address.offset >= stack_offset_of(code, path) : in_slot.kind != RECIPE_UNKNOWN)
        return in_slot;
    if (value_equals(path->registers[number], first_value(number)))
        return recipe_of(RECIPE_SUM, number, 0);
    for (unsigned other = 0; !slot && other < REGISTER_PC; other++)
        if (value_equals(path->registers[other], first_value(number)))
            return recipe_of(RECIPE_SUM, other, 0);
    return in_slot;
}

static const struct frame_rule *make_rule(const struct analysis *analysis, const struct path *path)
{
    struct code *code = analysis->code;
    const struct convention *convention = code->convention;
    struct frame_rule rule;
    rule_at_entry(&rule, convention, code->word_size);
    int64_t at_entry = rule.cfa.offset;
    rule.cfa = find_cfa(analysis, path, at_entry);
    rule.return_address = find_value(code, path, convention->link, at_entry);
    if (rule.cfa.kind == RECIPE_UNKNOWN || rule.return_address.kind == RECIPE_UNKNOWN)
        return NULL;
    for (uint64_t mask = convention->preserved; mask; mask &= mask - 1) {
        unsigned number = (unsigned)__builtin_ctzll(mask);
        rule_add(&rule, number, find_value(code, path, number, at_entry));
    }
    return code_keep_rule(code, &rule);
}

static enum pointer_use find_use(const struct code *code, const struct path *path)
{
    const struct convention *convention = code->convention;
    struct value pointer = path->registers[convention->frame_pointer];
    if (convention->return_word == 0 || convention->has_back_chain)
        return POINTER_UNKNOWN;
    if (value_equals(pointer, first_value(convention->frame_pointer)))
        return POINTER_UNTOUCHED;
    const struct slot *link = find_saved(convention, path, convention->link),
                      *saved = find_saved(convention, path, convention->frame_pointer);
    int32_t offset = offset_in_stack(convention, pointer);
    if (link && offset != STACK_UNKNOWN &&
        link->address.offset == offset + (int64_t)convention->return_word * code->word_size)
        return POINTER_OWN_FRAME;
    struct recipe realigned =
        find_realigned(convention, path, first_value(convention->frame_pointer));
    if (realigned.kind != RECIPE_UNKNOWN && realigned.offset == 0)
        return POINTER_OWN_FRAME;
    return saved ? POINTER_OTHER_DATA : POINTER_UNKNOWN;
}

/* Returns its number plus 1, or 0 if there are too many. */
static unsigned find_row(struct analysis *analysis, const struct path *path)
{
    struct frame_row row = {make_rule(analysis, path), find_use(analysis->code, path),
                            stack_offset_of(analysis->code, path), path->has_skipped};
    for (size_t i = analysis->map->row_count; i > 0; i--) {
        const struct frame_row *old = &analysis->rows[i - 1];
        if (old->rule == row.rule && old->use == row.use && old->stack_offset == row.stack_offset &&
            old->is_unsure == row.is_unsure)
            return (unsigned)i;
    }
    if (analysis->map->row_count == MOST_ROWS)
        return 0;
    analysis->rows[analysis->map->row_count++] = row;
    return (unsigned)analysis->map->row_count;
}

static void mark(struct analysis *analysis, struct path *path, uint64_t start, uint64_t end)
{
    const struct extent *extent = &analysis->map->extent;
    if (path->has_changed)
        path->mark = find_row(analysis, path);
    path->has_changed = false;
    if (start < extent->end)
        memset(analysis->map->row_numbers + (start - extent->start), (int)path->mark,
               (size_t)(MIN_OF(end, extent->end) - start));
}

/* Thumb code has its frame pointer in r7. */
static bool has_frame_register(const struct convention *convention, const struct path *path)
{
    return offset_in_stack(convention, path->registers[convention->frame_pointer]) !=
               STACK_UNKNOWN ||
           (path->address & 1 &&
            offset_in_stack(convention, path->registers[THUMB_FRAME_POINTER]) != STACK_UNKNOWN);
}

/* Whether the path has come to code that none has reached yet. Behind a call that never returns,
 * the stack may well differ. */
static bool is_first(struct analysis *analysis, const struct path *path)
{
    const struct frame_map *map = analysis->map;
    if (!extent_holds(map->extent, path->address))
        return false;
    const struct frame_row *row = frame_map_row(map, path->address);
    int32_t offset = stack_offset_of(analysis->code, path);
    if (!row || row->stack_offset == offset)
        return !row;
    bool varies = offset == STACK_UNKNOWN || row->stack_offset == STACK_UNKNOWN;
    if (analysis->may_stray)
        analysis->has_conflict |= varies && has_frame_register(analysis->code->convention, path);
    else
        analysis->has_conflict |= varies || !path->is_behind_call;
    return false;
}

static void follow_jump(struct analysis *analysis, const struct path *path, const struct step *step)
{
    const struct operation *jump = &step->operation;
    if (jump->destination != TO_ADDRESS) {
        if (jump->destination != TO_FUNCTION && jump->destination != TO_SLOT &&
            (!analysis->map->switch_row || stack_offset_of(analysis->code, path) != 0))
            analysis->map->switch_row = path->mark;
        return;
    }
    struct path taken = *path;
    path_leave(&taken, analysis->code, step);
    if (is_first(analysis, &taken))
        path_queue_add(&analysis->queue, analysis->code, &taken, false);
}

static void follow(struct analysis *analysis, struct path *path)
{
    struct step step;
    while (is_first(analysis, path)) {
        uint64_t start = path->address;
        path_read(path, analysis->code, &step);
        const struct operation *operation = &step.operation;
        if (path->has_strayed)
            return;
        mark(analysis, path, start, step.next);
        if (path->mark == 0 || operation->flow == FLOW_STOP)
            return;
        analysis->may_return |= operation->flow == FLOW_RETURN ||
                                (operation->flow == FLOW_JUMP &&
                                 !extent_holds(analysis->map->extent, operation->target));
        analysis->loses_link |=
            operation->flow == FLOW_CALL &&
            !find_saved(analysis->code->convention, path, analysis->code->convention->link);
        if (operation->flow == FLOW_JUMP && !path->has_skipped)
            follow_jump(analysis, path, &step);
        if (operation->flow >= FLOW_JUMP && !operation->is_conditional)
            return;
        path_pass(path, analysis->code, &step);
        if (operation->flow == FLOW_CALL) {
            /* A return address is looked up in the delay slot, which has run by then. */
            if (operation->has_delay_slot)
                mark(analysis, path, start + operation->size, step.next);
            if (operation->is_conditional || !code_never_returns(analysis->code, operation))
                path_queue_add(&analysis->queue, analysis->code, path, true);
            return;
        }
    }
}

static void analyse(struct analysis *analysis)
{
    const struct convention *convention = analysis->code->convention;
    struct frame_map *map = analysis->map;
    memset(map->row_numbers, 0, (size_t)(map->extent.end - map->extent.start));
    map->row_count = map->switch_row = 0;
    struct path path;
    path_start(&path, map->extent.start, UINT64_MAX);
    if (convention->pushes_return_address) {
        path.slots[path.slot_count++] =
            (struct slot){first_value(convention->stack_pointer), first_value(convention->link)};
        path.registers[convention->link] = (struct value){0};
    }
    do
        follow(analysis, &path);
    while (path_queue_take(&analysis->queue, &path));
}

static void make_map(struct frame_map *map, struct code *code, struct extent extent, bool may_stray,
                     struct arena *arena)
{
    *map = (struct frame_map){0};
    if (extent.end <= extent.start || extent.end - extent.start > MAX_ANALYSED_FUNCTION ||
        !code_check_memory(
            code, (map->row_numbers = arena_take(arena, (size_t)(extent.end - extent.start)))))
        return;
    struct analysis analysis;
    memset(&analysis, 0, offsetof(struct analysis, rows));
    analysis.code = code;
    analysis.map = map;
    analysis.may_stray = may_stray;
    map->extent = extent;
    map->rows = analysis.rows;
    analyse(&analysis);
    analysis.ignores_stack_pointer = analysis.has_conflict;
    if (analysis.has_conflict)
        analyse(&analysis);
    path_queue_free(&analysis.queue);
    map->has_lost_caller = analysis.loses_link && !analysis.may_return && !analysis.has_conflict &&
                           !code->convention->pushes_return_address &&
                           !code->convention->has_back_chain;
    size_t size = map->row_count * sizeof *map->rows;
    map->rows = arena_take(arena, size);
    if (code_check_memory(code, map->rows))
        memcpy(map->rows, analysis.rows, size);
    else
        *map = (struct frame_map){0};
}

void frame_map_make(struct frame_map *map, struct code *code, struct extent extent)
{
    make_map(map, code, extent, false, &code->arena);
}

const struct frame_row *frame_map_row(const struct frame_map *map, uint64_t address)
{
    unsigned number =
        extent_holds(map->extent, address) ? map->row_numbers[address - map->extent.start] : 0;
    return number ? &map->rows[number - 1] : NULL;
}

/* A prologue may take stack in several steps, as ARM's does for variable arguments. */
static uint64_t first_step_of_prologue(struct code *code, uint64_t start, uint64_t stride)
{
    for (struct step step;; start -= stride) {
        code_read(code, start - stride, &step);
        if (step.next != start || !operation_takes_stack(code, &step.operation))
            return start;
    }
}

static bool saves_return_address(const struct frame_map *map)
{
    for (size_t i = 0; i < map->row_count; i++)
        if (map->rows[i].rule && map->rows[i].rule->return_address.kind == RECIPE_LOADED)
            return true;
    return false;
}

/* Whether the instruction before the address, whatever its size, is one that ends a function. */
static bool follows_end(struct code *code, uint64_t address)
{
    struct step step;
    for (uint64_t size = 1; size <= LONGEST_PADDING; size++) {
        code_read(code, address - size, &step);
        if (step.next == address &&
            (step.operation.is_padding ||
             (step.operation.flow != FLOW_NEXT && !step.operation.is_conditional)))
            return true;
    }
    return false;
}

/* An x86 function saves no return address, so any block of code looks like one. The alignment of
 * the stack at its first call tells them apart. */
static bool is_aligned_at_call(struct code *code, const struct frame_map *map)
{
    struct step step = {.next = map->extent.start};
    while (step.next < map->extent.end) {
        const struct frame_row *row = frame_map_row(map, step.next);
        if (!row) {
            step.next++;
            continue;
        }
        code_read(code, step.next, &step);
        if (step.operation.flow == FLOW_CALL && !calls_address_thunk(code, &step.operation))
            return row->stack_offset == STACK_UNKNOWN ||
                   (row->stack_offset - (int64_t)code->word_size) % X86_ALIGNMENT == 0;
    }
    return false;
}

/* The rule at `address` if a function starts at `start`; or NULL. */
static const struct frame_rule *try_start(struct code *code, uint64_t start, uint64_t address)
{
    struct arena arena = {0};
    struct frame_map map;
    make_map(&map, code, (struct extent){start, address + FURTHEST_PROLOGUE, NULL}, true, &arena);
    const struct frame_row *row = frame_map_row(&map, address);
    const struct frame_rule *rule =
        row && (code->convention->pushes_return_address ? is_aligned_at_call(code, &map)
                                                        : saves_return_address(&map))
            ? row->rule
            : NULL;
    arena_free(&arena);
    return rule;
}

const struct frame_rule *prologue_search(struct code *code, uint64_t address)
{
    bool is_unaligned = code->image->machine->has_unaligned_code;
    uint64_t mode = address - code_plain_address(code, address);
    uint64_t stride = is_unaligned ? 1 : mode || code->image->machine == &machine_riscv ? 2 : 4;
    const struct frame_rule *rule = NULL;
    uint64_t start = address / stride * stride + mode;
    for (size_t tries = 0; !rule && tries < MOST_PROLOGUES && address - start < FURTHEST_PROLOGUE;
         start -= stride) {
        struct step step;
        code_read(code, start, &step);
        bool is_likely =
            operation_takes_stack(code, &step.operation) || step.operation.is_entry_mark;
        if (is_unaligned ? (is_likely || start % X86_ALIGNMENT == 0) && follows_end(code, start)
                         : is_likely) {
            tries++;
            start = is_unaligned ? start : first_step_of_prologue(code, start, stride);
            rule = try_start(code, start, address);
        }
    }
    return rule;
}
