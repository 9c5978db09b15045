#include "symbols/unwind/imports.h"

#include "base/text.h"
#include "symbols/elf/elf_file.h"
#include "symbols/unwind/path.h"

enum {
    LONGEST_RESOLVER = 1 << 12
};

/* A static program has no dynamic symbols, and its PLT serves only indirect functions. */
static struct elf_symbols symbols_named(const struct image *image, const char *name)
{
    size_t length = strcspn(name, "@");
    struct elf_symbols found = elf_find_dynamic(image, name, length, false);
    const struct table *resolvers = &image->elf->indirect;
    for (size_t i = 0; found.count == 0 && i < table_count(resolvers); i++) {
        const char *const *own = table_at(resolvers, i);
        if (strncmp(*own, name, length) == 0 && !(*own)[length])
            found.items[found.count++] = (GElf_Sym){.st_value = *(const uint64_t *)table_key(own),
                                                    .st_info = TYPE_INDIRECT_FUNCTION,
                                                    .st_shndx = SHN_ABS};
    }
    return found;
}

static bool is_resolver(const GElf_Sym *symbol)
{
    return GELF_ST_TYPE(symbol->st_info) == TYPE_INDIRECT_FUNCTION;
}

static uint64_t code_address_of(const struct image *image, const GElf_Sym *symbol)
{
    const struct elf_section *section =
        image->machine->has_function_descriptors ? elf_section_at(image, symbol->st_shndx) : NULL;
    uint64_t address;
    return section && elf_follow_descriptor(image, section, symbol->st_value, &address)
               ? address
               : symbol->st_value;
}

/* A resolver puts the address of each of its choices into a register. Where it computes them from
 * the GOT's address, none shows. */
static struct export follow_resolver(struct unwinder *unwinder, uint64_t resolver,
                                     struct extent goal)
{
    struct code *code = &unwinder->code;
    struct extent extent = unwinder_extent(unwinder, resolver);
    struct export export = {EXPORT_PERHAPS_GOAL, 0};
    struct path path;
    path_start(&path, extent.start, 0);
    for (struct step step; path.address < MIN_OF(extent.end, extent.start + LONGEST_RESOLVER);) {
        path_read(&path, code, &step);
        path_pass(&path, code, &step);
        if (step.operation.effect_count != 1 || step.operation.effects[0].number >= REGISTER_PC)
            continue;
        struct value value = path.registers[step.operation.effects[0].number];
        uint64_t address = (uint64_t)value.offset;
        if (value.kind != RECIPE_SUM || value.base != REGISTER_ZERO ||
            !image_code_at(code->image, address))
            continue;
        if (address == goal.start)
            return (struct export){EXPORT_GOAL, 0};
        if (unwinder_extent(unwinder, address).start == address)
            export.kind = EXPORT_NONE;
    }
    return export;
}

struct export unwinder_export(struct unwinder *unwinder, const char *name, struct extent goal)
{
    const struct image *image = unwinder->code.image;
    struct elf_symbols symbols = symbols_named(image, name);
    struct export best = {EXPORT_NONE, 0};
    for (size_t i = 0; i < symbols.count && best.kind != EXPORT_GOAL; i++) {
        const GElf_Sym *symbol = &symbols.items[i];
        uint64_t address = code_address_of(image, symbol);
        struct export export = {extent_holds(goal, address) ? EXPORT_GOAL : EXPORT_FUNCTION,
                                address};
        if (export.kind != EXPORT_GOAL && is_resolver(symbol))
            export = goal.end ? follow_resolver(unwinder, address, goal) : best;
        best = export.kind == EXPORT_NONE || symbol->st_shndx == SHN_UNDEF ? best : export;
    }
    return best;
}

bool unwinder_has_resolver(struct unwinder *unwinder, const char *name)
{
    struct elf_symbols symbols = symbols_named(unwinder->code.image, name);
    for (size_t i = 0; i < symbols.count; i++)
        if (is_resolver(&symbols.items[i]))
            return true;
    return false;
}

/* glibc has an interpreter too. */
static bool is_program(const struct unwinder *unwinder)
{
    const struct image *image = unwinder->code.image;
    return image->kind == IMAGE_FIXED || (image->interpreter && !unwinder->is_c_library);
}

/* What a C library's indirect functions choose has no name, or a reserved one. A program that does
 * not import a library's function has found it through dlsym. */
bool unwinder_may_be_imported(struct unwinder *unwinder, struct extent function,
                              struct unwinder *importer)
{
    const struct image *image = unwinder->code.image;
    if (table_count(&image->elf->indirect) > 0 &&
        (!function.name || text_starts_with(function.name, "__")))
        return true;
    size_t length = function.name ? strcspn(function.name, "@") : 0;
    if (length == 0 || is_program(unwinder) ||
        elf_find_dynamic(image, function.name, length, false).count == 0)
        return false;
    return !importer || !is_program(importer) ||
           elf_find_dynamic(importer->code.image, function.name, length, true).count > 0;
}
