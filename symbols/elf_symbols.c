/* Decides what each ELF symbol means for naming code. */
#include "symbols/elf_file.h"

#include <string.h>

enum {
    TYPE_INDIRECT_FUNCTION = 10
};

static const struct elf_section *section_at(const struct image *image, size_t index)
{
    return index > 0 && index < image->elf->sections.count ? &image->elf->sections.items[index]
                                                           : NULL;
}

static bool holds_code(const struct elf_section *section)
{
    return section && section->loaded && section->header.sh_flags & SHF_EXECINSTR;
}

static bool is_function(const GElf_Sym *symbol)
{
    unsigned type = GELF_ST_TYPE(symbol->st_info);
    return type == STT_FUNC || type == TYPE_INDIRECT_FUNCTION;
}

/* The end of the code that holds `address`; 0 if there is none. */
static uint64_t end_of_code(const struct image *image, uint64_t address)
{
    for (size_t i = 0; i < image->pieces.count; i++) {
        const struct image_piece *piece = &image->pieces.items[i];
        if (piece->executable && address - piece->address < piece->size)
            return piece->address + piece->size;
    }
    return 0;
}

static bool add_code_symbol(struct image *image, const GElf_Sym *symbol, const char *name,
                            uint64_t address, uint64_t limit)
{
    unsigned binding = GELF_ST_BIND(symbol->st_info);
    struct raw_symbol raw = {address, symbol->st_size, limit,
                             name,    SYMBOL_BOUNDARY, BINDING_GLOBAL};
    if (is_function(symbol))
        raw.kind = SYMBOL_FUNCTION;
    else if (GELF_ST_TYPE(symbol->st_info) == STT_NOTYPE)
        raw.kind = SYMBOL_UNTYPED;
    if (binding == STB_LOCAL || binding == STB_WEAK)
        raw.binding = binding == STB_LOCAL ? BINDING_LOCAL : BINDING_WEAK;
    /* Bit 0 marks Thumb, MIPS16 and microMIPS code. */
    if ((image->machine == EM_ARM || image->machine == EM_MIPS) && raw.kind != SYMBOL_BOUNDARY)
        raw.address &= ~(uint64_t)1;
    /* PPC64 ELFv1 calls the code of `f` ".f". */
    if (image->machine == EM_PPC64 && raw.kind == SYMBOL_FUNCTION && name[0] == '.' && name[1])
        raw.name++;
    return functions_add(&image->functions, raw);
}

static uint64_t address_of(const struct image *image, const GElf_Sym *symbol,
                           const struct elf_section *section)
{
    return symbol->st_value + (image->kind == IMAGE_RELOCATABLE ? section->address : 0);
}

static size_t entry_count(const struct image *image, const Elf_Data *data, Elf_Type type)
{
    size_t size = gelf_fsize(image->elf->handle, type, 1, EV_CURRENT);
    return data && data->d_buf && size ? MIN_OF(data->d_size / size, (size_t)INT32_MAX) : 0;
}

/* In a relocatable file a descriptor is blank, and a relocation says where its code is. */
static bool follow_relocation(const struct image *image, const struct elf_section *relocations,
                              uint64_t offset, uint64_t *address)
{
    const struct elf_section *table = section_at(image, relocations->header.sh_link);
    Elf_Data *data = elf_getdata(relocations->handle, NULL);
    size_t low = 0, high = entry_count(image, data, ELF_T_RELA);
    GElf_Rela relocation;
    while (table && low < high && gelf_getrela(data, (int)((low + high) / 2), &relocation)) {
        GElf_Sym target;
        if (relocation.r_offset < offset) {
            low = (low + high) / 2 + 1;
        } else if (relocation.r_offset > offset) {
            high = (low + high) / 2;
        } else if (gelf_getsym(elf_getdata(table->handle, NULL), (int)GELF_R_SYM(relocation.r_info),
                               &target) &&
                   holds_code(section_at(image, target.st_shndx))) {
            *address = address_of(image, &target, section_at(image, target.st_shndx)) +
                       (uint64_t)relocation.r_addend;
            return true;
        } else {
            break;
        }
    }
    return false;
}

/* A PPC64 ELFv1 function symbol points at a descriptor in .opd, whose first word is the code. */
static bool follow_descriptor(const struct image *image, const GElf_Sym *symbol, size_t index,
                              uint64_t *address)
{
    const struct elf_file *elf = image->elf;
    const struct elf_section *section = section_at(image, index);
    const char *name = elf_strptr(elf->handle, elf->section_names, section->header.sh_name);
    if (!name || strcmp(name, ".opd") != 0 || section->header.sh_type != SHT_PROGBITS)
        return false;
    if (image->kind == IMAGE_RELOCATABLE) {
        for (size_t i = 0; i < elf->sections.count; i++) {
            const struct elf_section *other = &elf->sections.items[i];
            if (other->header.sh_type == SHT_RELA && other->header.sh_info == index)
                return follow_relocation(image, other, symbol->st_value, address);
        }
        return false;
    }
    uint64_t offset = symbol->st_value - section->address;
    struct cursor cursor = cursor_at(image->input.bytes, section->header.sh_offset + offset,
                                     elf->header.e_ident[EI_DATA] == ELFDATA2MSB);
    *address = cursor_u64(&cursor);
    return !cursor.failed && offset < section->header.sh_size;
}

/* For a symbol whose section is not known. */
static bool add_by_address(struct image *image, const GElf_Sym *symbol, const char *name)
{
    if (!is_function(symbol) || symbol->st_shndx == SHN_UNDEF)
        return true;
    uint64_t limit = end_of_code(image, symbol->st_value);
    return limit == 0 || add_code_symbol(image, symbol, name, symbol->st_value, limit);
}

static bool add_symbol(struct image *image, const GElf_Sym *symbol, size_t index, const char *name)
{
    unsigned type = GELF_ST_TYPE(symbol->st_info);
    if (!*name || type == STT_SECTION || type == STT_FILE || type == STT_TLS ||
        (!is_function(symbol) && is_assembler_label(name)))
        return true;
    const struct elf_section *section = section_at(image, index);
    if (holds_code(section))
        return add_code_symbol(image, symbol, name, address_of(image, symbol, section),
                               section->address + section->header.sh_size);
    uint64_t address;
    if (section && image->machine == EM_PPC64 && is_function(symbol) &&
        follow_descriptor(image, symbol, index, &address))
        return add_code_symbol(image, symbol, name, address, end_of_code(image, address));
    if (image->kind == IMAGE_RELOCATABLE || symbol->st_shndx == SHN_UNDEF)
        return true;
    if (strcmp(name, "_text") == 0) /* absolute in many kernels */
        return add_code_symbol(image, symbol, name, symbol->st_value, symbol->st_value);
    return symbol->st_shndx != SHN_ABS || add_by_address(image, symbol, name);
}

/* The table of section numbers that do not fit in 16 bits; NULL if there is none. */
static Elf_Data *extended_indexes(const struct elf_file *elf, size_t table)
{
    for (size_t i = 0; i < elf->sections.count; i++) {
        const struct elf_section *section = &elf->sections.items[i];
        if (section->header.sh_type == SHT_SYMTAB_SHNDX && section->header.sh_link == table)
            return elf_getdata(section->handle, NULL);
    }
    return NULL;
}

static bool read_table(struct image *image, size_t table_index)
{
    const struct elf_section *table = section_at(image, table_index);
    Elf_Data *data = elf_getdata(table->handle, NULL);
    Elf_Data *extended = extended_indexes(image->elf, table_index);
    size_t count = entry_count(image, data, ELF_T_SYM);
    if (count == 0 && table->header.sh_size > 0)
        image->fault = "its symbol table is damaged";
    for (size_t i = 1; i < count; i++) {
        GElf_Sym symbol;
        Elf32_Word index = 0;
        const char *name = NULL;
        if (extended ? gelf_getsymshndx(data, extended, (int)i, &symbol, &index)
                     : gelf_getsym(data, (int)i, &symbol))
            name = elf_strptr(image->elf->handle, table->header.sh_link, symbol.st_name);
        if (!name) {
            image->fault = "its symbol table is damaged";
            continue;
        }
        if (symbol.st_shndx != SHN_XINDEX)
            index = symbol.st_shndx < SHN_LORESERVE ? symbol.st_shndx : 0;
        if (!add_symbol(image, &symbol, index, name))
            return false;
    }
    return true;
}

bool elf_file_read_symbols(struct image *image)
{
    bool has_symtab = false, has_dynsym = false;
    for (size_t i = 1; i < image->elf->sections.count; i++) {
        uint32_t type = image->elf->sections.items[i].header.sh_type;
        bool *seen = type == SHT_SYMTAB ? &has_symtab : type == SHT_DYNSYM ? &has_dynsym : NULL;
        if (!seen || *seen)
            continue;
        *seen = true;
        if (!read_table(image, i))
            return false;
    }
    return has_symtab || has_dynsym || elf_file_read_dynamic(image, add_by_address);
}
