/* Reads a unit's table of files and its line table. */
#include "symbols/dwarf/unit.h"

#include <dwarf.h>
#include <string.h>

#include "base/error.h"
#include "base/text.h"

/* False if the unit has no line table. Otherwise `is_sound` says whether its header is valid. */
static bool read_header(struct dwarf_source *source, Dwarf_Die *unit, struct line_header *header,
                        bool *is_sound)
{
    Dwarf_Attribute attribute;
    Dwarf_Word offset;
    if (!dwarf_attr(unit, DW_AT_stmt_list, &attribute))
        return false;
    *is_sound =
        dwarf_formudata(&attribute, &offset) == 0 &&
        line_header_read(header, cursor_at(source->lines, offset, source->file->big_endian)) &&
        dwarf_spend_budget(source, header->program.position -
                                       MIN_OF(header->program.position, header->files.position));
    return true;
}

/* Falls back on libdw if the unit, or the names of its files, are in another ELF file. */
static bool list_files(struct dwarf_reader *reader, Dwarf_Die *unit, struct listed_files *files)
{
    struct line_header header;
    bool is_sound = false;
    if (dwarf_cu_getdwarf(unit->cu) == reader->dwarf &&
        read_header(reader->source, unit, &header, &is_sound) && is_sound &&
        !line_header_list_files(&header, &reader->source->strings, files))
        return false;
    Dwarf_Files *known;
    size_t count;
    if (files->list.count > 0 || !dwarf_spend_budget(reader->source, 0))
        return true;
    if (dwarf_getsrcfiles(unit, &known, &count) != 0)
        return !memory_ran_out();
    for (size_t i = 0; i < count; i++) {
        const char *path = dwarf_filesrc(known, i, NULL, NULL);
        if (!vector_push(&files->list,
                         (struct listed_file){.name = text_compare(path, "???") ? path : NULL}))
            return false;
    }
    return true;
}

/* A file's folder may itself be relative to the one where the compiler ran. NULL when memory runs
 * out. */
static const struct source_file *find_source(struct dwarf_source *source, Dwarf_Die *unit,
                                             const struct listed_file *file)
{
    const char *parts[] = {NULL, file->name[0] == '/' ? NULL : file->folder, file->name};
    const char *start = parts[1] ? parts[1] : parts[2];
    const char *root = start[0] == '/' ? NULL : dwarf_text_of(unit, DW_AT_comp_dir);
    if (root && *root &&
        !(text_starts_with(start, root) &&
          (start[strlen(root)] == '/' || (parts[1] && !start[strlen(root)]))))
        parts[0] = root;
    pthread_mutex_lock(&source->context_lock);
    const struct source_file *found = context_source_file(source->image->context, source->image,
                                                          parts, COUNT_OF(parts), file->checksum);
    pthread_mutex_unlock(&source->context_lock);
    return found;
}

bool unit_file(struct dwarf_reader *reader, Dwarf_CU *unit, uint32_t number,
               const struct source_file **source)
{
    bool added;
    struct listed_files *files =
        table_get(&reader->files, &unit, sizeof unit, sizeof *files, &added);
    Dwarf_Die die;
    bool has_die = dwarf_cu_die(unit, &die, NULL, NULL, NULL, NULL, NULL, NULL);
    if (!files || (added && has_die && !list_files(reader, &die, files)))
        return false;
    struct listed_file *file = number < files->list.count ? &files->list.items[number] : NULL;
    if (file && file->name && !file->source &&
        !(file->source = find_source(reader->source, &die, file)))
        return false;
    *source = file ? file->source : NULL;
    return true;
}

bool unit_read_lines(struct unit *unit)
{
    struct line_header header;
    bool is_sound;
    if (!read_header(unit->reader->source, &unit->die, &header, &is_sound))
        return true;
    is_sound = is_sound && dwarf_spend_budget(unit->reader->source, cursor_left(&header.program));
    if (is_sound && !sequences_read(&unit->sequences, &header))
        return false;
    if (!is_sound || unit->sequences.is_cut)
        damage_note(&unit->damage, "the lines of the unit", unit->offset);
    return true;
}

/* A sequence at address 0 is real only if a function lies there or the unit is assembly code. */
static bool is_real(struct unit *unit, const struct sequence *sequence,
                    const struct scope *function)
{
    return dwarf_range_is_real(unit->reader->source, sequence->start, sequence->end) &&
           (sequence->start > 0 || function || dwarf_srclang(&unit->die) == DW_LANG_Mips_Assembler);
}

/* Measures how soon after the function's first line the sequence has a line. Of several sequences
 * at one address, the nearest is most likely the function's own. False when memory runs out. */
static bool measure_distance(struct unit *unit, const struct sequence *sequence,
                             const struct scope *function, uint32_t *distance)
{
    *distance = UINT32_MAX;
    const struct line_row *rows = unit->sequences.rows.items + sequence->first_row;
    for (size_t i = 0; function && *distance > 0 && i < sequence->row_count; i++) {
        const struct source_file *file;
        if (rows[i].line - function->declared.number >= *distance)
            continue;
        if (!unit_file(unit->reader, unit->die.cu, rows[i].file, &file))
            return false;
        if (file == function->declared.file)
            *distance = rows[i].line - function->declared.number;
    }
    return true;
}

/* Several sequences may cover the address. One that starts at 0 is the last resort. */
bool unit_find_line(struct unit *unit, uint64_t address, struct position *position)
{
    const struct scope *function = scope_outermost(position->scope);
    const struct sequence *list = unit->sequences.list.items, *best = NULL;
    for (size_t i = SORTED_UP_TO(&unit->sequences.list, start, address);
         i-- > 0 && list[i].reach > address;) {
        if (address >= list[i].end || !is_real(unit, &list[i], function))
            continue;
        if (best && best->start > 0 && list[i].start == 0)
            break;
        uint32_t distance = 0, of_best = 0;
        if (best && !(measure_distance(unit, &list[i], function, &distance) &&
                      measure_distance(unit, best, function, &of_best)))
            return false;
        best = distance <= of_best ? &list[i] : best;
    }
    if (!best)
        return true;
    const struct line_row *row = sequence_row(&unit->sequences, best, address);
    position->line.number = row->line;
    return unit_file(unit->reader, unit->die.cu, row->file, &position->line.file);
}
