#include "symbols/unwind/exits.h"

#include "base/bounds.h"
#include "base/text.h"
#include "symbols/elf/elf_file.h"

enum {
    NEARBY = 1 << 15,
    X86_CALL = 0xe8,
    X86_CALL_SIZE = 5
};

struct listing {
    struct unwinder *unwinder;
    struct extent extent;
    VECTOR(struct exit) exits;
};

/* These stand for an indirect call, or for one that Linux patches in as it runs. */
static bool is_thunk(const char *name)
{
    static const char *const starts[] = {"__x86_indirect_thunk", "__llvm_retpoline", "__SCT__",
                                         "__llvm_external_retpoline"};
    for (size_t i = 0; name[0] == '_' && i < COUNT_OF(starts); i++)
        if (text_starts_with(name, starts[i]))
            return true;
    return false;
}

/* Elsewhere a slot is a variable, which the program may change. */
static const char *name_in_slot(struct unwinder *unwinder, uint64_t slot)
{
    struct code *code = &unwinder->code;
    if (!unwinder->has_slots)
        code_check_memory(code, elf_file_name_slots(code->image, &unwinder->slots));
    unwinder->has_slots = true;
    const char **name = table_find(&unwinder->slots, &slot, sizeof slot);
    const struct elf_section *data = name ? elf_section_named(code->image, ".data") : NULL;
    return name && !(data && slot - data->address < data->header.sh_size) ? *name : NULL;
}

static struct callee callee_of(struct unwinder *unwinder, const struct operation *operation)
{
    const struct image *image = unwinder->code.image;
    const char *name = operation->destination == TO_SLOT && image->kind != IMAGE_RELOCATABLE
                           ? name_in_slot(unwinder, operation->target)
                           : NULL;
    if (name || operation->destination != TO_ADDRESS)
        return (struct callee){name ? CALLEE_IMPORTED : CALLEE_INDIRECT, 0, name};
    uint64_t plain = code_plain_address(&unwinder->code, operation->target);
    const struct function *function = functions_find(&image->functions, plain);
    struct callee callee = {CALLEE_DIRECT, operation->target, function ? function->name : NULL};
    if (function && text_ends_with(function->name, "@plt"))
        callee.kind = CALLEE_IMPORTED;
    else if (function ? is_thunk(function->name)
                      : !image_code_at(image, plain) || elf_is_in_stubs(image, plain))
        callee.kind = CALLEE_INDIRECT;
    return callee;
}

struct callee unwinder_callee(struct unwinder *unwinder, uint64_t return_address)
{
    struct step step;
    return code_read_call(&unwinder->code, return_address, &step)
               ? callee_of(unwinder, &step.operation)
               : (struct callee){0};
}

/* A jump to an unknown place is no tail call while the function still has a frame. */
static bool leaves_function(const struct listing *listing, uint64_t address,
                            const struct operation *jump)
{
    if (jump->destination != TO_UNKNOWN)
        return jump->destination == TO_ADDRESS ? !extent_holds(listing->extent, jump->target)
                                               : jump->destination != TO_CASE;
    const struct frame_row *row = unwinder_row(listing->unwinder, address);
    return !row || row->stack_offset == 0;
}

static void add_exit(struct listing *listing, uint64_t address, uint64_t return_address,
                     const struct operation *operation)
{
    struct exit exit = {address, return_address, callee_of(listing->unwinder, operation)};
    code_check_memory(&listing->unwinder->code, vector_push(&listing->exits, exit));
}

/* Returns the address behind any data that starts there. */
static uint64_t skip_data(const struct code *code, uint64_t address)
{
    uint64_t end, plain = code_plain_address(code, address);
    if (!code->image->machine->has_mapping_symbols ||
        image_code_kind(code->image, plain, &end) != CODE_DATA)
        return address;
    return align_up(MIN_OF(end, UINT64_MAX - 2), 2) + (address - plain);
}

/* A switch adds an entry of its table to a base, which a tail call never does. */
static uint64_t track_sums(uint64_t sums, const struct operation *operation)
{
    for (size_t i = 0; i < operation->effect_count; i++) {
        const struct effect *effect = &operation->effects[i];
        if (effect->kind == EFFECT_ADD && effect->base != REGISTER_ZERO &&
            effect->offset != REGISTER_ZERO)
            sums |= REGISTER_BIT(effect->number);
        else if (effect->kind != EFFECT_STORE)
            sums &= ~REGISTER_BIT(effect->number);
    }
    return operation->flow == FLOW_NEXT ? sums & ~operation->clobbered : 0;
}

static bool stores(const struct operation *operation, unsigned number)
{
    for (size_t i = 0; i < operation->effect_count; i++)
        if (operation->effects[i].kind == EFFECT_STORE && operation->effects[i].number == number)
            return true;
    return false;
}

static void list_exits(struct listing *listing, struct exits *exits)
{
    struct code *code = &listing->unwinder->code;
    struct step step;
    const struct operation *operation = &step.operation;
    bool runs_on = false, saves_pointer = false;
    uint64_t sums = 0; /* a mask of the registers whose latest value is a sum of two */
    for (uint64_t address = listing->extent.start;
         (address = skip_data(code, address)) < listing->extent.end; address = step.next) {
        code_read(code, address, &step);
        if (operation->is_padding)
            continue;
        bool is_computed = operation->via < REGISTER_PC && sums >> operation->via & 1;
        sums = track_sums(sums, operation);
        exits->returns |= operation->flow == FLOW_RETURN;
        saves_pointer |= stores(operation, code->convention->frame_pointer);
        runs_on = operation->flow == FLOW_NEXT ||
                  (operation->flow == FLOW_JUMP && operation->is_conditional);
        if (operation->flow == FLOW_CALL)
            add_exit(listing, address, step.next, operation);
        else if (operation->flow == FLOW_JUMP && !is_computed &&
                 leaves_function(listing, address, operation))
            add_exit(listing, address, 0, operation);
    }
    exits->calls_with_no_frame =
        !saves_pointer && code->convention->return_word != 0 && !code->convention->has_back_chain;
    /* Assembly may run on into the next function. Elsewhere data may follow the code. */
    exits->may_run_on = runs_on && !code->image->machine->has_unaligned_code;
    if (runs_on && code->image->machine->has_unaligned_code) {
        uint64_t next = listing->extent.end;
        for (code_read(code, next, &step); operation->is_padding; code_read(code, next, &step))
            next = step.next;
        add_exit(listing, listing->extent.end - 1, 0,
                 &(struct operation){.destination = TO_ADDRESS, .target = next});
    }
}

static void keep_exits(const struct listing *listing, struct exits *exits)
{
    struct code *code = &listing->unwinder->code;
    size_t size = listing->exits.count * sizeof *exits->items;
    void *items = size > 0 ? arena_take(&code->arena, size) : NULL;
    if (size > 0 && code_check_memory(code, items)) {
        exits->items = memcpy(items, listing->exits.items, size);
        exits->count = listing->exits.count;
    }
    free(listing->exits.items);
}

const struct exits *unwinder_exits(struct unwinder *unwinder, struct extent extent)
{
    static const struct exit any[] = {{.return_address = 1}, {.return_address = 0}};
    static const struct exits unknown = {.items = any, .count = COUNT_OF(any), .returns = true};
    struct code *code = &unwinder->code;
    if (extent.end - extent.start > MAX_ANALYSED_FUNCTION)
        return &unknown;
    bool added;
    struct exits *exits =
        table_get(&unwinder->exits, &extent.start, sizeof extent.start, sizeof *exits, &added);
    if (!code_check_memory(code, exits) || !added)
        return exits ? exits : &unknown;
    struct listing listing = {.unwinder = unwinder, .extent = extent};
    list_exits(&listing, exits);
    keep_exits(&listing, exits);
    return exits;
}

static void list_entrances(struct listing *listing, struct extent caller)
{
    const struct exits *exits = unwinder_exits(listing->unwinder, caller);
    for (size_t i = 0; i < exits->count; i++)
        if (extent_holds(listing->extent, exits->items[i].callee.address))
            code_check_memory(&listing->unwinder->code,
                              vector_push(&listing->exits, exits->items[i]));
}

/* x86 code is slow to decode, but the distance to a target ends each branch, as a byte or a word.
 * Returns the first address below `end` that may be in such a branch. */
static uint64_t skip_unrelated(const struct code *code, const struct image_code *section,
                               uint64_t address, uint64_t end, uint64_t target)
{
    if (!code->image->machine->has_unaligned_code || !section->bytes)
        return address;
    for (; address + 4 <= end; address++) {
        uint32_t word = load_u32(section->bytes + (address - section->address), false);
        if (word == (uint32_t)(target - address - 4) ||
            extend_sign(word, 8) == target - address - 1)
            return address;
    }
    return end;
}

/* On x86 the bytes of such a call show without decoding. */
static bool may_call_itself(const struct code *code, struct extent function)
{
    if (!code->image->machine->has_unaligned_code)
        return true;
    const struct image_code *section = image_code_at(code->image, function.start);
    if (!section || !section->bytes)
        return false;
    const uint8_t *start = section->bytes + (function.start - section->address),
                  *end = section->bytes + MIN_OF(function.end - section->address, section->size);
    for (const uint8_t *call = start;
         end - call >= X86_CALL_SIZE &&
         (call = memchr(call, X86_CALL, (size_t)(end - call - (X86_CALL_SIZE - 1)))) != NULL;
         call++)
        if (load_u32(call + 1, false) == (uint32_t)(start - call - X86_CALL_SIZE))
            return true;
    return false;
}

bool unwinder_calls_itself(struct unwinder *unwinder, struct extent function)
{
    bool added, *answer = table_get(&unwinder->recursions, &function.start, sizeof function.start,
                                    sizeof *answer, &added);
    if (!code_check_memory(&unwinder->code, answer))
        return false;
    if (added && may_call_itself(&unwinder->code, function)) {
        const struct exits *exits = unwinder_exits(unwinder, function);
        for (size_t i = 0; i < exits->count; i++)
            *answer |=
                exits->items[i].return_address && exits->items[i].callee.address == function.start;
    }
    return *answer;
}

const struct exits *unwinder_entrances(struct unwinder *unwinder, struct extent function)
{
    static const struct exits none;
    struct code *code = &unwinder->code;
    uint64_t start = code_plain_address(code, function.start);
    const struct image_code *section = image_code_at(code->image, start);
    bool added;
    struct exits *entrances =
        table_get(&unwinder->entrances, &start, sizeof start, sizeof *entrances, &added);
    if (!code_check_memory(code, entrances) || !added || !section)
        return entrances ? entrances : &none;
    struct listing listing = {.unwinder = unwinder, .extent = function};
    uint64_t end = start + MIN_OF(section->address + section->size - start, (uint64_t)NEARBY);
    for (uint64_t address = start - MIN_OF(start - section->address, (uint64_t)NEARBY);
         (address = skip_unrelated(code, section, address, end, start)) < end;) {
        struct extent caller = unwinder_extent(unwinder, code_with_mode(code, address));
        if (caller.end > address && !extent_is_part_of(caller, function))
            list_entrances(&listing, caller);
        address = align_up(MAX_OF(caller.end, address + 1),
                           code->image->machine->has_unaligned_code ? 1 : 2);
    }
    keep_exits(&listing, entrances);
    return entrances;
}

bool unwinder_has_hidden_caller(struct unwinder *unwinder, struct extent function)
{
    const struct exits *entrances = unwinder_entrances(unwinder, function);
    for (size_t i = 0; i < entrances->count; i++) {
        uint64_t site = entrances->items[i].return_address;
        if (!site ||
            unwinder_pointer_use(unwinder, (struct code_place){site, false}) != POINTER_OWN_FRAME)
            return true;
    }
    return false;
}
