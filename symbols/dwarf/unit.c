#include "symbols/dwarf/unit.h"

#include <dwarf.h>
#include <inttypes.h>

#include "symbols/demangle.h"

void dwarf_note_damage(struct dwarf_source *source, const char *part, uint64_t offset)
{
    const char *cause = dwarf_errmsg(dwarf_errno());
    if (!source->is_damaged)
        warnings_add(&source->image->context->warnings, "damaged-image", SEVERE, NULL,
                     "%s: cannot read %s at offset %" PRIu64
                     " of .debug_info: %s; some lines or inlined functions are missing",
                     source->file->path, part, offset,
                     cause ? cause : "it is cut short or too deep");
    source->is_damaged = true;
}

const char *dwarf_text_of(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
}

static uint32_t number_of(Dwarf_Attribute *attribute)
{
    Dwarf_Word number;
    return dwarf_formudata(attribute, &number) == 0 && number <= UINT32_MAX ? (uint32_t)number : 0;
}

/* An attribute that comes from another unit counts in that unit's table of files. */
static struct source_line line_of(struct dwarf_source *source, Dwarf_Die *die, unsigned file_name,
                                  unsigned line_name)
{
    Dwarf_Attribute attribute;
    struct source_line line = {NULL, number_of(dwarf_attr_integrate(die, line_name, &attribute))};
    Dwarf_Die unit;
    if (dwarf_attr_integrate(die, file_name, &attribute) &&
        dwarf_cu_die(attribute.cu, &unit, NULL, NULL, NULL, NULL, NULL, NULL))
        line.file = unit_file(source, &unit, number_of(&attribute));
    return line;
}

const char *dwarf_symbol_of(Dwarf_Die *die)
{
    static const unsigned kinds[] = {DW_AT_linkage_name, DW_AT_MIPS_linkage_name, DW_AT_name};
    const char *symbol = NULL;
    for (size_t i = 0; !symbol && i < COUNT_OF(kinds); i++)
        symbol = dwarf_text_of(die, kinds[i]);
    return symbol;
}

static void set_names(struct dwarf_source *source, struct scope *scope, Dwarf_Die *die)
{
    scope->symbol = dwarf_symbol_of(die);
    if (scope->symbol) {
        scope->name = demangle(source->image->context, scope->symbol);
        source->failed |= !scope->name;
    }
}

/* A function in several pieces gets none, since an offset in it would mean nothing. */
static void set_function(const struct dwarf_source *source, struct scope *scope, Dwarf_Die *die)
{
    Dwarf_Addr start, end;
    if (dwarf_lowpc(die, &start) == 0 && dwarf_highpc(die, &end) == 0)
        scope->function =
            (struct function){start + source->shift, end + source->shift, scope->symbol, NULL};
}

/* Names a scope, and then those around it, up to one that is named already. */
static const struct scope *name_scopes(struct dwarf_source *source, struct unit *unit, size_t index)
{
    const struct scope *innermost = NULL, **link = &innermost;
    for (size_t number = index + 1; number > 0;) {
        struct unit_scope *listed = &unit->scopes.items[number - 1];
        if (listed->named) {
            *link = listed->named;
            break;
        }
        Dwarf_Die die;
        struct scope *scope = arena_alloc(&source->arena, sizeof *scope);
        source->failed |= !scope;
        if (!scope || !dwarf_die_addr_die(source->handle.dwarf, listed->entry, &die))
            return NULL;
        set_names(source, scope, &die);
        scope->declared = line_of(source, &die, DW_AT_decl_file, DW_AT_decl_line);
        if (listed->outer)
            scope->called = line_of(source, &die, DW_AT_call_file, DW_AT_call_line);
        else
            set_function(source, scope, &die);
        *link = listed->named = scope;
        link = &scope->outer;
        number = listed->outer;
    }
    return innermost;
}

/* With -gsplit-dwarf the entries are in a .dwo file, which libdw finds and checks by its id. */
static Dwarf_Die root_of(struct dwarf_source *source, struct unit *unit)
{
    uint8_t type = 0;
    Dwarf_Die split = {0};
    dwarf_cu_info(unit->die.cu, NULL, &type, NULL, source->image->context->sysroot ? NULL : &split,
                  NULL, NULL, NULL);
    if (type != DW_UT_skeleton || split.addr)
        return type == DW_UT_skeleton ? split : unit->die;
    if (!source->lacks_split_unit)
        warnings_add(&source->image->context->warnings, "no-lines", NOTICE, NULL,
                     "%s keeps its inlined functions in .dwo files, which are read only from where "
                     "they were built, and not with a sysroot",
                     source->file->path);
    source->lacks_split_unit = true;
    return unit->die;
}

void unit_find(struct dwarf_source *source, struct unit *unit, uint64_t address,
               struct position *position)
{
    if (!unit->is_read) {
        unit->is_read = true;
        Dwarf_Die root = root_of(source, unit);
        unit_list_scopes(source, unit, &root);
        unit_read_lines(source, unit);
    }
    if (source->failed)
        return;
    const struct span *span = span_map_find(&unit->spans, address);
    position->scope = span ? name_scopes(source, unit, span->value) : NULL;
    position->line = unit_line(source, unit, address, position->scope);
}

void unit_free(struct unit *unit)
{
    free(unit->scopes.items);
    free(unit->spans.list.items);
    sequences_free(&unit->sequences);
}
