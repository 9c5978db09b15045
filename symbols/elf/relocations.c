/* Read from the bytes, since MIPS64 has a layout of its own, and versions of libelf differ in
 * whether they convert it. */
#include "symbols/elf/elf_file.h"

bool elf_relocations_open(struct elf_relocations *list, const struct image *image,
                          const struct elf_section *section)
{
    uint32_t type = section->header.sh_type;
    const struct elf_section *table = elf_section_at(image, section->header.sh_link);
    if (type != SHT_REL && type != SHT_RELA)
        return false;
    *list = (struct elf_relocations){
        .image = image,
        .bytes = elf_section_bytes(image, section),
        .has_addends = type == SHT_RELA,
        .symbols = table ? elf_getdata(table->handle, NULL) : NULL,
        .names = table ? table->header.sh_link : 0,
    };
    list->count = list->bytes.size / image->address_bytes / (list->has_addends ? 3 : 2);
    return true;
}

struct elf_relocation elf_relocation_at(const struct elf_relocations *list, size_t index)
{
    const struct image *image = list->image;
    unsigned word = image->address_bytes;
    struct cursor cursor = cursor_at(
        list->bytes, (uint64_t)index * word * (list->has_addends ? 3 : 2), image->big_endian);
    struct elf_relocation relocation = {.offset = cursor_word(&cursor, word), .name = ""};
    uint64_t info = cursor_word(&cursor, word), symbol = info >> (word == 4 ? 8 : 32);
    relocation.type = word == 4 || image->machine == &machine_mips ? (uint8_t)info : (uint32_t)info;
    if (word == 8 && image->machine == &machine_mips && !image->big_endian) {
        symbol = (uint32_t)info;
        relocation.type = (uint8_t)(info >> 56);
    }
    uint64_t addend = list->has_addends ? cursor_word(&cursor, word) : 0;
    relocation.addend = word == 4 ? (uint64_t)(int32_t)addend : addend;
    const char *name = NULL;
    /* elftoolchain multiplies the index by the size, which can wrap on a 32-bit host. */
    if (list->symbols && symbol <= INT32_MAX / sizeof(GElf_Sym) &&
        gelf_getsym(list->symbols, (int)symbol, &relocation.symbol))
        name = elf_string_at(image, list->names, relocation.symbol.st_name);
    relocation.name = name ? name : "";
    return relocation;
}
