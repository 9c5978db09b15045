/* Router firmware is often stripped of its section headers, and libelf finds symbols only through
 * those. The dynamic segment still leads to them. */
#include "symbols/elf/elf_file.h"

#include <string.h>

#include "base/bounds.h"

enum {
    TAG_GNU_HASH = 0x6ffffef5,
    TAG_MIPS_SYMBOL_COUNT = 0x70000011
};

struct dynamic {
    uint64_t symbols, strings, hash, gnu_hash, mips_count;
    bool needs_libraries;
};

static struct dynamic read_tags(const struct image *image)
{
    const GElf_Phdr *segment = elf_segment_of_type(image, PT_DYNAMIC);
    struct dynamic dynamic = {0};
    struct cursor cursor = elf_cursor_at(image, segment ? segment->p_vaddr : 0);
    for (uint64_t tag; (tag = cursor_word(&cursor, image->address_bytes)) != DT_NULL;) {
        uint64_t value = cursor_word(&cursor, image->address_bytes);
        dynamic.needs_libraries |= tag == DT_NEEDED;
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

bool elf_needs_libraries(const struct image *image)
{
    return read_tags(image).needs_libraries;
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

/* The name of a symbol, or NULL if it is damaged. */
static const char *name_at(struct cursor strings, uint64_t offset)
{
    cursor_take(&strings, offset);
    return cursor_string(&strings);
}

struct symbol_search {
    const struct image *image;
    struct cursor symbols, strings;
    const char *name;
    size_t length;
    struct elf_symbols *found;
};

static void try_symbol(const struct symbol_search *search, uint64_t index)
{
    unsigned address_bytes = search->image->address_bytes;
    struct cursor cursor = search->symbols, name = search->strings;
    cursor_take(&cursor, index * (address_bytes == 8 ? 24 : 16));
    GElf_Sym symbol = read_symbol(&cursor, address_bytes);
    cursor_take(&name, symbol.st_name);
    const uint8_t *text = cursor_take(&name, search->length + 1);
    struct elf_symbols *found = search->found;
    if (!cursor.failed && text && !text[search->length] &&
        memcmp(text, search->name, search->length) == 0 && found->count < COUNT_OF(found->items))
        found->items[found->count++] = symbol;
}

/* The symbols ahead of the first that is hashed are the undefined ones. */
static void search_gnu_hash(const struct symbol_search *search, struct cursor table,
                            bool wants_undefined)
{
    uint32_t hash = 5381, buckets = cursor_u32(&table), first = cursor_u32(&table);
    for (size_t i = 0; i < search->length; i++)
        hash = hash * 33 + (uint8_t)search->name[i];
    for (uint32_t i = 1; wants_undefined && i < MIN_OF(first, (uint32_t)MAX_SYMBOLS_COMPARED); i++)
        try_symbol(search, i);
    cursor_take(&table, 4 + (uint64_t)cursor_u32(&table) * search->image->address_bytes);
    struct cursor bucket = table;
    cursor_take(&bucket, buckets ? 4 * (uint64_t)(hash % buckets) : UINT64_MAX);
    uint32_t index = cursor_u32(&bucket), entry = 0;
    cursor_take(&table,
                index >= first && index > 0 ? 4 * ((uint64_t)buckets + index - first) : UINT64_MAX);
    for (size_t steps = 0; !(entry & 1) && !table.failed && steps < MAX_SYMBOLS_COMPARED;
         steps++, index++)
        if (((entry = cursor_u32(&table)) | 1) == (hash | 1))
            try_symbol(search, index);
}

static void search_hash(const struct symbol_search *search, struct cursor table)
{
    uint32_t hash = 0, buckets = cursor_u32(&table);
    for (size_t i = 0; i < search->length; i++) {
        hash = (hash << 4) + (uint8_t)search->name[i];
        hash = (hash ^ (hash >> 24 & 0xf0)) & 0x0fffffff;
    }
    cursor_u32(&table);
    uint64_t place = buckets ? hash % buckets : 0;
    for (size_t steps = 0; steps < MAX_SYMBOLS_COMPARED; steps++) {
        struct cursor link = table;
        cursor_take(&link, 4 * place);
        uint32_t index = cursor_u32(&link);
        if (index == 0)
            return;
        try_symbol(search, index);
        place = (uint64_t)buckets + index;
    }
}

struct elf_symbols elf_find_dynamic(const struct image *image, const char *name, size_t length,
                                    bool wants_undefined)
{
    struct elf_symbols found = {0};
    struct dynamic dynamic = read_tags(image);
    struct symbol_search search = {image,
                                   elf_cursor_at(image, dynamic.symbols),
                                   elf_cursor_at(image, dynamic.strings),
                                   name,
                                   length,
                                   &found};
    if (dynamic.gnu_hash)
        search_gnu_hash(&search, elf_cursor_at(image, dynamic.gnu_hash), wants_undefined);
    else
        search_hash(&search, elf_cursor_at(image, dynamic.hash));
    return found;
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
        const char *name = name_at(strings, symbol.st_name);
        if (symbols.failed || !name) {
            image->functions.fault = "its dynamic symbols are damaged";
            break;
        }
        if (!elf_use_name(image, name))
            break;
        if (*name && !add(image, &symbol, name))
            return false;
    }
    return true;
}
