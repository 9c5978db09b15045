/* The parts of DWARF that profio reads itself, against libdw. */
#include "tests/symbols/reference.h"

#ifndef WITHOUT_libdw

#include <dwarf.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "symbols/dwarf/entries.h"
#include "symbols/dwarf/handle.h"
#include "symbols/dwarf/sequences.h"

#define CLIENT                                                                                     \
    "-O2 -g shims/sb1250/client.c shims/sb1250/plan.c shims/common/command.c "                     \
    "shims/common/container.c"

struct check {
    Dwarf *dwarf;
    bool big_endian;
    struct entries entries;
    size_t compared_entries, compared_files, compared_rows, faults;
};

static bool is_wanted(unsigned tag)
{
    return tag != DW_TAG_structure_type && tag != DW_TAG_typedef && tag != DW_TAG_pointer_type;
}

static bool next_wanted(struct check *check, size_t deepest, struct entry *entry)
{
    while (entries_next(&check->entries, deepest, entry)) {
        if (is_wanted(entry->tag))
            return true;
        deepest = entry->depth;
    }
    return false;
}

/* Some types are left out, as a walk for functions does. */
static void compare_entries(struct check *check, Dwarf_Die *root)
{
    cr_assert(entries_start(&check->entries, root, dwarf_section_bytes(check->dwarf, "info"),
                            dwarf_section_bytes(check->dwarf, "abbrev"), check->big_endian,
                            is_wanted));
    Dwarf_Die path[256] = {*root};
    struct entry entry;
    size_t depth = 0, deepest = 0;
    do {
        Dwarf_Die *die = &path[depth];
        bool has_ranges = dwarf_hasattr(die, DW_AT_low_pc) || dwarf_hasattr(die, DW_AT_ranges);
        bool is_compared = is_wanted((unsigned)dwarf_tag(die));
        if (is_compared) {
            check->faults += !next_wanted(check, deepest, &entry) || entry.die.addr != die->addr ||
                             (int)entry.tag != dwarf_tag(die) || entry.depth != depth ||
                             entry.has_ranges != has_ranges;
            check->compared_entries++;
            deepest = depth + 1;
        }
        if (is_compared && dwarf_child(die, &path[depth + 1]) == 0)
            depth++;
        else
            while (depth > 0 && dwarf_siblingof(&path[depth], &path[depth]) != 0)
                depth--;
    } while (depth > 0);
    check->faults += next_wanted(check, deepest, &entry) || check->entries.cursor.failed;
}

static void compare_files(struct check *check, Dwarf_Die *root, const struct line_header *header)
{
    struct string_sections strings = {dwarf_section_bytes(check->dwarf, "str"),
                                      dwarf_section_bytes(check->dwarf, "line_str")};
    struct listed_files files = {0};
    Dwarf_Files *known;
    size_t count;
    cr_assert(line_header_list_files(header, &strings, &files));
    cr_assert(dwarf_getsrcfiles(root, &known, &count) == 0 && count == files.list.count);
    Dwarf_Attribute attribute;
    const char *own_folder = dwarf_formstring(dwarf_attr(root, DW_AT_comp_dir, &attribute));
    for (size_t i = header->encoding.version < 5; i < count; i++, check->compared_files++) {
        const struct listed_file *file = &files.list.items[i];
        char path[4096];
        snprintf(path, sizeof path, "%s/%s", file->folder ? file->folder : own_folder, file->name);
        check->faults += strcmp(file->name[0] == '/' ? file->name : path,
                                dwarf_filesrc(known, i, NULL, NULL)) != 0;
    }
    free(files.list.items);
}

/* libdw's own lookup mixes up sequences that touch, so this takes its last row at each address. */
static void compare_rows(struct check *check, Dwarf_Die *root, const struct line_header *header)
{
    struct sequences sequences = {0};
    Dwarf_Lines *lines;
    size_t count;
    cr_assert(sequences_read(&sequences, header) && dwarf_getsrclines(root, &lines, &count) == 0);
    for (size_t i = 0; i + 1 < count; i++) {
        Dwarf_Line *line = dwarf_onesrcline(lines, i);
        Dwarf_Addr address, next;
        Dwarf_Files *files;
        size_t file;
        int number;
        bool is_end;
        dwarf_lineaddr(line, &address);
        dwarf_lineaddr(dwarf_onesrcline(lines, i + 1), &next);
        dwarf_lineendsequence(line, &is_end);
        dwarf_lineno(line, &number);
        dwarf_line_file(line, &files, &file);
        size_t place = SORTED_UP_TO(&sequences.list, start, address);
        const struct sequence *sequence = place > 0 ? &sequences.list.items[place - 1] : NULL;
        if (is_end || next == address || (sequence && address == sequence->end))
            continue;
        const struct line_row *row = sequence ? sequence_row(&sequences, sequence, address) : NULL;
        check->faults += !row || row->line != (uint32_t)number || row->file != file;
        check->compared_rows++;
    }
    sequences_free(&sequences);
}

static void compare_with_libdw(const char *path)
{
    int fd = open(path, O_RDONLY);
    struct check check = {.dwarf = dwarf_begin(fd, DWARF_C_READ)};
    cr_assert(check.dwarf);
    check.big_endian = elf_getident(dwarf_getelf(check.dwarf), NULL)[EI_DATA] == ELFDATA2MSB;
    Dwarf_Die root;
    for (Dwarf_CU *unit = NULL;
         dwarf_get_units(check.dwarf, unit, &unit, NULL, NULL, &root, NULL) == 0;) {
        compare_entries(&check, &root);
        Dwarf_Attribute attribute;
        Dwarf_Word offset;
        struct line_header header;
        cr_assert(dwarf_formudata(dwarf_attr(&root, DW_AT_stmt_list, &attribute), &offset) == 0);
        cr_assert(line_header_read(&header, cursor_at(dwarf_section_bytes(check.dwarf, "line"),
                                                      offset, check.big_endian)));
        compare_files(&check, &root, &header);
        compare_rows(&check, &root, &header);
    }
    cr_expect(check.faults == 0 && check.compared_entries > 500 && check.compared_files > 5 &&
                  check.compared_rows > 50,
              "%zu faults in %zu entries, %zu files and %zu rows", check.faults,
              check.compared_entries, check.compared_files, check.compared_rows);
    entries_free(&check.entries);
    dwarf_end(check.dwarf);
    close(fd);
}

static void check_build(const char *compiler, const char *arguments)
{
    need_program(compiler);
    output("%s %s -o \"$T/program\"", compiler, arguments);
    compare_with_libdw(scratch("program"));
}

Test(libdw, gcc_agrees)
{
    check_build("gcc", CLIENT " -gdwarf-2");
    check_build("gcc", CLIENT " -gdwarf-5 -gdwarf64");
    check_build("g++", "-O2 -g " PROGRAMS "/shapes.cc");
}

Test(libdw, clang_agrees)
{
    check_build("clang", CLIENT " -gdwarf-5 -ffunction-sections");
}

Test(libdw, big_endian_mips_agrees)
{
    check_build(mips_compiler(), CLIENT " -gdwarf-4");
}

Test(vmlinux, entries_and_lines_agree_with_libdw)
{
    compare_with_libdw(vmlinux());
}

#endif
