/* Finds the entries of a unit that have code. */
#include "symbols/dwarf/unit.h"

#include <dwarf.h>

#include "base/text.h"

enum {
    DEEPEST_ENTRY = 1 << 10
};

struct walk {
    struct unit *unit;
    bool is_c;
    size_t outers[DEEPEST_ENTRY]; /* by depth: the scope around it, as in struct unit_scope */
};

/* Firmware can have real code at 0. That starts and ends with a function. */
bool dwarf_range_is_real(const struct dwarf_source *source, uint64_t start, uint64_t end)
{
    const struct function_table *functions = &source->image->functions;
    if (start > 0)
        return image_code_at(source->image, start + source->shift) != NULL;
    const struct function *first = functions_find(functions, source->shift),
                          *last = functions_find(functions, end - 1 + source->shift);
    return first && first->address == source->shift && (!last || last->end == end + source->shift);
}

static bool function_is_real(const struct dwarf_source *source, Dwarf_Die *die, uint64_t start,
                             uint64_t end)
{
    bool is_real = dwarf_range_is_real(source, start, end);
    if (!is_real || start > 0)
        return is_real;
    const char *symbol = dwarf_symbol_of(die);
    return symbol &&
           text_starts_with(functions_find(&source->image->functions, source->shift)->name, symbol);
}

/* False for a function with no code. Strict DWARF 2 cannot give the ranges of an inlined copy in
 * several pieces, but the copies inside it may have theirs. */
static bool add_scope(struct unit *unit, struct entry *entry, size_t outer)
{
    struct dwarf_reader *reader = unit->reader;
    Dwarf_Die *die = &entry->die;
    size_t spans = unit->spans.list.count;
    struct range_walk range = {0};
    while (entry->has_ranges && dwarf_next_range(reader->source, die, &range))
        if (range.start < range.end &&
            (outer || function_is_real(reader->source, die, range.start, range.end)))
            reader->failed |= !vector_push(
                &unit->spans.list, (struct span){range.start, range.end, unit->scopes.count});
    if (range.next < 0)
        damage_note(&unit->damage, "the ranges of the entry", dwarf_dieoffset(die));
    if (!outer && unit->spans.list.count == spans)
        return false;
    reader->failed |= !vector_push(&unit->scopes, (struct unit_scope){*die, outer, NULL});
    return true;
}

/* Returns whether its children can have code, and sets the scope around them. Even a function with
 * no code can hold a local class or a nested function that has some. */
static bool visit(struct walk *walk, struct entry *entry, size_t *outer)
{
    switch (entry->tag) {
    case DW_TAG_subprogram:
        *outer = add_scope(walk->unit, entry, 0) ? walk->unit->scopes.count : 0;
        return true;
    case DW_TAG_inlined_subroutine:
        if (*outer && add_scope(walk->unit, entry, *outer))
            *outer = walk->unit->scopes.count;
        return true;
    case DW_TAG_lexical_block:
    case DW_TAG_try_block:
    case DW_TAG_catch_block:
    case DW_TAG_with_stmt:
    case DW_TAG_namespace:
    case DW_TAG_module:
        return true;
    case DW_TAG_class_type:
    case DW_TAG_structure_type:
    case DW_TAG_union_type:
    case DW_TAG_enumeration_type:
    case DW_TAG_interface_type:
        return !walk->is_c;
    default:
        return entry->depth == 0;
    }
}

static void start_entries(struct dwarf_reader *reader, Dwarf_Die *root)
{
    const struct dwarf_source *source = reader->source;
    Dwarf *home = dwarf_cu_getdwarf(root->cu);
    bool is_split = home != reader->dwarf;
    entries_start(&reader->entries, root,
                  is_split ? dwarf_section_bytes(home, "info") : source->info,
                  is_split ? dwarf_section_bytes(home, "abbrev") : source->abbreviations,
                  source->file->big_endian);
}

void unit_list_scopes(struct unit *unit, Dwarf_Die *root)
{
    struct dwarf_reader *reader = unit->reader;
    int language = dwarf_srclang(root);
    struct walk walk = {.unit = unit};
    walk.is_c = language == DW_LANG_C89 || language == DW_LANG_C || language == DW_LANG_C99 ||
                language == DW_LANG_C11;
    start_entries(reader, root);
    struct entry entry = {.die = *root};
    size_t deepest = 0;
    while (deepest < DEEPEST_ENTRY && entries_next(&reader->entries, deepest, &entry)) {
        size_t outer = walk.outers[entry.depth];
        deepest = entry.depth + visit(&walk, &entry, &outer);
        if (entry.depth + 1 < DEEPEST_ENTRY)
            walk.outers[entry.depth + 1] = outer;
    }
    if (deepest == DEEPEST_ENTRY || reader->entries.cursor.failed)
        damage_note(&unit->damage, "what follows the entry", dwarf_dieoffset(&entry.die));
    reader->failed = reader->failed || reader->entries.failed || !span_map_build(&unit->spans);
}
