/* Finds the entries of a unit that have code. */
#include "symbols/dwarf/unit.h"

#include <dwarf.h>

#include "base/text.h"

enum {
    DEEPEST_ENTRY = 1 << 10
};

/* Firmware can have real code at 0. Such a range starts and ends where functions do. */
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

/* Lists a function that has code, or an inlined copy inside one. `outer` is the scope around the
 * entry, and becomes the one around its children. A copy with no ranges is listed too: strict DWARF
 * 2 cannot give those of a copy in several pieces, but the copies inside it may have theirs. False
 * when memory runs out. */
static bool add_scope(struct unit *unit, struct entry *entry, size_t *outer)
{
    struct dwarf_source *source = unit->reader->source;
    Dwarf_Die *die = &entry->die;
    size_t spans = unit->spans.list.count;
    struct range_walk range = {0};
    while (entry->has_ranges && dwarf_next_range(source, die, &range))
        if (range.start < range.end &&
            (*outer || function_is_real(source, die, range.start, range.end)) &&
            !vector_push(&unit->spans.list,
                         (struct span){range.start, range.end, unit->scopes.count}))
            return false;
    if (range.next < 0)
        damage_note(&unit->damage, "the ranges of the entry", dwarf_dieoffset(die));
    if (!*outer && unit->spans.list.count == spans)
        return true;
    bool ok = vector_push(&unit->scopes, (struct unit_scope){*die, *outer, NULL});
    *outer = unit->scopes.count;
    return ok;
}

/* Even a function with no code can hold a local class or a nested function that has some. */
static bool may_hold_code_in_c(unsigned tag)
{
    return tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine ||
           tag == DW_TAG_lexical_block || tag == DW_TAG_try_block || tag == DW_TAG_catch_block ||
           tag == DW_TAG_with_stmt || tag == DW_TAG_namespace || tag == DW_TAG_module;
}

static bool may_hold_code(unsigned tag)
{
    return may_hold_code_in_c(tag) || tag == DW_TAG_class_type || tag == DW_TAG_structure_type ||
           tag == DW_TAG_union_type || tag == DW_TAG_enumeration_type ||
           tag == DW_TAG_interface_type;
}

static bool start_entries(struct dwarf_reader *reader, Dwarf_Die *root)
{
    const struct dwarf_source *source = reader->source;
    Dwarf *home = dwarf_cu_getdwarf(root->cu);
    bool is_split = home != reader->dwarf;
    int language = dwarf_srclang(root);
    bool is_c = language == DW_LANG_C89 || language == DW_LANG_C || language == DW_LANG_C99 ||
                language == DW_LANG_C11;
    return entries_start(&reader->entries, root,
                         is_split ? dwarf_section_bytes(home, "info") : source->info,
                         is_split ? dwarf_section_bytes(home, "abbrev") : source->abbreviations,
                         source->file->big_endian, is_c ? may_hold_code_in_c : may_hold_code);
}

bool unit_list_scopes(struct unit *unit, Dwarf_Die *root)
{
    struct dwarf_reader *reader = unit->reader;
    if (!start_entries(reader, root))
        return false;
    size_t outers[DEEPEST_ENTRY] = {0}; /* by depth, the enclosing scope as in struct unit_scope */
    struct entry entry = {.die = *root};
    size_t deepest = 0;
    while (deepest < DEEPEST_ENTRY && entries_next(&reader->entries, deepest, &entry)) {
        bool is_function = entry.tag == DW_TAG_subprogram;
        size_t outer = is_function ? 0 : outers[entry.depth];
        if ((is_function || (outer && entry.tag == DW_TAG_inlined_subroutine)) &&
            !add_scope(unit, &entry, &outer))
            return false;
        deepest = entry.depth + (entry.depth == 0 || reader->entries.is_wanted(entry.tag));
        if (entry.depth + 1 < DEEPEST_ENTRY)
            outers[entry.depth + 1] = outer;
    }
    if (deepest == DEEPEST_ENTRY || reader->entries.cursor.failed)
        damage_note(&unit->damage, "what follows the entry", dwarf_dieoffset(&entry.die));
    return span_map_build(&unit->spans);
}
