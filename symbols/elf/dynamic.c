/* Router firmware is often stripped of its section headers, and libelf finds symbols only through
 * those. The dynamic segment still leads to them. */
#include "symbols/elf/elf_file.h"

#include <string.h>

enum {
    TAG_GNU_HASH = 0x6ffffef5,
    TAG_MIPS_SYMBOL_COUNT = 0x70000011
};

struct dynamic {
    uint64_t symbols, strings, hash, gnu_hash, mips_count;
};

static struct dynamic read_tags(const struct image *image)
{
    const GElf_Phdr *segment = elf_segment_of_type(image, PT_DYNAMIC);
    struct dynamic dynamic = {0};
    struct cursor cursor = elf_cursor_at(image, segment ? segment->p_vaddr : 0);
    for (uint64_t tag; (tag = cursor_word(&cursor, image->address_bytes)) != DT_NULL;) {
        uint64_t value = cursor_word(&cursor, image->address_bytes);
        if (tag == DT_SYMTAB)
            dynamic.symbols = value;
        else if (tag == DT_STRTAB)
            dynamic.strings = value;
        else if (tag == DT_HASH)
            dynamic.hash = value;
        else if (tag == TAG_GNU_HASH)
            dynamic.gnu_hash = value;
        else if (tag == TAG_MIPS_SYMBOL_COUNT && image->machine == &machine_mips)
            dynamic.mips_count = value;
    }
    return dynamic;
}

/* The last symbol is at the end of the chain that starts latest. */
static uint64_t count_by_gnu_hash(const struct image *image, uint64_t address)
{
    struct cursor cursor = elf_cursor_at(image, address);
    uint32_t buckets = cursor_u32(&cursor), first = cursor_u32(&cursor);
    uint64_t filter_words = cursor_u32(&cursor), last = 0;
    cursor_take(&cursor, 4 + filter_words * image->address_bytes);
    for (uint32_t i = 0; i < buckets && !cursor.failed; i++) {
        uint32_t start = cursor_u32(&cursor);
        last = MAX_OF(last, start);
    }
    if (last < first)
        return 0;
    cursor_take(&cursor, (last - first) * 4);
    while (!(cursor_u32(&cursor) & 1) && !cursor.failed)
        last++;
    return cursor.failed ? 0 : last + 1;
}

static uint64_t count_symbols(const struct image *image, const struct dynamic *dynamic)
{
    if (dynamic->mips_count)
        return dynamic->mips_count;
    if (dynamic->gnu_hash)
        return count_by_gnu_hash(image, dynamic->gnu_hash);
    struct cursor cursor = elf_cursor_at(image, dynamic->hash);
    cursor_take(&cursor, 4);
    return cursor_u32(&cursor);
}

static GElf_Sym read_symbol(struct cursor *cursor, unsigned address_bytes)
{
    GElf_Sym symbol = {.st_name = cursor_u32(cursor)};
    if (address_bytes == 4) {
        symbol.st_value = cursor_u32(cursor);
        symbol.st_size = cursor_u32(cursor);
    }
    symbol.st_info = cursor_u8(cursor);
    symbol.st_other = cursor_u8(cursor);
    symbol.st_shndx = cursor_u16(cursor);
    if (address_bytes == 8) {
        symbol.st_value = cursor_u64(cursor);
        symbol.st_size = cursor_u64(cursor);
    }
    return symbol;
}

bool elf_file_read_dynamic(struct image *image,
                           bool (*add)(struct image *image, const GElf_Sym *symbol,
                                       const char *name))
{
    struct dynamic dynamic = read_tags(image);
    struct cursor symbols = elf_cursor_at(image, dynamic.symbols);
    struct cursor strings = elf_cursor_at(image, dynamic.strings);
    for (uint64_t left = count_symbols(image, &dynamic); left > 0; left--) {
        GElf_Sym symbol = read_symbol(&symbols, image->address_bytes);
        struct cursor at_name = strings;
        cursor_take(&at_name, symbol.st_name);
        const uint8_t *name = cursor_take(&at_name, 0);
        if (symbols.failed || !name || !memchr(name, 0, cursor_left(&at_name))) {
            image->functions.fault = "its dynamic symbols are damaged";
            break;
        }
        if (!elf_use_name(image, (const char *)name))
            break;
        if (*name && !add(image, &symbol, (const char *)name))
            return false;
    }
    return true;
}
