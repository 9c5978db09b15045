/* Lays out a module as Linux's loader does: the code first, in the order of its sections. On most
 * machines the loader also makes room for stubs, in amounts that depend on the kernel's version,
 * its configuration and the CPU. Only the code before that room has a computable place. */
#include "symbols/elf/elf_file.h"

#include <string.h>

#include "base/text.h"

enum {
    SECTION_ARM_INDEX = 0x70000001,
    AARCH64_PAGE_ADDRESS = 275, /* the relocation of ADRP; the next is its unchecked form */
    MOST_RELOCATION_TABLES = 64 /* limits the searches, which each visit all sections */
};

bool is_linux_module(const struct image *image)
{
    return elf_section_named(image, ".modinfo") ||
           elf_section_named(image, ".gnu.linkonce.this_module");
}

/* Whether the module can never be unloaded. Otherwise its vermagic has "mod_unload". */
static bool is_permanent(const struct image *image)
{
    struct cursor info =
        cursor_at(elf_section_bytes(image, elf_section_named(image, ".modinfo")), 0, false);
    for (const char *fact; (fact = cursor_string(&info)) != NULL;)
        if (text_starts_with(fact, "vermagic="))
            return !strstr(fact, " mod_unload");
    return false;
}

/* Whether a section stays in the module's main block. Start-up code goes to a block that is soon
 * freed, except on 64-bit PowerPC. So does the exit code of a module that cannot be unloaded. */
static bool is_kept(const struct image *image, const char *name, bool keeps_exit_code)
{
    return (image->machine == &machine_powerpc64 || !text_starts_with(name, ".init")) &&
           (keeps_exit_code || !text_starts_with(name, ".exit"));
}

/* Whether the loader sets the section's size, or may count it as code whatever its flags say. */
static bool is_sized_by_loader(const struct image *image, const struct elf_section *section)
{
    static const char *const names[] = {".plt", ".plt.idx", ".stubs", ".text.ftrace_trampoline",
                                        ".ftrace_trampoline"};
    if (text_is_among(section->name, names, COUNT_OF(names)))
        return true;
    return image->machine == &machine_arm &&
           (section->header.sh_type == SECTION_ARM_INDEX ||
            text_starts_with(section->name, ".ARM.exidx")) &&
           !strstr(section->name, ".init");
}

/* On a Cortex-A53, the loader aligns a section further, to keep each ADRP off a page's end. */
static bool may_be_realigned(const struct image *image, size_t index, uint64_t address)
{
    if (image->machine != &machine_aarch64 || address % USUAL_PAGE == 0)
        return false;
    if (image->pieces.count > MOST_RELOCATION_TABLES)
        return true;
    struct elf_relocations list;
    for (size_t i = 0; i < image->elf->sections.count; i++) {
        const struct elf_section *table = &image->elf->sections.items[i];
        if (table->header.sh_info != index || !elf_relocations_open(&list, image, table))
            continue;
        for (size_t j = 0; j < list.count; j++) {
            struct elf_relocation relocation = elf_relocation_at(&list, j);
            uint64_t offset = relocation.offset | 7, alignment = (~offset & (offset + 1)) << 1;
            if (relocation.type - AARCH64_PAGE_ADDRESS <= 1 && alignment - 1 < USUAL_PAGE &&
                address % alignment != 0)
                return true;
        }
    }
    return false;
}

static void number_section(struct image *image, struct elf_section *section)
{
    section->loaded = true;
    section->address = align_up(image->highest, section->header.sh_addralign);
    image->highest = section->address + section->header.sh_size;
}

static bool takes_room(const struct elf_section *section)
{
    return section->header.sh_flags & SHF_ALLOC && section->header.sh_size > 0;
}

/* Only the code of the main block becomes pieces, since the module's address places only that. */
bool linux_module_lay_out(struct image *image)
{
    bool keeps_exit_code = !is_permanent(image), is_certain = image->machine != &machine_parisc;
    struct elf_section *sections = image->elf->sections.items;
    for (size_t i = 0; i < image->elf->sections.count; i++) {
        struct elf_section *section = &sections[i];
        const GElf_Shdr *header = &section->header;
        bool is_stubs = is_sized_by_loader(image, section);
        is_certain = is_certain && !is_stubs;
        if (!takes_room(section) || !(header->sh_flags & SHF_EXECINSTR) ||
            !is_kept(image, section->name, keeps_exit_code))
            continue;
        number_section(image, section);
        is_certain = is_certain && !may_be_realigned(image, i, section->address);
        image->unplaced_pieces += !is_certain;
        if (!vector_push(&image->pieces, (struct image_piece){section->address, header->sh_size,
                                                              header->sh_addralign, true, 0}))
            return false;
    }
    for (size_t i = 0; i < image->elf->sections.count; i++)
        if (!sections[i].loaded && takes_room(&sections[i]))
            number_section(image, &sections[i]);
    return true;
}
