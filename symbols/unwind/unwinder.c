#include "symbols/unwind/unwinder.h"

#include "symbols/disassembly/calls.h"
#include "symbols/elf/elf_file.h"
#include "symbols/files/debug_file.h"
#include "symbols/unwind/epilogue.h"
#include "symbols/unwind/exidx.h"
#include "symbols/unwind/unnamed.h"

enum {
    LONGEST_RESTORER = 12
};

bool image_can_unwind(const struct image *image)
{
    return image->elf && image->machine->convention && image_has_code(image);
}

static bool is_blank(struct code *code)
{
    const struct image_code *section = &code->image->code.items[code->image->code.count - 1];
    struct step step = {.next = section->address};
    do
        code_read(code, step.next, &step);
    while (step.operation.is_padding);
    return step.next - section->address > section->size;
}

static bool defines(const struct image *image, const char *name)
{
    struct elf_symbols symbols = elf_find_dynamic(image, name, strlen(name), false);
    return symbols.count > 0 && symbols.items[0].st_shndx != SHN_UNDEF;
}

struct unwinder *unwinder_open(struct image *image)
{
    const struct machine *machine = image->machine;
    struct unwinder *unwinder = calloc(1, sizeof *unwinder);
    if (!unwinder)
        return NULL;
    unwinder->code = code_of(image);
    unwinder->has_own_unwinder =
        machine->convention->return_word == 0 || elf_section_named(image, ".orc_unwind");
    unwinder->is_c_library = defines(image, "_setjmp");
    unwinder->is_go = image->go || elf_section_named(image, ".note.go.buildid") != NULL;
    unwinder->is_static = image->entry != 0 && !elf_needs_libraries(image);
    unwinder->is_blank = is_blank(&unwinder->code);
    return unwinder;
}

void unwinder_close(struct unwinder *unwinder)
{
    if (!unwinder)
        return;
    cfi_tables_free(&unwinder->tables);
    table_free(&unwinder->maps);
    table_free(&unwinder->rule_lists);
    table_free(&unwinder->exits);
    table_free(&unwinder->entrances);
    table_free(&unwinder->recursions);
    table_free(&unwinder->slots);
    table_free(&unwinder->code.rules);
    arena_free(&unwinder->code.arena);
    free(unwinder);
}

static bool read_tables(struct unwinder *unwinder, uint64_t address, size_t count,
                        struct frame_rule *rule)
{
    struct cfi_entry entry;
    return cfi_tables_find(&unwinder->tables, &unwinder->code, address, count, &entry) &&
           cfi_rule(&entry, code_plain_address(&unwinder->code, address), rule);
}

static const struct frame_rule *rule_of_tables(struct unwinder *unwinder, uint64_t address)
{
    struct frame_rule rule;
    return read_tables(unwinder, address, CFI_TABLE_COUNT, &rule)
               ? code_keep_rule(&unwinder->code, &rule)
               : NULL;
}

static const struct frame_rule *rule_of_exidx(struct code *code, uint64_t address)
{
    struct frame_rule rule;
    return exidx_rule(code->image, code_plain_address(code, address), &rule)
               ? code_keep_rule(code, &rule)
               : NULL;
}

/* A caller's frame pointer may be saved below the stack pointer, where no copy has it. */
static const struct frame_rule *rule_of_back_chain(struct code *code)
{
    struct frame_rule rule;
    rule_of_frame_pointer(&rule, code->convention, code->word_size);
    return code_keep_rule(code, &rule);
}

/* `reach` is how far into the restorer's code the address may be. */
static const struct frame_rule *rule_of_restorer(struct code *code, uint64_t address,
                                                 uint64_t reach)
{
    for (uint64_t back = 0; back <= reach; back++) {
        const struct signal_frame *frame =
            image_restorer_at(code->image, code_plain_address(code, address) - back);
        if (!frame || back > frame->code.size)
            continue;
        struct frame_rule rule;
        rule_of_signal_frame(&rule, code->convention, frame, code->word_size,
                             code->image->big_endian);
        return code_keep_rule(code, &rule);
    }
    return NULL;
}

uint64_t unwinder_instruction(const struct unwinder *unwinder, struct code_place place)
{
    const struct code *code = &unwinder->code;
    if (place.is_interrupted)
        return code_with_mode(code, place.address);
    if (image_has_trampoline_at(code->image, code_plain_address(code, place.address)))
        return place.address;
    return place.address - (code->image->machine->has_unaligned_code ? 1 : 2);
}

struct extent unwinder_extent(struct unwinder *unwinder, uint64_t address)
{
    uint64_t plain = code_plain_address(&unwinder->code, address), mode = address - plain;
    const struct function *function = functions_find(&unwinder->code.image->functions, plain);
    if (function)
        return (struct extent){function->address + mode, function->end, function->name};
    struct function unnamed;
    code_check_memory(&unwinder->code,
                      image_unnamed_function(unwinder->code.image, plain, &unnamed));
    return unnamed.end ? (struct extent){unnamed.address + mode, unnamed.end, NULL}
                       : (struct extent){0};
}

/* The length of the whole function's name if `name` is that of a part, and otherwise 0. */
static size_t split_part_stem(const char *name)
{
    static const char *const suffixes[] = {".cold", ".warm", ".__part.", ".eh"};
    for (const char *dot = name ? strchr(name, '.') : NULL; dot; dot = strchr(dot + 1, '.'))
        for (size_t i = 0; i < COUNT_OF(suffixes); i++)
            if (strncmp(dot, suffixes[i], strlen(suffixes[i])) == 0)
                return (size_t)(dot - name);
    return 0;
}

bool extent_is_part_of(struct extent part, struct extent whole)
{
    size_t stem = split_part_stem(part.name);
    return stem > 0 && whole.name && strncmp(whole.name, part.name, stem) == 0 && !whole.name[stem];
}

bool unwinder_is_part(struct unwinder *unwinder, struct extent extent)
{
    struct frame_rule rule;
    return split_part_stem(extent.name) ||
           (read_tables(unwinder, extent.start, MAX_OF(unwinder->tables.count, 1u), &rule) &&
            !rule_is_at_entry(&rule, unwinder->code.convention, unwinder->code.word_size));
}

/* NULL unless the function's start is known. */
static const struct frame_map *map_at(struct unwinder *unwinder, uint64_t address)
{
    struct code *code = &unwinder->code;
    struct extent extent = unwinder_extent(unwinder, address);
    if (!extent.end)
        return NULL;
    bool added;
    struct frame_map *map =
        table_get(&unwinder->maps, &extent.start, sizeof extent.start, sizeof *map, &added);
    if (code_check_memory(code, map) && added && !unwinder_is_part(unwinder, extent))
        frame_map_make(map, code, extent);
    return map;
}

const struct frame_row *unwinder_row(struct unwinder *unwinder, uint64_t address)
{
    const struct frame_map *map = map_at(unwinder, address);
    return map ? frame_map_row(map, address) : NULL;
}

/* `map` may be NULL. */
static const struct frame_rule *rule_in_map(const struct frame_map *map, uint64_t address)
{
    const struct frame_row *row = map && !map->has_lost_caller ? frame_map_row(map, address) : NULL;
    return row ? row->rule : NULL;
}

static struct epilogue find_epilogue(struct unwinder *unwinder, struct code_place place,
                                     uint64_t instruction)
{
    return epilogue_search(&unwinder->code, place.is_interrupted ? instruction : place.address,
                           place.is_interrupted, unwinder_extent(unwinder, instruction));
}

static bool is_at_return(struct code *code, uint64_t address)
{
    struct step step;
    code_read(code, address, &step);
    return step.operation.flow == FLOW_RETURN;
}

/* In a prologue or an epilogue, the tables of many compilers are early, late or silent. The code is
 * not. */
static const struct frame_rule *rule_of_interrupted(struct unwinder *unwinder,
                                                    struct code_place place, uint64_t instruction,
                                                    const struct frame_rule *table)
{
    struct code *code = &unwinder->code;
    if (table && code->convention->has_exact_tables && !is_at_return(code, instruction))
        return table;
    const struct frame_rule *rule = rule_of_restorer(code, instruction, LONGEST_RESTORER);
    const struct frame_map *map = rule || (table && code->convention->has_exact_tables)
                                      ? NULL
                                      : map_at(unwinder, instruction);
    const struct frame_row *row = map ? frame_map_row(map, instruction) : NULL;
    rule = row && !row->is_unsure ? rule_in_map(map, instruction) : rule;
    if (rule || (map && map->has_lost_caller))
        return rule;
    struct epilogue epilogue = find_epilogue(unwinder, place, instruction);
    return epilogue.is_certain ? epilogue.rule : table;
}

static void add_rule(const struct frame_rule **list, const struct frame_rule *rule)
{
    size_t count = 0;
    while (count < MOST_RULES && list[count] && list[count] != rule)
        count++;
    if (count < MOST_RULES)
        list[count] = rule;
}

const struct frame_rule *const *unwinder_other_rules(struct unwinder *unwinder,
                                                     struct code_place place)
{
    static const struct frame_rule *const none = NULL;
    struct code *code = &unwinder->code;
    uint64_t key[] = {place.address, place.is_interrupted};
    bool added;
    const struct frame_rule **list =
        table_get(&unwinder->rule_lists, key, sizeof key, (MOST_RULES + 1) * sizeof *list, &added);
    if (!code_check_memory(code, list) || !added)
        return list ? list : &none;
    uint64_t instruction = unwinder_instruction(unwinder, place);
    const struct frame_map *map = map_at(unwinder, instruction);
    if (map && map->has_lost_caller)
        return list;
    struct epilogue epilogue = find_epilogue(unwinder, place, instruction);
    add_rule(list, rule_in_map(map, instruction));
    add_rule(list, epilogue.is_doubtful ? NULL : epilogue.rule);
    if (map && map->switch_row && !frame_map_row(map, instruction))
        add_rule(list, map->rows[map->switch_row - 1].rule);
    add_rule(list, rule_of_tables(unwinder, instruction));
    add_rule(list, rule_of_exidx(code, instruction));
    if (!map)
        add_rule(list, prologue_search(code, instruction));
    add_rule(list, list[0] ? NULL : epilogue.rule);
    /* Where Thumb and ARM code meet, the mode may have been mistaken. */
    if (!map && place.is_interrupted && code->image->machine == &machine_arm &&
        place.address % 4 == 0) {
        epilogue = epilogue_search(code, instruction ^ 1, true, (struct extent){0});
        add_rule(list, epilogue.is_certain ? epilogue.rule : NULL);
    }
    return list;
}

const struct frame_rule *unwinder_rule(struct unwinder *unwinder, struct code_place place)
{
    struct code *code = &unwinder->code;
    const struct frame_rule *rule = rule_of_restorer(code, place.address, 0);
    if (rule)
        return rule;
    uint64_t instruction = unwinder_instruction(unwinder, place);
    rule = rule_of_tables(unwinder, instruction);
    if (rule && rule->flags & (RULE_OUTERMOST | RULE_INTERRUPTED))
        return rule;
    if (place.is_interrupted) {
        rule = rule_of_interrupted(unwinder, place, instruction, rule);
    } else if (code->convention->has_back_chain) {
        rule = rule && rule->cfa.base == code->convention->stack_pointer ? rule
                                                                         : rule_of_back_chain(code);
    } else {
        rule = rule ? rule : rule_of_exidx(code, instruction);
        rule = rule ? rule : rule_in_map(map_at(unwinder, instruction), instruction);
    }
    return rule ? rule : *unwinder_other_rules(unwinder, place);
}

/* Whether the rule reads the return address from where the frame pointer leads. */
static bool uses_frame_record(const struct code *code, const struct frame_rule *rule)
{
    const struct recipe *link = &rule->return_address;
    return rule->cfa.kind == RECIPE_SUM && rule->cfa.base == code->convention->frame_pointer &&
           link->kind == RECIPE_LOADED && link->base == BASE_CFA &&
           (int64_t)rule->cfa.offset + link->offset ==
               (int64_t)code->convention->return_word * code->word_size;
}

/* A table shows that a register is saved, but not whether it has been changed since. */
static enum pointer_use use_by_rule(const struct code *code, const struct frame_rule *rule)
{
    if (uses_frame_record(code, rule))
        return POINTER_OWN_FRAME;
    bool is_plain =
        rule->cfa.kind == RECIPE_SUM && !(rule->flags & (RULE_OUTERMOST | RULE_INTERRUPTED));
    return is_plain && rule->cfa.base == code->convention->stack_pointer &&
                   (!rule_recipe(rule, code->convention->frame_pointer) ||
                    rule_is_at_entry(rule, code->convention, code->word_size))
               ? POINTER_UNTOUCHED
               : POINTER_UNKNOWN;
}

/* Many samples fall just behind the first push of a function, which this tells without following
 * the whole function. */
static bool follows_first_push(struct unwinder *unwinder, uint64_t instruction)
{
    struct code *code = &unwinder->code;
    if (unwinder_extent(unwinder, instruction).start != instruction - 1)
        return false;
    struct step step;
    code_read(code, instruction - 1, &step);
    const struct operation *push = &step.operation;
    return step.next == instruction && push->effect_count == 2 &&
           push->effects[1].kind == EFFECT_STORE;
}

enum pointer_use unwinder_pointer_use(struct unwinder *unwinder, struct code_place place)
{
    struct code *code = &unwinder->code;
    const struct convention *convention = code->convention;
    if (convention->has_back_chain || convention->return_word == 0)
        return convention->has_back_chain ? POINTER_OWN_FRAME : POINTER_UNKNOWN;
    uint64_t instruction = unwinder_instruction(unwinder, place);
    struct frame_rule table;
    enum pointer_use use = POINTER_UNKNOWN;
    if ((convention->has_exact_tables || !place.is_interrupted) &&
        read_tables(unwinder, instruction, 1, &table))
        use = use_by_rule(code, &table);
    if (use == POINTER_OWN_FRAME && place.is_interrupted && is_at_return(code, instruction))
        return POINTER_UNTOUCHED;
    if (use != POINTER_UNKNOWN)
        return use;
    if (place.is_interrupted && follows_first_push(unwinder, instruction))
        return POINTER_UNTOUCHED;
    const struct frame_map *map = map_at(unwinder, instruction);
    const struct frame_row *row = map ? frame_map_row(map, instruction) : NULL;
    if (row)
        return row->use;
    struct epilogue epilogue = find_epilogue(unwinder, place, instruction);
    use =
        epilogue.rule && !epilogue.is_doubtful ? use_by_rule(code, epilogue.rule) : POINTER_UNKNOWN;
    return use == POINTER_UNKNOWN && map && map->switch_row ? map->rows[map->switch_row - 1].use
                                                            : use;
}
