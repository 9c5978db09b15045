#include "symbols/dwarf/unit.h"

#include <dwarf.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

#include "base/error.h"
#include "symbols/image/demangle.h"

enum {
    RANGES_AT_ONCE = 32, /* ranges are charged in batches, so that threads seldom contend */
    MOST_RESIDENT = 24 << 20
};

void damage_note(struct damage *damage, const char *part, uint64_t offset)
{
    int number = dwarf_errno();
    if (!damage->part)
        *damage = (struct damage){
            part, number ? dwarf_errmsg(number) : "it is malformed, cut short or too deep", offset};
}

bool dwarf_spend_budget(struct dwarf_source *source, size_t size)
{
    size_t left = source->byte_budget;
    while (!atomic_compare_exchange_weak(&source->byte_budget, &left, left - MIN_OF(left, size)))
        continue;
    return left > size;
}

/* A module's sections have been relocated in place. */
void dwarf_mark_read(struct dwarf_source *source, size_t size)
{
    if (atomic_fetch_add(&source->resident_bytes, size) + size < MOST_RESIDENT ||
        source->file->kind == IMAGE_RELOCATABLE)
        return;
    source->resident_bytes = 0;
    input_release_part(&source->file->input, source->info);
    input_release_part(&source->file->input, source->lines);
}

void dwarf_list_units(struct dwarf_reader *reader)
{
    if (reader->has_listed_units || reader->source->info.size < MOST_RESIDENT)
        return;
    reader->has_listed_units = true;
    Dwarf_Die die;
    Dwarf_Off previous = 0;
    for (Dwarf_CU *unit = NULL;
         dwarf_get_units(reader->dwarf, unit, &unit, NULL, NULL, &die, NULL) == 0 && die.addr;) {
        Dwarf_Off offset = dwarf_dieoffset(&die);
        dwarf_mark_read(reader->source, (size_t)(offset - MIN_OF(previous, offset)));
        previous = offset;
    }
    dwarf_errno(); /* damage is reported when a unit is needed */
}

bool dwarf_next_range(struct dwarf_source *source, Dwarf_Die *die, struct range_walk *walk)
{
    bool is_allowed =
        ++walk->count % RANGES_AT_ONCE != 0 || dwarf_spend_budget(source, RANGES_AT_ONCE);
    walk->next =
        is_allowed ? dwarf_ranges(die, walk->next, &walk->base, &walk->start, &walk->end) : -1;
    return walk->next > 0;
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

/* A file number that is inherited from another unit refers to that unit's table of files. */
static bool read_line(struct dwarf_reader *reader, Dwarf_Die *die, unsigned file_name,
                      unsigned line_name, struct source_line *line)
{
    Dwarf_Attribute attribute;
    *line = (struct source_line){NULL, number_of(dwarf_attr_integrate(die, line_name, &attribute))};
    return !dwarf_attr_integrate(die, file_name, &attribute) ||
           unit_file(reader, attribute.cu, number_of(&attribute), &line->file);
}

const char *dwarf_symbol_of(Dwarf_Die *die)
{
    static const unsigned kinds[] = {DW_AT_linkage_name, DW_AT_MIPS_linkage_name, DW_AT_name};
    const char *symbol = NULL;
    for (size_t i = 0; !symbol && i < COUNT_OF(kinds); i++)
        symbol = dwarf_text_of(die, kinds[i]);
    return symbol;
}

static bool describe(struct dwarf_reader *reader, struct scope *scope, Dwarf_Die *die)
{
    if (!read_line(reader, die, DW_AT_decl_file, DW_AT_decl_line, &scope->declared))
        return false;
    scope->name = scope->symbol = dwarf_symbol_of(die);
    if (!scope->symbol || !is_mangled(scope->symbol))
        return true;
    pthread_mutex_lock(&reader->source->context_lock);
    scope->name = demangle(reader->source->image->context, scope->symbol);
    pthread_mutex_unlock(&reader->source->context_lock);
    return scope->name != NULL;
}

/* All copies of a function take their name and declaration from one entry, which is read once. */
static bool describe_inlined(struct dwarf_reader *reader, struct scope *scope, Dwarf_Die *die)
{
    Dwarf_Attribute attribute;
    Dwarf_Die origin;
    if (dwarf_formref_die(dwarf_attr(die, DW_AT_abstract_origin, &attribute), &origin)) {
        bool added;
        struct scope *shared =
            table_get(&reader->origins, &origin.addr, sizeof origin.addr, sizeof *shared, &added);
        if (!shared || (added && !describe(reader, shared, &origin)))
            return false;
        *scope = *shared;
    } else if (!describe(reader, scope, die)) {
        return false;
    }
    return read_line(reader, die, DW_AT_call_file, DW_AT_call_line, &scope->called);
}

/* Records the function's extent, unless it is in several pieces, where an offset means nothing. */
static void set_function(const struct dwarf_source *source, struct scope *scope, Dwarf_Die *die)
{
    Dwarf_Addr start, end;
    if (dwarf_lowpc(die, &start) == 0 && dwarf_highpc(die, &end) == 0)
        scope->function = (struct function){start + source->shift, end + source->shift,
                                            scope->symbol, NULL, false};
}

/* Names a scope, and then those around it, up to one that is named already. `link` gets the
 * innermost. False when memory runs out. */
static bool name_scopes(struct unit *unit, size_t index, const struct scope **link)
{
    struct dwarf_reader *reader = unit->reader;
    for (size_t number = index + 1; number > 0;) {
        struct unit_scope *listed = &unit->scopes.items[number - 1];
        if (listed->named) {
            *link = listed->named;
            break;
        }
        struct scope *scope = arena_alloc(&reader->arena, sizeof *scope);
        dwarf_errno();
        if (!scope || !(listed->outer ? describe_inlined(reader, scope, &listed->die)
                                      : describe(reader, scope, &listed->die)))
            return false;
        /* If libdw cannot open the unit that an entry refers to, its attributes only seem absent.
         */
        if (dwarf_errno() != 0 && memory_ran_out())
            return false;
        if (!listed->outer)
            set_function(reader->source, scope, &listed->die);
        *link = listed->named = scope;
        link = &scope->outer;
        number = listed->outer;
    }
    return true;
}

/* The path of the unit's .dwo file. False if it has none. */
static bool split_file_path(Dwarf_Die *unit, char path[PATH_MAX])
{
    const char *name = dwarf_text_of(unit, DW_AT_dwo_name),
               *folder = dwarf_text_of(unit, DW_AT_comp_dir);
    name = name ? name : dwarf_text_of(unit, DW_AT_GNU_dwo_name);
    return name && (name[0] == '/' ? snprintf(path, PATH_MAX, "%s", name)
                    : folder       ? snprintf(path, PATH_MAX, "%s/%s", folder, name)
                                   : PATH_MAX) < PATH_MAX;
}

/* libdw tries the package and then the .dwo file. There it opens whatever it finds, and would hang
 * on a FIFO, or read this host's file for a target's path. */
static bool may_open_split_unit(struct unit *unit)
{
    const struct dwarf_source *source = unit->reader->source;
    char path[PATH_MAX];
    if (!split_file_path(&unit->die, path))
        return false;
    if (input_is_plain_file(path))
        return source->handle.reads_package ||
               (!source->image->context->sysroot && !source->image->pack_root);
    return source->handle.reads_package && access(path, F_OK) != 0;
}

/* With -gsplit-dwarf the entries are in another file, which libdw finds and checks by its id. */
static Dwarf_Die root_of(struct unit *unit)
{
    uint8_t type = 0;
    Dwarf_Die split = {0};
    bool may_open = may_open_split_unit(unit);
    dwarf_cu_info(unit->die.cu, NULL, &type, NULL, may_open ? &split : NULL, NULL, NULL, NULL);
    unit->lacks_split_unit = type == DW_UT_skeleton && !split.addr;
    return type == DW_UT_skeleton && split.addr ? split : unit->die;
}

static bool read_unit(struct unit *unit)
{
    /* An earlier attempt may have run out of memory half way. */
    unit->scopes.count = unit->spans.list.count = 0;
    unit->sequences.list.count = unit->sequences.rows.count = 0;
    dwarf_errno(); /* clears the error that another unit may have left */
    if (!dwarf_offdie(unit->reader->dwarf, unit->offset, &unit->die)) {
        damage_note(&unit->damage, "the unit", unit->offset);
        return !memory_ran_out();
    }
    Dwarf_Die root = root_of(unit);
    bool ok = unit_list_scopes(unit, &root) && unit_read_lines(unit) &&
              !((unit->damage.part || unit->lacks_split_unit) && memory_ran_out());
    dwarf_mark_read(unit->reader->source, unit->reader->entries.cursor.size);
    return ok;
}

bool unit_find(struct unit *unit, uint64_t address, struct position *position)
{
    errno = 0;
    unit->is_read = unit->is_read || read_unit(unit);
    const struct span *span = unit->is_read ? span_map_find(&unit->spans, address) : NULL;
    return unit->is_read && (!span || name_scopes(unit, span->value, &position->scope)) &&
           unit_find_line(unit, address, position);
}

void unit_forget(struct unit *unit)
{
    if (!unit->is_read || unit->was_read)
        return;
    unit_free(unit);
    unit->scopes.items = NULL;
    unit->scopes.count = unit->scopes.capacity = 0;
    unit->spans = (struct span_map){0};
    unit->sequences = (struct sequences){0};
    unit->is_read = false;
    unit->was_read = true;
}

void unit_free(struct unit *unit)
{
    free(unit->scopes.items);
    free(unit->spans.list.items);
    sequences_free(&unit->sequences);
}
