#include "symbols/dwarf/unit.h"

#include <dwarf.h>
#include <inttypes.h>
#include <string.h>

#include "base/text.h"
#include "symbols/demangle.h"

enum {
    LARGEST_SEQUENCE = 1 << 24
};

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

static const char *text_of(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
}

static uint32_t number_of(Dwarf_Attribute *attribute)
{
    Dwarf_Word number;
    return dwarf_formudata(attribute, &number) == 0 && number <= UINT32_MAX ? (uint32_t)number : 0;
}

/* libdw puts a file's folder ahead of its name, and that folder may itself be relative to the one
 * where the compiler ran. */
static const struct source_file *file_at(struct dwarf_source *source, Dwarf_Die *unit,
                                         const char *path)
{
    if (!path || strcmp(path, "???") == 0)
        return NULL;
    const struct source_file **file =
        table_get(&source->files, &path, sizeof path, sizeof *file, NULL);
    if (file && !*file) {
        const char *folder = path[0] == '/' ? NULL : text_of(unit, DW_AT_comp_dir);
        if (folder && (!*folder || (text_starts_with(path, folder) && path[strlen(folder)] == '/')))
            folder = NULL;
        *file = context_source_file(source->image->context, folder, path);
    }
    source->failed |= !file || !*file;
    return file ? *file : NULL;
}

/* An attribute that comes from another unit counts in that unit's table of files. */
static struct source_line line_of(struct dwarf_source *source, Dwarf_Die *die, unsigned file_name,
                                  unsigned line_name)
{
    Dwarf_Attribute attribute;
    struct source_line line = {NULL, number_of(dwarf_attr_integrate(die, line_name, &attribute))};
    Dwarf_Die unit;
    Dwarf_Files *files;
    if (dwarf_attr_integrate(die, file_name, &attribute) &&
        dwarf_cu_die(attribute.cu, &unit, NULL, NULL, NULL, NULL, NULL, NULL) &&
        dwarf_getsrcfiles(&unit, &files, NULL) == 0)
        line.file = file_at(source, &unit, dwarf_filesrc(files, number_of(&attribute), NULL, NULL));
    return line;
}

static void set_names(struct dwarf_source *source, struct scope *scope, Dwarf_Die *die)
{
    static const unsigned kinds[] = {DW_AT_linkage_name, DW_AT_MIPS_linkage_name, DW_AT_name};
    for (size_t i = 0; !scope->symbol && i < COUNT_OF(kinds); i++)
        scope->symbol = text_of(die, kinds[i]);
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

/* The entries do not always show discarded code, since linkers empty its ranges in DWARF 4. */
static bool may_have_stray_lines(const struct dwarf_source *source, const struct unit *unit)
{
    if (dwarf_range_is_real(source, 0))
        return unit->has_discarded_code;
    return source->image->code.count > 0 &&
           source->image->code.items[0].address - source->shift < LARGEST_SEQUENCE;
}

static void read_unit(struct dwarf_source *source, struct unit *unit)
{
    unit->is_read = true;
    Dwarf_Die root = root_of(source, unit);
    unit_list_scopes(source, unit, &root);
    Dwarf_Attribute attribute;
    Dwarf_Word offset;
    if (dwarf_formudata(dwarf_attr(&unit->die, DW_AT_stmt_list, &attribute), &offset) != 0)
        return;
    if (may_have_stray_lines(source, unit))
        dwarf_handle_bury_lines(&source->handle, source->file, offset);
    Dwarf_Lines *lines;
    size_t count;
    if (dwarf_getsrclines(&unit->die, &lines, &count) != 0)
        dwarf_note_damage(source, "the lines of the unit", dwarf_dieoffset(&unit->die));
}

void unit_find(struct dwarf_source *source, struct unit *unit, uint64_t address,
               struct position *position)
{
    if (!unit->is_read)
        read_unit(source, unit);
    if (source->failed)
        return;
    const struct span *span = span_map_find(&unit->spans, address);
    if (span)
        position->scope = name_scopes(source, unit, span->value);
    Dwarf_Line *row = dwarf_getsrc_die(&unit->die, address);
    int number;
    if (row && dwarf_lineno(row, &number) == 0)
        position->line =
            (struct source_line){file_at(source, &unit->die, dwarf_linesrc(row, NULL, NULL)),
                                 (uint32_t)MAX_OF(number, 0)};
}

void unit_free(struct unit *unit)
{
    free(unit->scopes.items);
    free(unit->spans.list.items);
}
