/* Decides what each ELF symbol means for naming code. */
#include "symbols/elf/elf_file.h"

#include <string.h>

#include "base/binary_search.h"
#include "base/text.h"

enum {
    MIPS_OTHER_COMPRESSED = 0x80 /* in st_other, for both MIPS16 and microMIPS */
};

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

/* PowerPC's linkers put call stubs among the functions, and label them "00000017.plt_call.f@@V",
 * "00000000.plt_pic32.f" or "__plt_f". NULL when memory runs out. */
static const char *powerpc_name(struct image *image, const char *name, enum symbol_kind kind)
{
    const char *stub = strstr(name, ".plt_");
    const char *callee =
        stub && strspn(name, "0123456789abcdef") == 8 ? strchr(stub + 1, '.') : NULL;
    callee = callee                             ? callee + 1
             : text_starts_with(name, "__plt_") ? name + strlen("__plt_")
                                                : NULL;
    if (callee)
        return arena_format(&image->arena, "%.*s@plt", (int)strcspn(callee, "@"), callee);
    /* PPC64 ELFv1 calls the code of `f` ".f". */
    return name + (image->machine->has_function_descriptors && kind == SYMBOL_FUNCTION &&
                   name[0] == '.' && name[1]);
}

/* Records the name of an ifunc's resolver. The first with the fewest leading underscores wins. */
static bool note_indirect(const struct image *image, const struct raw_symbol *symbol)
{
    uint64_t address = symbol->address + image->elf->shift;
    struct table *table = &(image->elf->stripped ? image->elf->stripped : image)->elf->indirect;
    const char **name = table_get(table, &address, sizeof address, sizeof *name, NULL);
    if (name && (!*name || (strspn(symbol->name, "_") < strspn(*name, "_"))))
        *name = symbol->name;
    return name != NULL;
}

static bool add_code_symbol(struct image *image, const GElf_Sym *symbol, const char *name,
                            uint64_t address, uint64_t limit)
{
    unsigned binding = GELF_ST_BIND(symbol->st_info), type = GELF_ST_TYPE(symbol->st_info);
    struct raw_symbol raw = {
        .address = address, .size = symbol->st_size, .limit = limit, .name = name};
    raw.kind = is_function(symbol)  ? SYMBOL_FUNCTION
               : type == STT_NOTYPE ? SYMBOL_UNTYPED
                                    : SYMBOL_BOUNDARY;
    if (binding == STB_LOCAL || binding == STB_WEAK)
        raw.binding = binding == STB_LOCAL ? BINDING_LOCAL : BINDING_WEAK;
    if (image->machine->has_mode_bit && raw.kind != SYMBOL_BOUNDARY) {
        bool compressed = address & 1 || symbol->st_other & MIPS_OTHER_COMPRESSED;
        raw.address &= ~(uint64_t)1;
        struct code_mark mark = {raw.address, compressed ? CODE_COMPRESSED : CODE_STANDARD};
        if (raw.kind == SYMBOL_FUNCTION && !vector_push(&image->functions.marks, mark))
            return false;
    }
    if (image->machine->has_stubs_in_text)
        raw.name = powerpc_name(image, name, raw.kind);
    return raw.name && (type != TYPE_INDIRECT_FUNCTION || note_indirect(image, &raw)) &&
           functions_add(&image->functions, raw);
}

/* ARM's "$a", "$t", "$x" and "$d", each perhaps with a suffix. */
static bool add_mapping_symbol(struct image *image, const char *name, uint64_t address)
{
    if (!image->machine->has_mapping_symbols || name[0] != '$' || !name[1] ||
        (name[2] && name[2] != '.'))
        return true;
    enum code_kind kind = name[1] == 'd'   ? CODE_DATA
                          : name[1] == 't' ? CODE_COMPRESSED
                                           : CODE_STANDARD;
    return vector_push(&image->functions.marks, (struct code_mark){address, kind});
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

struct relocation_search {
    const struct elf_relocations *list;
    uint64_t offset;
};

static bool is_earlier_relocation(const void *data, size_t index)
{
    const struct relocation_search *search = data;
    return elf_relocation_at(search->list, index).offset < search->offset;
}

/* In a relocatable file a descriptor is blank, and a relocation says where its code is. */
static bool follow_relocation(const struct image *image, const struct elf_relocations *list,
                              uint64_t offset, uint64_t *address)
{
    size_t index = binary_search(list->count, is_earlier_relocation,
                                 &(struct relocation_search){list, offset});
    struct elf_relocation relocation = elf_relocation_at(list, index);
    const struct elf_section *section = elf_section_at(image, relocation.symbol.st_shndx);
    if (index == list->count || relocation.offset != offset || !holds_code(section))
        return false;
    *address = address_of(image, &relocation.symbol, section) + relocation.addend;
    return true;
}

/* A debug file lacks the bytes of the descriptors, so they are read from the stripped file. */
bool elf_follow_descriptor(const struct image *image, const struct elf_section *section,
                           uint64_t value, uint64_t *address)
{
    if (strcmp(section->name, ".opd") != 0)
        return false;
    const struct image *holder = image->elf->stripped ? image->elf->stripped : image;
    const struct elf_section *descriptors =
        image->elf->stripped ? elf_section_named(holder, ".opd") : section;
    if (image->kind == IMAGE_RELOCATABLE) {
        const struct elf_section *relocations = elf_section_named(holder, ".rela.opd");
        struct elf_relocations list;
        return relocations && elf_relocations_open(&list, holder, relocations) &&
               follow_relocation(holder, &list, value, address);
    }
    struct cursor cursor = cursor_at(elf_section_bytes(holder, descriptors),
                                     value - section->address, image->big_endian);
    *address = cursor_u64(&cursor) - image->elf->shift;
    return !cursor.failed;
}

/* Adds a symbol whose section is not known, if its address is in code. */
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
    if (!*name || type == STT_SECTION || type == STT_FILE || type == STT_TLS)
        return true;
    const struct elf_section *section = elf_section_at(image, index);
    if (!is_function(symbol) && is_assembler_label(name))
        return !holds_code(section) ||
               add_mapping_symbol(image, name, address_of(image, symbol, section));
    if (holds_code(section))
        return add_code_symbol(image, symbol, name, address_of(image, symbol, section),
                               section->address + section->header.sh_size);
    uint64_t address;
    if (section && image->machine->has_function_descriptors && is_function(symbol) &&
        elf_follow_descriptor(image, section, symbol->st_value, &address))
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

/* Half of a kernel's symbols are data, and their names need not be read. */
static bool is_data(const struct image *image, const GElf_Sym *symbol, size_t index)
{
    const struct elf_section *section = elf_section_at(image, index);
    return GELF_ST_TYPE(symbol->st_info) == STT_OBJECT && symbol->st_size > 0 && section &&
           !holds_code(section);
}

static bool read_table(struct image *image, size_t table_index)
{
    const struct elf_section *table = elf_section_at(image, table_index);
    Elf_Data *data = elf_getdata(table->handle, NULL);
    Elf_Data *extended = extended_indexes(image->elf, table_index);
    size_t count = entry_count(image, data, ELF_T_SYM);
    if (count == 0 && table->header.sh_size > 0)
        image->functions.fault = "its symbol table is damaged";
    for (size_t i = 1; i < count; i++) {
        GElf_Sym symbol;
        Elf32_Word index = 0;
        const char *name = NULL;
        bool is_read = extended ? gelf_getsymshndx(data, extended, (int)i, &symbol, &index)
                                : gelf_getsym(data, (int)i, &symbol);
        if (is_read && symbol.st_shndx != SHN_XINDEX)
            index = symbol.st_shndx < SHN_LORESERVE ? symbol.st_shndx : 0;
        if (is_read && is_data(image, &symbol, index))
            continue;
        if (is_read)
            name = elf_string_at(image, table->header.sh_link, symbol.st_name);
        /* Only among the local symbols may a linker leave a blank one. */
        if (!name || (i >= table->header.sh_info && !symbol.st_name && !symbol.st_info &&
                      !symbol.st_shndx)) {
            image->functions.fault = "its symbol table is damaged";
            continue;
        }
        if (!elf_use_name(image, name))
            break;
        if (!add_symbol(image, &symbol, index, name))
            return false;
    }
    return true;
}

bool elf_file_read_symbols(struct image *image)
{
    const char *fault = image->functions.fault;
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
    bool ok = has_symtab || has_dynsym || image->elf->stripped ||
              elf_file_read_dynamic(image, add_by_address);
    /* If some symbols were lost, one that has no size would cover their code. */
    for (size_t i = 0; image->functions.fault != fault && i < image->functions.raw.count; i++)
        if (image->functions.raw.items[i].size == 0)
            image->functions.raw.items[i].limit = 0;
    return ok;
}
