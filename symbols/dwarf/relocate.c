/* A module's DWARF means nothing until its relocations are applied. libdwfl would do that, but
 * before 0.192 it knows none of MIPS's, and it passes over unknown ones in silence. */
#include "symbols/dwarf/handle.h"

#include "symbols/elf/elf_file.h"

enum operation {
    SET,
    ADD,
    SUBTRACT
};

static const struct relocation_kind {
    unsigned machine, type, bits;
    enum operation operation;
} kinds[] = {
    {EM_X86_64, 1, 64, SET},
    {EM_X86_64, 10, 32, SET},
    {EM_X86_64, 11, 32, SET},
    {EM_386, 1, 32, SET},
    {EM_ARM, 2, 32, SET},
    {EM_AARCH64, 257, 64, SET},
    {EM_AARCH64, 258, 32, SET},
    {EM_MIPS, 2, 32, SET},
    {EM_MIPS, 18, 64, SET},
    {EM_PPC, 1, 32, SET},
    {EM_PPC, 24, 32, SET},
    {EM_PPC64, 1, 32, SET},
    {EM_PPC64, 24, 32, SET},
    {EM_PPC64, 38, 64, SET},
    {EM_PPC64, 43, 64, SET},
    {EM_S390, 4, 32, SET},
    {EM_S390, 22, 64, SET},
    {MACHINE_RISCV, 1, 32, SET},
    {MACHINE_RISCV, 2, 64, SET},
    {MACHINE_RISCV, 33, 8, ADD},
    {MACHINE_RISCV, 34, 16, ADD},
    {MACHINE_RISCV, 35, 32, ADD},
    {MACHINE_RISCV, 36, 64, ADD},
    {MACHINE_RISCV, 37, 8, SUBTRACT},
    {MACHINE_RISCV, 38, 16, SUBTRACT},
    {MACHINE_RISCV, 39, 32, SUBTRACT},
    {MACHINE_RISCV, 40, 64, SUBTRACT},
};

static const struct relocation_kind *kind_of(unsigned machine, unsigned type)
{
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (kinds[i].machine == machine && kinds[i].type == type)
            return &kinds[i];
    return NULL;
}

/* Without addends, the place holds its own. */
static void apply(const struct relocation_kind *kind, bool has_addends, bool big_endian,
                  uint8_t *place, uint64_t value)
{
    size_t size = kind->bits / 8;
    uint64_t old = 0;
    for (size_t i = 0; i < size; i++)
        old = old << 8 | place[big_endian ? i : size - 1 - i];
    value = kind->operation == SUBTRACT              ? old - value
            : kind->operation == ADD || !has_addends ? old + value
                                                     : value;
    for (size_t i = 0; i < size; i++, value >>= 8)
        place[big_endian ? size - 1 - i : i] = (uint8_t)value;
}

/* Those that lead to data do not matter here. */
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
        if (relocation.offset > data->d_size || data->d_size - relocation.offset < kind->bits / 8)
            return "a relocation lies outside its section";
        apply(kind, list->has_addends, file->big_endian, (uint8_t *)data->d_buf + relocation.offset,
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
