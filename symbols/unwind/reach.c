#include "symbols/unwind/reach.h"

#include "symbols/unwind/modes.h"
#include "symbols/unwind/opening.h"

#define LLD_ARM_FILLING 0xd4d4d4d4u

enum {
    FURTHEST_BRANCH = 1 << 16, /* behind what has been reached */
    FURTHEST_TABLE = 8         /* behind its jump */
};

struct walk {
    struct reach *reach;
    struct reader *reader;
    struct code *code;
    uint64_t limit;
    uint64_t mode;
};

bool reader_enter(struct reader *reader, uint64_t start, uint64_t end)
{
    free(reader->uses);
    reader->start = start;
    reader->end = end;
    reader->uses = calloc((size_t)(end - start) + 1, 1);
    return code_check_memory(reader->code, reader->uses);
}

void reader_free(struct reader *reader)
{
    free(reader->uses);
    free(reader->callees.items);
    free(reader->branches.items);
    free(reader->returns.items);
    free(reader->jumps.items);
}

static void mark(struct reader *reader, uint64_t address, uint64_t size, enum byte_use use)
{
    if (address >= reader->start && address < reader->end)
        memset(reader->uses + (address - reader->start), (int)use,
               (size_t)MIN_OF(size, reader->end - address));
}

/* At most that of a usual function. The mode bit does not count. */
static uint64_t alignment_of(uint64_t address)
{
    address = (address & ~(uint64_t)1) | USUAL_ALIGNMENT;
    return address & -address;
}

/* Linkers fill with zeros or traps, and assemblers with instructions that do nothing. Padding never
 * leads to a less aligned address, so such instructions may also be a function's first. */
uint64_t reader_skip_filler(struct reader *reader, uint64_t address, uint64_t limit)
{
    struct code *code = reader->code;
    const struct machine *machine = code->image->machine;
    unsigned unit = machine->has_unaligned_code                ? 1
                    : address & 1 || machine == &machine_riscv ? 2
                                                               : 4;
    uint64_t aligned = 0;
    for (struct step step; address < limit; address = step.next) {
        struct cursor bytes = image_code_cursor(code->image, code_plain_address(code, address));
        step.next = address + unit;
        uint64_t filling = cursor_number(&bytes, unit);
        if (reader_use_at(reader, address) == BYTE_OF_DATA || filling == 0 ||
            (machine == &machine_arm && filling == LLD_ARM_FILLING >> (32 - 8 * unit))) {
            aligned = 0;
            continue;
        }
        code_read(code, address, &step);
        if (!step.operation.is_padding && step.operation.flow != FLOW_STOP)
            return aligned && alignment_of(aligned) > alignment_of(address) ? aligned : address;
        if (!step.operation.is_padding || !aligned || alignment_of(address) > alignment_of(aligned))
            aligned = step.operation.is_padding ? address : 0;
    }
    return limit;
}

struct reach reach_from(uint64_t start)
{
    return (struct reach){.extent = {start, start, NULL},
                          .sure_end = start,
                          .searched_end = start,
                          .first_frame = UINT64_MAX,
                          .first_switch = UINT64_MAX};
}

static bool is_inside(const struct walk *walk, uint64_t target)
{
    return target > walk->reach->extent.start && target < walk->limit &&
           target - code_plain_address(walk->code, target) == walk->mode;
}

static void add(struct walk *walk, address_list *list, uint64_t address)
{
    code_check_memory(walk->code, vector_push(list, address));
}

/* An entry counts from the table, or is an address. Thumb's short ones count in halves of words. */
static uint64_t take_case(const struct walk *walk, struct cursor *entries, struct inline_data table)
{
    uint64_t entry = cursor_number(entries, table.size);
    if (table.size < 4 && walk->code->image->machine == &machine_arm)
        return table.address + 2 * entry + 1;
    uint64_t relative = (table.address + extend_sign(entry, 8 * table.size)) | walk->mode;
    return is_inside(walk, relative) ? relative : entry;
}

/* A table ends where its first case starts, or at an entry that leads elsewhere. Returns whether it
 * has any. */
static bool follow_table(struct walk *walk, struct inline_data table)
{
    struct cursor entries = image_code_cursor(walk->code->image, table.address);
    uint64_t address = table.address, end = code_plain_address(walk->code, walk->limit);
    for (; address + table.size <= end && reader_use_at(walk->reader, address) != BYTE_OF_CODE;
         address += table.size) {
        uint64_t target = take_case(walk, &entries, table);
        if (!is_inside(walk, target) || (target >= table.address && target < address + table.size))
            break;
        end = target > address ? MIN_OF(end, code_plain_address(walk->code, target)) : end;
        add(walk, &walk->reader->branches, target);
    }
    mark(walk->reader, table.address, (address - table.address + 1) & ~(uint64_t)1, BYTE_OF_DATA);
    return address > table.address;
}

/* ARM code may jump into a row of branches, of which the last can be a case itself. */
static void follow_branches(struct walk *walk, uint64_t address)
{
    struct step step = {.next = address};
    do {
        add(walk, &walk->reader->branches, step.next);
        code_read(walk->code, step.next, &step);
    } while (step.next < walk->limit && step.operation.flow == FLOW_JUMP &&
             step.operation.destination == TO_ADDRESS && !step.operation.is_conditional);
}

/* `taken` is the latest address near the code that was put in a register. */
static void follow_switch(struct walk *walk, const struct step *step, uint64_t taken)
{
    struct inline_data table = step->operation.data;
    bool is_behind = taken - code_plain_address(walk->code, step->next) < FURTHEST_TABLE;
    if (step->operation.is_conditional && step->operation.destination == TO_CASE && !table.size)
        follow_branches(walk, step->next);
    else if (!(table.size ? follow_table(walk, table)
                          : is_behind && (follow_table(walk, (struct inline_data){taken, 4}) ||
                                          follow_table(walk, (struct inline_data){taken, 2}))))
        walk->reach->first_switch = MIN_OF(walk->reach->first_switch, step->next);
}

static void follow_jump(struct walk *walk, const struct step *step, uint64_t taken)
{
    const struct operation *jump = &step->operation;
    struct reach *reach = walk->reach;
    if (jump->destination == TO_CASE || jump->destination == TO_UNKNOWN)
        follow_switch(walk, step, taken);
    reach->branches_further |=
        jump->destination == TO_ADDRESS && jump->is_conditional && jump->target >= walk->limit;
    if (jump->destination != TO_ADDRESS || !is_inside(walk, jump->target))
        return;
    if (jump->target < reach->sure_end)
        reach->sure_end = UINT64_MAX;
    add(walk, jump->is_conditional ? &walk->reader->branches : &walk->reader->jumps, jump->target);
}

/* Where ARM code takes only the address, two words are mostly loaded from it. */
static void note_data(struct walk *walk, const struct operation *operation, uint64_t *taken)
{
    struct inline_data data = operation->data;
    if (!data.address || operation->destination == TO_CASE)
        return;
    if (data.size == 0)
        *taken = data.address;
    if (data.size == 0 && data.address % 4 == 0 && walk->code->image->machine == &machine_arm)
        data.size = 8;
    mark(walk->reader, data.address, data.size, BYTE_OF_DATA);
}

static void follow(struct walk *walk, uint64_t address)
{
    struct reach *reach = walk->reach;
    struct reader *reader = walk->reader;
    uint64_t taken = 0;
    /* Misread code seems to branch anywhere, and would draw in all that lies between. */
    if (address > reach->extent.end + FURTHEST_BRANCH ||
        (walk->mode && address > reach->extent.end && starts_like_other_mode(reader, address)))
        return;
    struct step step;
    for (unsigned conditionals = 0; address < walk->limit && !reader_use_at(reader, address);
         address = step.next) {
        code_read(walk->code, address, &step);
        struct operation *operation = &step.operation;
        operation->is_conditional |= conditionals > 0;
        conditionals = conditionals > 0 ? conditionals - 1 : operation->conditional_count;
        mark(reader, code_plain_address(walk->code, address), operation->size, BYTE_OF_CODE);
        reach->extent.end = MAX_OF(reach->extent.end, MIN_OF(step.next, walk->limit));
        note_data(walk, operation, &taken);
        if (operation->has_delay_slot)
            note_data(walk, &step.slot, &taken);
        if (address < reach->first_frame && operation_takes_stack(walk->code, operation))
            reach->first_frame = address;
        if (operation->flow == FLOW_JUMP)
            follow_jump(walk, &step, taken);
        if (operation->flow == FLOW_CALL && operation->destination == TO_ADDRESS)
            add(walk, &reader->callees, operation->target);
        if (operation->flow == FLOW_NEXT || operation->is_conditional ||
            calls_helper(walk->code, operation, address - reach->extent.start))
            continue;
        if (operation->flow == FLOW_CALL && !code_never_returns(walk->code, operation))
            add(walk, &reader->returns, step.next);
        return;
    }
    reach->runs_on |=
        address >= walk->limit && reach->extent.end == walk->limit && walk->limit < reader->end;
}

static uint64_t take_last(address_list *list)
{
    return list->items[--list->count];
}

/* The next place to go on from, or 0. A call at the function's end may never return, and a jump
 * past its end may be a tail call. Those are judged last, when most is known. */
static uint64_t next_place(struct walk *walk)
{
    struct reach *reach = walk->reach;
    struct reader *reader = walk->reader;
    if (reader->branches.count > 0)
        return take_last(&reader->branches);
    if (reach->open_return && reach->open_return < reach->extent.end) {
        add(walk, &reader->returns, reach->open_return);
        reach->open_return = 0;
    }
    while (reader->returns.count > 0) {
        uint64_t address = take_last(&reader->returns);
        if (address < reach->extent.end)
            return address;
        reach->open_return = address;
    }
    while (reader->jumps.count > 0) {
        uint64_t target = take_last(&reader->jumps);
        struct extent before = {reach->extent.start, target, NULL};
        if (target < reach->extent.end)
            return target;
        enum opening opening = opening_at(walk->code, target, before, walk->limit);
        if (opening == OPENS_MIDDLE || opening == OPENS_WITH_TIE ||
            ((opening == OPENS_WITH_CALL || opening == OPENS_UNCLEARLY) &&
             reach->first_frame != UINT64_MAX))
            return target;
    }
    return 0;
}

/* The holes between what was reached hold exception handlers, and the cases of a switch whose table
 * lies elsewhere. A prologue there shows instead that some branch led into another function. */
static uint64_t next_hole(struct walk *walk)
{
    struct reach *reach = walk->reach;
    uint64_t *address = &reach->searched_end;
    while (*address < reach->extent.end) {
        if (reader_use_at(walk->reader, *address) == BYTE_OF_CODE) {
            struct step step;
            code_read(walk->code, *address, &step);
            *address = step.next;
            continue;
        }
        uint64_t next = reader_skip_filler(walk->reader, *address, reach->extent.end);
        if (next != *address) {
            *address = next;
            continue;
        }
        if (reach->first_switch >= reach->first_frame &&
            opening_at(walk->code, next, (struct extent){0}, walk->limit) == OPENS_FRAME) {
            add(walk, &walk->reader->callees, next);
            reach->has_strayed = true;
        }
        return next;
    }
    return 0;
}

void reach_extend(struct reach *reach, struct reader *reader, uint64_t address, uint64_t limit)
{
    struct code *code = reader->code;
    struct walk walk = {reach, reader, code, limit, address - code_plain_address(code, address)};
    reach->open_return = 0;
    reach->extent.end = MAX_OF(reach->extent.end, address);
    do
        follow(&walk, address);
    while (!code->is_out_of_memory &&
           ((address = next_place(&walk)) || (address = next_hole(&walk))));
    reach->sure_end = MIN_OF(reach->sure_end, reach->extent.end);
}
