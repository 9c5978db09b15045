/* Reads the release that a FreeBSD module was built for. Each module declares a dependency on
 * "kernel", with __FreeBSD_version as the preferred version. */
#include "symbols/elf/elf_file.h"

#include <string.h>

/* A struct mod_metadata is two ints, a pointer to its data and a pointer to a name. A dependency's
 * data is three ints: the lowest, preferred and highest version. */
enum {
    METADATA_VERSION = 1,
    METADATA_DEPEND = 1,
    METADATA_POINTERS = 8,
    PREFERRED_VERSION = 4
};

/* A cursor on what a relocated pointer in `data` points at. */
static struct cursor follow(const struct elf_relocations *list, struct bytes data,
                            const struct elf_relocation *pointer)
{
    const struct image *image = list->image;
    struct cursor stored = cursor_at(data, pointer->offset, image->big_endian);
    uint64_t addend =
        list->has_addends ? pointer->addend : cursor_word(&stored, image->address_bytes);
    return cursor_at(elf_section_bytes(image, elf_section_at(image, pointer->symbol.st_shndx)),
                     pointer->symbol.st_value + addend, image->big_endian);
}

static bool names_kernel_dependency(const struct elf_relocations *list, struct bytes data,
                                    const struct elf_relocation *name)
{
    static const char kernel[] = "kernel";
    const struct image *image = list->image;
    struct cursor start =
        cursor_at(data, name->offset - image->address_bytes - METADATA_POINTERS, image->big_endian);
    uint32_t version = cursor_u32(&start);
    uint32_t type = cursor_u32(&start);
    if (version != METADATA_VERSION || type != METADATA_DEPEND)
        return false;
    struct cursor text = follow(list, data, name);
    const uint8_t *letters = cursor_take(&text, sizeof kernel);
    return letters && memcmp(letters, kernel, sizeof kernel) == 0;
}

/* 0 unless relocation number `index` is the name of a dependency on the kernel. Assemblers list
 * relocations in rising or falling order, so that of the data is next to it. */
static uint32_t version_at(const struct elf_relocations *list, struct bytes data, size_t index)
{
    struct elf_relocation name = elf_relocation_at(list, index);
    if (!names_kernel_dependency(list, data, &name))
        return 0;
    for (size_t i = index - (index > 0); i <= index + 1 && i < list->count; i++) {
        struct elf_relocation pointer = elf_relocation_at(list, i);
        if (pointer.offset + list->image->address_bytes != name.offset)
            continue;
        struct cursor versions = follow(list, data, &pointer);
        cursor_take(&versions, PREFERRED_VERSION);
        return cursor_u32(&versions);
    }
    return 0;
}

uint32_t freebsd_module_version(const struct image *image)
{
    if (!elf_section_named(image, "set_modmetadata_set"))
        return 0;
    for (size_t i = 0; i < image->elf->sections.count; i++) {
        const struct elf_section *section = &image->elf->sections.items[i];
        const struct elf_section *data = elf_section_at(image, section->header.sh_info);
        struct elf_relocations list;
        if (!data || (data->header.sh_flags & (SHF_ALLOC | SHF_EXECINSTR)) != SHF_ALLOC ||
            !elf_relocations_open(&list, image, section))
            continue;
        for (size_t j = 0; j < list.count; j++) {
            uint32_t version = version_at(&list, elf_section_bytes(image, data), j);
            if (version != 0)
                return version;
        }
    }
    return 0;
}
