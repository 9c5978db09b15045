/* Names PLT stubs. Linkers differ in their order and size, so each is decoded to find the GOT slot
 * that it jumps through, and the slot's relocation gives the name. */
#include "symbols/elf/elf_file.h"

#include <string.h>

#include "base/text.h"

struct stubs {
    struct image *image;
    struct table *slots;
    const struct elf_section *got; /* the base that i386 stubs use, or NULL */
};

static bool add_stub(struct image *image, const char *name, uint64_t address, uint64_t size)
{
    if (!elf_use_name(image, name))
        return true;
    name = arena_format(&image->arena, "%.*s@plt", (int)strcspn(name, "@"), name);
    return name &&
           functions_add(&image->functions,
                         (struct raw_symbol){.address = address, .size = size, .name = name});
}

static bool name_plt(const struct stubs *stubs, const struct elf_section *section)
{
    struct image *image = stubs->image;
    struct bytes bytes = elf_section_bytes(image, section);
    for (uint64_t offset = 0; offset < bytes.size;) {
        uint64_t address = section->address + offset;
        struct plt_stub stub = image->machine->decode_stub((struct stub_site){
            image->machine, cursor_at(bytes, offset, image_code_is_big_endian(image)), address,
            stubs->got ? &stubs->got->address : NULL});
        if (image->address_bytes == 4)
            stub.slot = (uint32_t)stub.slot;
        const char **name = table_find(stubs->slots, &stub.slot, sizeof stub.slot);
        if (stub.size > 0 && name && !add_stub(image, *name, address, stub.size))
            return false;
        offset += MAX_OF(stub.size, 4u);
    }
    return true;
}

/* A slot for one of the file's own indirect functions has no symbol, only its resolver's address.
 * Without addends, that is in the slot. */
static const char *name_in_slot(const struct stubs *stubs, const struct elf_relocations *list,
                                const struct elf_relocation *relocation)
{
    const struct image *image = stubs->image;
    if (*relocation->name)
        return relocation->name;
    uint64_t resolver = relocation->addend;
    if (!list->has_addends && stubs->got) {
        struct cursor slot = cursor_at(elf_section_bytes(image, stubs->got),
                                       relocation->offset - stubs->got->address, image->big_endian);
        resolver = cursor_word(&slot, image->address_bytes);
        resolver -= image->machine == &machine_arm ? resolver % 2 : 0;
    }
    const char **name = table_find(&image->elf->indirect, &resolver, sizeof resolver);
    return name ? *name : NULL;
}

static bool list_slots(struct stubs *stubs, const struct elf_section *section)
{
    struct elf_relocations list;
    if (!section->loaded || !elf_relocations_open(&list, stubs->image, section))
        return true;
    for (size_t i = 0; i < list.count; i++) {
        struct elf_relocation relocation = elf_relocation_at(&list, i);
        const char *name = name_in_slot(stubs, &list, &relocation), **slot;
        if (!name)
            continue;
        slot = table_get(stubs->slots, &relocation.offset, sizeof relocation.offset, sizeof *slot,
                         NULL);
        if (!slot)
            return false;
        *slot = name;
    }
    return true;
}

/* MIPS's own lazy stubs have no relocations. The value of an undefined symbol is its stub. */
static bool name_mips_stubs(struct image *image)
{
    const struct elf_section *stubs = elf_section_named(image, ".MIPS.stubs"),
                             *table = elf_section_of_type(image, SHT_DYNSYM);
    Elf_Data *data = stubs && table ? elf_getdata(table->handle, NULL) : NULL;
    GElf_Sym symbol;
    for (int i = 1; data && gelf_getsym(data, i, &symbol); i++) {
        const char *name = elf_string_at(image, table->header.sh_link, symbol.st_name);
        if (name && symbol.st_shndx == SHN_UNDEF &&
            symbol.st_value - stubs->address < stubs->header.sh_size &&
            !add_stub(image, name, symbol.st_value, USUAL_STUB_SIZE))
            return false;
    }
    return true;
}

static bool is_plt(const struct elf_section *section)
{
    return text_starts_with(section->name, ".plt") || strcmp(section->name, ".iplt") == 0;
}

static bool holds_stubs(const struct image *image, const struct elf_section *section)
{
    return section->header.sh_flags & SHF_EXECINSTR && image->machine->decode_stub &&
           (image->machine->has_stubs_in_text || is_plt(section));
}

bool elf_is_in_stubs(const struct image *image, uint64_t address)
{
    for (size_t i = 0; i < image->elf->sections.count; i++) {
        const struct elf_section *section = &image->elf->sections.items[i];
        if (section->loaded && address - section->address < section->header.sh_size &&
            is_plt(section))
            return true;
    }
    return false;
}

static struct stubs stubs_of(struct image *image, struct table *slots)
{
    const struct elf_section *got = elf_section_named(image, ".got.plt");
    return (struct stubs){image, slots, got ? got : elf_section_named(image, ".got")};
}

bool elf_file_name_slots(struct image *image, struct table *slots)
{
    struct stubs stubs = stubs_of(image, slots);
    for (size_t i = 0; i < image->elf->sections.count; i++)
        if (!list_slots(&stubs, &image->elf->sections.items[i]))
            return false;
    return true;
}

bool elf_file_name_stubs(struct image *image)
{
    if (image->kind == IMAGE_RELOCATABLE)
        return true;
    const struct elf_section *sections = image->elf->sections.items;
    struct table slots = {0};
    struct stubs stubs = stubs_of(image, &slots);
    bool ok = name_mips_stubs(image) && elf_file_name_slots(image, &slots);
    for (size_t i = 0; ok && i < image->elf->sections.count; i++)
        if (table_count(&slots) > 0 && holds_stubs(image, &sections[i]))
            ok = name_plt(&stubs, &sections[i]);
    table_free(&slots);
    return ok;
}
