/* Finds the entries of a unit that have code. */
#include "symbols/dwarf/unit.h"

#include <dwarf.h>

#include "base/text.h"
#include "symbols/code.h"

enum {
    DEEPEST_ENTRY = 1 << 10
};

struct level {
    Dwarf_Die die;
    size_t outer; /* the scope around it, as in struct unit_scope */
};

struct walk {
    struct dwarf_source *source;
    struct unit *unit;
    bool is_c;
    VECTOR(struct level) levels;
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
static bool add_scope(struct walk *walk, Dwarf_Die *die, size_t outer)
{
    struct unit *unit = walk->unit;
    size_t spans = unit->spans.list.count;
    Dwarf_Addr base, start, end;
    ptrdiff_t next = 0;
    while ((next = dwarf_ranges(die, next, &base, &start, &end)) > 0)
        if (start < end && (outer || function_is_real(walk->source, die, start, end)))
            walk->source->failed |=
                !vector_push(&unit->spans.list, (struct span){start, end, unit->scopes.count});
    if (next < 0)
        dwarf_note_damage(walk->source, "the ranges of the entry", dwarf_dieoffset(die));
    if (!outer && unit->spans.list.count == spans)
        return false;
    walk->source->failed |=
        !vector_push(&unit->scopes, (struct unit_scope){die->addr, outer, NULL});
    return true;
}

/* Returns whether its children can have code, and sets the scope around them. Even a function with
 * no code can hold a local class or a nested function that has some. */
static bool visit(struct walk *walk, Dwarf_Die *die, size_t *outer)
{
    switch (dwarf_tag(die)) {
    case DW_TAG_subprogram:
        *outer = add_scope(walk, die, 0) ? walk->unit->scopes.count : 0;
        return true;
    case DW_TAG_inlined_subroutine:
        if (*outer && add_scope(walk, die, *outer))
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
        return false;
    }
}

static void enter(struct walk *walk, Dwarf_Die *parent, size_t outer)
{
    struct level level = {.outer = outer};
    int result = walk->levels.count < DEEPEST_ENTRY ? dwarf_child(parent, &level.die) : -1;
    if (result == 0)
        walk->source->failed |= !vector_push(&walk->levels, level);
    else if (result < 0)
        dwarf_note_damage(walk->source, "the children of the entry", dwarf_dieoffset(parent));
}

/* Takes the first entry off the deepest level. */
static struct level take(struct walk *walk)
{
    struct level *top = &walk->levels.items[walk->levels.count - 1], taken = *top;
    int result = dwarf_siblingof(&taken.die, &top->die);
    if (result < 0)
        dwarf_note_damage(walk->source, "the entry after that", dwarf_dieoffset(&taken.die));
    if (result != 0)
        walk->levels.count--;
    return taken;
}

void unit_list_scopes(struct dwarf_source *source, struct unit *unit, Dwarf_Die *root)
{
    int language = dwarf_srclang(root);
    struct walk walk = {.source = source, .unit = unit};
    walk.is_c = language == DW_LANG_C89 || language == DW_LANG_C || language == DW_LANG_C99 ||
                language == DW_LANG_C11;
    enter(&walk, root, 0);
    while (walk.levels.count > 0 && !source->failed) {
        struct level level = take(&walk);
        if (visit(&walk, &level.die, &level.outer))
            enter(&walk, &level.die, level.outer);
    }
    free(walk.levels.items);
    source->failed |= source->failed || !span_map_build(&unit->spans);
}
