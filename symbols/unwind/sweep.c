#include "symbols/unwind/sweep.h"

#include "base/sort.h"
#include "symbols/elf/elf_file.h"
#include "symbols/unwind/exidx.h"
#include "symbols/unwind/modes.h"
#include "symbols/unwind/opening.h"

enum {
    DESCRIPTOR_SIZE = 32, /* in MIPS's .pdr */
    LONGEST_ENTRY = 32    /* bytes of a prologue that must show a change of mode */
};

/* An address at which a function is known to start. */
struct start {
    uint64_t address; /* without the mode bit */
    enum start_kind {
        START_DESCRIBED, /* by a table that lists every function of its object file */
        START_CALLED,
        START_OF_UNKNOWN_MODE
    } kind;
    uint8_t mode;
};

struct sweep {
    struct code *code;
    struct cfi_tables *tables;
    struct reader reader;
    VECTOR(struct start) starts; /* sorted, and each address once */
    function_list *functions;    /* NULL in the first round, which only collects the calls */
    VECTOR(struct code_mark) marks;

    struct reach reach; /* the function that is being read; empty if there is none */
    bool is_described, is_doubtful;
    size_t first_callee; /* that it has added to the reader's */
    uint64_t mode;       /* of the latest code */
};

static bool add_start(struct sweep *sweep, uint64_t address, enum start_kind kind)
{
    uint64_t plain = code_plain_address(sweep->code, address);
    return !image_code_at(sweep->code->image, plain) ||
           code_check_memory(sweep->code,
                             vector_push(&sweep->starts,
                                         (struct start){plain, kind, (uint8_t)(address - plain)}));
}

static bool add_exidx_start(void *sweep, uint64_t address)
{
    return add_start(sweep, address, address & 1 ? START_CALLED : START_OF_UNKNOWN_MODE);
}

/* A descriptor starts with its function's address. In a module that would need its relocation. */
static void add_listed_starts(struct sweep *sweep)
{
    const struct image *image = sweep->code->image;
    if (image->kind == IMAGE_RELOCATABLE)
        return;
    struct bytes table = elf_section_bytes(
        image, image->machine == &machine_mips ? elf_section_named(image, ".pdr") : NULL);
    for (size_t offset = 0; offset + DESCRIPTOR_SIZE <= table.size; offset += DESCRIPTOR_SIZE)
        add_start(sweep,
                  (image->lowest & ~(uint64_t)UINT32_MAX) |
                      load_u32(table.data + offset, image->big_endian),
                  START_DESCRIBED);
    exidx_list_starts(image, add_exidx_start, sweep);
    add_start(sweep, image->entry, START_CALLED);
}

static int compare_starts(const void *left, const void *right)
{
    const struct start *a = left, *b = right;
    return a->address != b->address ? COMPARE(a->address, b->address)
           : a->kind != b->kind     ? COMPARE(a->kind, b->kind)
                                    : COMPARE(a->mode, b->mode);
}

static void sort_starts(struct sweep *sweep)
{
    vector_sort(&sweep->starts, compare_starts);
    size_t kept = 0;
    for (size_t i = 0; i < sweep->starts.count; i++)
        if (kept == 0 || sweep->starts.items[i].address != sweep->starts.items[kept - 1].address)
            sweep->starts.items[kept++] = sweep->starts.items[i];
    sweep->starts.count = kept;
}

/* Data that was read as code seems to make calls too, and those lead anywhere. */
static void add_callees(struct sweep *sweep)
{
    address_list *callees = &sweep->reader.callees;
    vector_sort(callees, compare_first_numbers);
    for (size_t i = 0; i < callees->count; i++) {
        uint64_t callee = callees->items[i];
        if (i > 0 && callee == callees->items[i - 1])
            continue;
        enum opening opening = opening_at(sweep->code, callee, (struct extent){0}, UINT64_MAX);
        if (opening != OPENS_MIDDLE && opening != OPENS_NO_CODE)
            add_start(sweep, callee, START_CALLED);
    }
    callees->count = 0;
}

static void add_mark(struct sweep *sweep, uint64_t address, enum code_kind kind)
{
    if (sweep->functions && sweep->code->image->machine->has_mode_bit)
        code_check_memory(sweep->code,
                          vector_push(&sweep->marks, (struct code_mark){address, kind}));
}

static void close_function(struct sweep *sweep)
{
    const struct reach *reach = &sweep->reach;
    struct function function = {.address = code_plain_address(sweep->code, reach->extent.start),
                                .end = code_plain_address(sweep->code, reach->sure_end)};
    enum code_kind kind = function.address == reach->extent.start ? CODE_STANDARD : CODE_COMPRESSED;
    if (function.end &&
        looks_like_other_mode(&sweep->reader, reach->extent.start, reach->extent.end)) {
        sweep->is_doubtful = true;
        sweep->reader.callees.count = sweep->first_callee;
    }
    bool is_sound = function.address < function.end && !sweep->is_doubtful &&
                    (!(reach->runs_on || reach->has_strayed) || sweep->is_described);
    if (sweep->functions && is_sound) {
        code_check_memory(sweep->code, vector_push(sweep->functions, function));
        bool was_data = true;
        for (uint64_t address = function.address; address < function.end; address += 2) {
            bool is_data = reader_use_at(&sweep->reader, address) == BYTE_OF_DATA;
            if (is_data != was_data)
                add_mark(sweep, address, is_data ? CODE_DATA : kind);
            was_data = is_data;
        }
    }
    sweep->reach = reach_from(0);
}

static void open_function(struct sweep *sweep, uint64_t address, uint64_t limit, bool is_described)
{
    close_function(sweep);
    sweep->reach = reach_from(address);
    sweep->reach.sure_end = UINT64_MAX;
    sweep->is_described = is_described;
    sweep->is_doubtful = false;
    sweep->first_callee = sweep->reader.callees.count;
    sweep->mode = address - code_plain_address(sweep->code, address);
    reach_extend(&sweep->reach, &sweep->reader, address, limit + sweep->mode);
}

/* Whether the address, which was read in the mode of the code before it, has a function in the
 * other mode. A prologue there needs no further sign. */
static bool changes_mode(struct sweep *sweep, uint64_t address, uint64_t limit)
{
    if (!code_has_modes(sweep->code))
        return false;
    bool looks_other = starts_like_other_mode(&sweep->reader, address);
    if (!looks_other && sweep->code->image->machine == &machine_arm)
        return false;
    enum opening other = opening_at(sweep->code, address ^ 1, (struct extent){0},
                                    looks_other ? limit : MIN_OF(limit, address + LONGEST_ENTRY));
    return other == OPENS_FRAME || (looks_other && other != OPENS_MIDDLE && other != OPENS_NO_CODE);
}

enum succession {
    SAME_FUNCTION,
    NEXT_FUNCTION,
    EITHER_FUNCTION
};

/* What the code behind all that a function is known to reach belongs to. A switch with no frame has
 * cases that look like functions. So has, on x86, what follows a call with no frame. */
static enum succession succession_of(const struct sweep *sweep, uint64_t address,
                                     enum opening opening)
{
    const struct reach *reach = &sweep->reach;
    bool follows_call = reach->open_return != 0, has_switch = reach->first_switch != UINT64_MAX;
    bool is_x86 = sweep->code->convention->pushes_return_address,
         is_aligned = is_x86 && address % USUAL_ALIGNMENT == 0;
    if (opening == OPENS_FRAME)
        return NEXT_FUNCTION;
    if (opening == OPENS_WITH_TIE || sweep->is_described ||
        (has_switch && (opening == OPENS_MIDDLE || opening == OPENS_WITH_CALL)))
        return SAME_FUNCTION;
    if (opening == OPENS_LEAF && follows_call && is_x86)
        return reach->first_frame != UINT64_MAX && is_aligned ? NEXT_FUNCTION : EITHER_FUNCTION;
    if (opening == OPENS_LEAF)
        return has_switch && reach->first_switch < reach->first_frame ? EITHER_FUNCTION
                                                                      : NEXT_FUNCTION;
    if (follows_call)
        return is_aligned && opening == OPENS_UNCLEARLY ? EITHER_FUNCTION : SAME_FUNCTION;
    return opening == OPENS_UNCLEARLY && !has_switch ? NEXT_FUNCTION : EITHER_FUNCTION;
}

static void read_piece(struct sweep *sweep, uint64_t address, uint64_t limit)
{
    struct reach *reach = &sweep->reach;
    struct extent before = {reach->extent.start, reach->sure_end, NULL};
    enum opening opening = opening_at(sweep->code, address, before, limit + sweep->mode);
    /* A few instructions may run on into a second entry. */
    if (opening == OPENS_NO_CODE && limit - address <= USUAL_ALIGNMENT && !reach->open_return &&
        limit < sweep->reader.end && !sweep->is_described)
        opening = OPENS_FRAME;
    bool goes_on = reach->open_return && (opening == OPENS_MIDDLE || opening == OPENS_WITH_TIE);
    if (opening != OPENS_FRAME && !goes_on && changes_mode(sweep, address, limit)) {
        open_function(sweep, address ^ 1, limit, false);
        return;
    }
    /* The start of that function has been missed, but the next need not be. */
    if (sweep->mode && !goes_on && address % 4 == 1 &&
        starts_like_other_mode(&sweep->reader, address) && opening != OPENS_FRAME) {
        open_function(sweep, address ^ 1, limit, false);
        sweep->is_doubtful = true;
        return;
    }
    enum succession succession = succession_of(sweep, address, opening);
    if (succession == NEXT_FUNCTION || reach->extent.end == 0) {
        open_function(sweep, address, limit, false);
        sweep->is_doubtful = succession != NEXT_FUNCTION;
        return;
    }
    if (opening == OPENS_WITH_TIE ||
        (succession == SAME_FUNCTION && reach->sure_end == reach->extent.end))
        reach->sure_end = UINT64_MAX;
    reach_extend(reach, &sweep->reader, address, limit + sweep->mode);
}

/* Assembly code may call a label in the middle of a function. */
static void add_second_entry(struct sweep *sweep, uint64_t address, uint64_t limit)
{
    sweep->reach.runs_on = false;
    sweep->reach.sure_end = UINT64_MAX;
    reach_extend(&sweep->reach, &sweep->reader, address, limit + sweep->mode);
}

static void sweep_gap(struct sweep *sweep, uint64_t address, uint64_t end)
{
    struct code *code = sweep->code;
    size_t next = address ? SORTED_UP_TO(&sweep->starts, address, address - 1) : 0;
    sweep->is_described = false;
    while (address < end && !code->is_out_of_memory) {
        const struct start *start = NULL;
        if (next < sweep->starts.count && sweep->starts.items[next].address == address)
            start = &sweep->starts.items[next++];
        uint64_t limit =
            next < sweep->starts.count ? MIN_OF(end, sweep->starts.items[next].address) : end;
        if (start && start->kind == START_CALLED && sweep->reach.runs_on &&
            sweep->reach.branches_further && sweep->reach.sure_end == sweep->reach.extent.end) {
            add_second_entry(sweep, address + sweep->mode, limit);
        } else if (start) {
            open_function(sweep,
                          start->kind == START_OF_UNKNOWN_MODE ? code_with_mode(code, address)
                                                               : address + start->mode,
                          limit, start->kind == START_DESCRIBED);
        } else {
            uint64_t piece = reader_skip_filler(&sweep->reader, address + sweep->mode, limit);
            if (piece >= limit) {
                address = limit;
                continue;
            }
            read_piece(sweep, piece, limit);
        }
        address = MAX_OF(address + 1, code_plain_address(code, sweep->reach.extent.end));
        address += code->image->machine->has_mode_bit && address % 2;
    }
    close_function(sweep);
}

/* The end of the function or of the gap that starts at the address. Named functions are read for
 * their calls, unless they have call-frame information. */
static uint64_t sweep_stretch(struct sweep *sweep, uint64_t address, uint64_t end)
{
    struct code *code = sweep->code;
    const struct function_table *table = &code->image->functions;
    const struct function *named = functions_find(table, address);
    struct cfi_entry entry;
    if (cfi_tables_find(sweep->tables, code, address, CFI_TABLE_COUNT, &entry)) {
        sweep->mode = entry.is_compressed || (code_with_mode(code, address) != address);
        if (!named)
            add_mark(sweep, address, sweep->mode ? CODE_COMPRESSED : CODE_STANDARD);
        return entry.end;
    }
    size_t next = SORTED_UP_TO(&table->spans, start, address);
    end = MIN_OF(end, named                       ? named->end
                      : next < table->spans.count ? table->spans.items[next].start
                                                  : UINT64_MAX);
    end = MIN_OF(end, cfi_tables_gap_at(sweep->tables, address).end);
    if (named)
        sweep->mode = code_with_mode(code, address) - address;
    if ((named && sweep->functions) || !reader_enter(&sweep->reader, address, end))
        return end;
    if (named) {
        open_function(sweep, address + sweep->mode, end, true);
        address = MAX_OF(address, code_plain_address(code, sweep->reach.extent.end));
    }
    sweep_gap(sweep, address, end);
    return end;
}

static void sweep_sections(struct sweep *sweep, struct extent range)
{
    const struct image *image = sweep->code->image;
    sort_starts(sweep);
    size_t first = SORTED_UP_TO(&image->code, address, range.start);
    for (size_t i = first - (first > 0);
         i < image->code.count && image->code.items[i].address < range.end; i++) {
        const struct image_code *section = &image->code.items[i];
        uint64_t address = MAX_OF(section->address, range.start),
                 end = MIN_OF(section->address + section->size, range.end);
        if (!section->bytes || elf_is_in_stubs(image, address))
            continue;
        sweep->mode = code_with_mode(sweep->code, address) - address;
        while (address < end && !sweep->code->is_out_of_memory)
            address = sweep_stretch(sweep, address, end);
    }
}

void sweep_code(struct code *code, struct cfi_tables *tables, struct extent range,
                function_list *functions)
{
    struct sweep sweep = {
        .code = code, .tables = tables, .reader.code = code, .reach = reach_from(0)};
    add_listed_starts(&sweep);
    sweep_sections(&sweep, range);
    add_callees(&sweep);
    sweep.functions = functions;
    sweep_sections(&sweep, range);
    if (sweep.marks.count > 0)
        code_check_memory(code, functions_add_marks(&code->image->functions, sweep.marks.items,
                                                    sweep.marks.count));
    reader_free(&sweep.reader);
    free(sweep.starts.items);
    free(sweep.marks.items);
}
