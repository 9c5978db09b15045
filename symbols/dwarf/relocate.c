/* A module's DWARF means nothing until its relocations are applied. libdwfl would do that, but
 * before 0.192 it knows none of MIPS's, and it passes over unknown ones in silence. */
#include "symbols/dwarf/handle.h"

#include "symbols/elf/elf_file.h"

enum {
    LONGEST_LEB128 = 10
};

static const struct relocation_kind *kind_of(const struct machine *machine, unsigned type)
{
    for (const struct relocation_kind *kind = machine->relocations; kind && kind->type; kind++)
        if (kind->type == type)
            return kind;
    return NULL;
}

/* The size of the field at `offset`, or 0 if it does not lie inside the section. A LEB128 keeps the
 * size that it has. */
static size_t field_size(const struct relocation_kind *kind, const Elf_Data *data, uint64_t offset)
{
    struct cursor cursor = cursor_at((struct bytes){data->d_buf, data->d_size}, offset, false);
    if (kind->bits > 0)
        cursor_take(&cursor, kind->bits / 8);
    else
        cursor_leb128(&cursor, false);
    size_t size = cursor.position - (size_t)offset;
    return cursor.failed || size > LONGEST_LEB128 ? 0 : size;
}

/* In a table without addends, the addend is the value that is already in place. */
static void apply(const struct relocation_kind *kind, const struct elf_relocations *list,
                  uint8_t *place, size_t size, uint64_t value)
{
    bool big_endian = kind->bits > 0 && list->image->big_endian;
    unsigned digit_bits = kind->bits > 0 ? 8 : 7, digit_mask = (1u << digit_bits) - 1;
    uint64_t old = 0;
    for (size_t i = 0; i < size; i++)
        old = old << digit_bits | (place[big_endian ? i : size - 1 - i] & digit_mask);
    value = kind->operation == RELOCATION_SUBTRACT                    ? old - value
            : kind->operation == RELOCATION_ADD || !list->has_addends ? old + value
                                                                      : value;
    for (size_t i = 0; i < size; i++, value >>= digit_bits) {
        uint8_t *digit = &place[big_endian ? size - 1 - i : i];
        *digit = (uint8_t)((*digit & ~digit_mask) | (value & digit_mask));
    }
}

/* Skips relocations that point to data, since only the addresses of code matter here. */
static const char *relocate_section(const struct elf_relocations *list, Elf_Data *data)
{
    const struct image *file = list->image;
    for (size_t i = 0; i < list->count; i++) {
        struct elf_relocation relocation = elf_relocation_at(list, i);
        const struct elf_section *home = elf_section_at(file, relocation.symbol.st_shndx);
        uint64_t flags = home ? home->header.sh_flags & (SHF_ALLOC | SHF_EXECINSTR) : SHF_ALLOC;
        if (flags == SHF_ALLOC || relocation.type == 0)
            continue;
        const struct relocation_kind *kind = kind_of(file->machine, relocation.type);
        if (!kind)
            return "it has a kind of relocation that profio does not know";
        size_t size = field_size(kind, data, relocation.offset);
        if (size == 0)
            return "a relocation lies outside its section";
        apply(kind, list, (uint8_t *)data->d_buf + relocation.offset, size,
              (home->loaded ? MODULE_BASE + home->address : 0) + relocation.symbol.st_value +
                  relocation.addend);
    }
    return NULL;
}

const char *dwarf_handle_relocate(const struct dwarf_handle *handle, const struct image *file)
{
    static const char *const names[] = {"info",     "line", "aranges",    "ranges",
                                        "rnglists", "addr", "str_offsets"};
    const char *cause = NULL;
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        const struct elf_section *target = elf_debug_section(file, names[i]);
        Elf_Data *data = dwarf_handle_section(handle, file, names[i]);
        for (size_t j = 1; !cause && data && data->d_buf && j < file->elf->sections.count; j++) {
            const struct elf_section *section = elf_section_at(file, j);
            struct elf_relocations list;
            if (elf_section_at(file, section->header.sh_info) == target &&
                elf_relocations_open(&list, file, section))
                cause = relocate_section(&list, data);
        }
    }
    return cause;
}
