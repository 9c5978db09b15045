/* Lays out a relocatable file's sections as its kernel's loader does. */
#include "symbols/elf/elf_file.h"

#include <string.h>

enum {
    MOST_UNMATCHED = 64 /* sections with no match; each costs a search of all the rest */
};

bool elf_module_lay_out(struct image *image)
{
    image->lowest = image->highest = 0;
    for (size_t i = 0; i < image->elf->sections.count; i++)
        image->elf->sections.items[i].loaded = false;
    return is_linux_module(image) ? linux_module_lay_out(image) : freebsd_module_lay_out(image);
}

/* Stripping keeps the order of the sections, but not their numbers or types. */
void elf_module_copy_layout(struct image *file, const struct image *stripped)
{
    size_t next = 0, unmatched = 0;
    for (size_t i = 0; i < file->elf->sections.count; i++) {
        struct elf_section *section = &file->elf->sections.items[i];
        section->loaded = false;
        if (!(section->header.sh_flags & SHF_ALLOC) || unmatched++ > MOST_UNMATCHED)
            continue;
        for (size_t j = next; j < stripped->elf->sections.count; j++) {
            const struct elf_section *match = &stripped->elf->sections.items[j];
            if (strcmp(match->name, section->name) != 0)
                continue;
            section->loaded = match->loaded;
            section->address = match->address;
            next = j + 1;
            unmatched--;
            break;
        }
    }
}
