/* A unit's files and lines. */
#include "symbols/dwarf/unit.h"

#include <dwarf.h>
#include <string.h>

#include "base/text.h"

enum {
    LARGEST_SEQUENCE = 1 << 24
};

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
        const char *folder = path[0] == '/' ? NULL : dwarf_text_of(unit, DW_AT_comp_dir);
        if (folder && (!*folder || (text_starts_with(path, folder) && path[strlen(folder)] == '/')))
            folder = NULL;
        *file = context_source_file(source->image->context, folder, path);
    }
    source->failed |= !file || !*file;
    return file ? *file : NULL;
}

const struct source_file *unit_file(struct dwarf_source *source, Dwarf_Die *unit, uint32_t number)
{
    Dwarf_Files *files;
    return dwarf_getsrcfiles(unit, &files, NULL) == 0
               ? file_at(source, unit, dwarf_filesrc(files, number, NULL, NULL))
               : NULL;
}

/* Discarded code starts at 0, and two functions that were folded into one end together. */
static bool may_overlap(const struct dwarf_source *source, Dwarf_Lines *lines, size_t count)
{
    const struct image *image = source->image;
    bool is_low =
        image->code.count > 0 && image->code.items[0].address - source->shift < LARGEST_SEQUENCE;
    Dwarf_Addr address, last_end = 0;
    for (size_t i = 0; i < count; i++) {
        bool is_end = false;
        dwarf_lineendsequence(dwarf_onesrcline(lines, i), &is_end);
        if ((i > 0 && !is_end) || dwarf_lineaddr(dwarf_onesrcline(lines, i), &address) != 0)
            continue;
        if (address == 0 ? is_low
                         : is_end && address == last_end &&
                               dwarf_range_is_real(source, address - 1, address))
            return true;
        last_end = is_end ? address : last_end;
    }
    return false;
}

void unit_read_lines(struct dwarf_source *source, struct unit *unit)
{
    Dwarf_Attribute attribute;
    Dwarf_Word offset;
    if (dwarf_formudata(dwarf_attr(&unit->die, DW_AT_stmt_list, &attribute), &offset) != 0)
        return;
    Dwarf_Lines *lines;
    size_t count;
    if (dwarf_getsrclines(&unit->die, &lines, &count) != 0) {
        dwarf_note_damage(source, "the lines of the unit", dwarf_dieoffset(&unit->die));
        return;
    }
    const Elf_Data *data = may_overlap(source, lines, count)
                               ? dwarf_handle_section(&source->handle, source->file, "line")
                               : NULL;
    if (data && data->d_buf)
        source->failed |=
            !sequences_read(&unit->sequences, cursor_at((struct bytes){data->d_buf, data->d_size},
                                                        offset, source->file->big_endian));
}

/* Only a function's entry, or code written in assembly, shows that a sequence at 0 is real. */
static bool is_real(const struct dwarf_source *source, struct unit *unit,
                    const struct sequence *sequence, const struct scope *function)
{
    return dwarf_range_is_real(source, sequence->start, sequence->end) &&
           (sequence->start > 0 || function || dwarf_srclang(&unit->die) == DW_LANG_Mips_Assembler);
}

/* Lower for the sequence that is likelier to be the function's own: it has a line soon after the
 * function's first. */
static uint32_t rank(struct dwarf_source *source, struct unit *unit,
                     const struct sequence *sequence, const struct scope *function)
{
    uint32_t distance = UINT32_MAX;
    const struct line_row *rows = unit->sequences.rows.items + sequence->first_row;
    for (size_t i = 0; function && distance > 0 && i < sequence->row_count; i++)
        if (rows[i].line - function->declared.number < distance &&
            unit_file(source, &unit->die, rows[i].file) == function->declared.file)
            distance = rows[i].line - function->declared.number;
    return distance;
}

/* One that starts at 0 is the last resort. */
static const struct sequence *choose(struct dwarf_source *source, struct unit *unit,
                                     uint64_t address, const struct scope *function)
{
    const struct sequence *list = unit->sequences.list.items, *best = NULL;
    for (size_t i = SORTED_UP_TO(&unit->sequences.list, start, address);
         i-- > 0 && list[i].reach > address;) {
        if (address >= list[i].end || !is_real(source, unit, &list[i], function))
            continue;
        if (best && best->start > 0 && list[i].start == 0)
            break;
        if (!best || rank(source, unit, &list[i], function) <= rank(source, unit, best, function))
            best = &list[i];
    }
    return best;
}

struct source_line unit_line(struct dwarf_source *source, struct unit *unit, uint64_t address,
                             const struct scope *scope)
{
    if (unit->sequences.list.count > 0) {
        const struct sequence *sequence = choose(source, unit, address, scope_outermost(scope));
        const struct line_row *row =
            sequence ? sequence_row(&unit->sequences, sequence, address) : NULL;
        return row ? (struct source_line){unit_file(source, &unit->die, row->file), row->line}
                   : (struct source_line){0};
    }
    Dwarf_Line *row = dwarf_getsrc_die(&unit->die, address);
    int number;
    if (!row || dwarf_lineno(row, &number) != 0)
        return (struct source_line){0};
    return (struct source_line){file_at(source, &unit->die, dwarf_linesrc(row, NULL, NULL)),
                                (uint32_t)MAX_OF(number, 0)};
}
