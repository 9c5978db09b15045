/* Finds the entry of the call-frame information that describes an address. */
#include "symbols/unwind/cfi.h"

#include "base/binary_search.h"
#include "symbols/elf/elf_file.h"
#include "symbols/files/debug_file.h"

enum {
    SEGMENT_EH_FRAME = 0x6474e550,
    SEARCH_PAIR_SIZE = 8,
    LONGEST_AUGMENTATION = 16
};

/* The encoding of a pointer is a form, and what it counts from. */
enum {
    FORM_NATIVE = 0x00,
    FORM_LEB128 = 0x01,
    FORM_SIZE = 0x07,
    FORM_SIGNED = 0x08,
    FORM = 0x0f,
    FROM_ITSELF = 0x10,
    FROM = 0x70,
    USUAL_SEARCH_ENCODING = 0x3b /* 4 signed bytes, from the start of the header */
};

/* `address` is that of the cursor's first byte. */
static uint64_t take_pointer(struct cursor *cursor, unsigned encoding, uint64_t address,
                             const struct image *image)
{
    uint64_t origin = (encoding & FROM) == FROM_ITSELF ? address + cursor->position : 0;
    unsigned form = encoding & FORM_SIZE;
    cursor->failed |= form > 4 || (encoding & FROM) > FROM_ITSELF;
    unsigned size = form == FORM_NATIVE ? image->address_bytes : 1u << (MIN_OF(form, 4u) - 1);
    uint64_t value = form == FORM_LEB128 ? cursor_leb128(cursor, encoding & FORM_SIGNED)
                                         : cursor_number(cursor, size);
    value = origin +
            (encoding & FORM_SIGNED && form != FORM_LEB128 ? extend_sign(value, 8 * size) : value);
    return image->address_bytes == 4 ? (uint32_t)value : value;
}

uint64_t cfi_take_address(const struct cfi_entry *entry, struct cursor *cursor)
{
    const struct cfi_table *table = entry->table;
    return take_pointer(cursor, entry->encoding, table->address, table->image) + table->shift;
}

/* Limits the cursor to the entry. Returns the offset of its CIE, or UINT64_MAX if it is one. */
static uint64_t enter_entry(const struct cfi_table *table, struct cursor *cursor)
{
    unsigned size = cursor_enter_table(cursor);
    uint64_t place = cursor->position, id = cursor_word(cursor, table->is_debug_frame ? size : 4);
    if (table->is_debug_frame)
        return id == (size == 4 ? UINT32_MAX : UINT64_MAX) ? UINT64_MAX : id;
    return id == 0 ? UINT64_MAX : place - id;
}

static void read_augmentation(struct cursor *cursor, const char *letters, struct cfi_entry *entry)
{
    uint64_t size = cursor_leb128(cursor, false);
    struct cursor data = *cursor;
    cursor_take(cursor, size);
    for (; *letters; letters++) {
        if (*letters == 'R')
            entry->encoding = cursor_u8(&data);
        else if (*letters == 'L')
            cursor_u8(&data);
        else if (*letters == 'P')
            take_pointer(&data, cursor_u8(&data) & FORM, 0, entry->table->image);
        else if (*letters == 'S')
            entry->is_signal_frame = true;
    }
    cursor->failed |= data.failed;
}

/* Returns whether the FDEs that refer to it have data that must be skipped. */
static bool read_common_part(uint64_t offset, struct cfi_entry *entry)
{
    const struct cfi_table *table = entry->table;
    struct cursor *cursor = &entry->initial;
    *cursor = cursor_at(table->bytes, offset, table->image->big_endian);
    bool is_common = enter_entry(table, cursor) == UINT64_MAX;
    unsigned version = cursor_u8(cursor);
    struct cursor name = *cursor;
    name.size = MIN_OF(name.size, name.position + LONGEST_AUGMENTATION);
    const char *letters = cursor_string(&name);
    if (!is_common || !letters || (*letters && *letters != 'z') || version == 0 || version > 5) {
        cursor->failed = true;
        return false;
    }
    cursor_take(cursor, strlen(letters) + 1 + (version >= 4 ? 2 : 0));
    entry->code_factor = cursor_leb128(cursor, false);
    entry->data_factor = (int64_t)cursor_leb128(cursor, true);
    entry->return_column = version == 1 ? cursor_u8(cursor) : cursor_leb128(cursor, false);
    if (*letters)
        read_augmentation(cursor, letters + 1, entry);
    return *letters;
}

/* False unless a sound FDE lies there. */
static bool read_entry(const struct cfi_table *table, uint64_t offset, struct cfi_entry *entry)
{
    *entry = (struct cfi_entry){.table = table};
    struct cursor *cursor = &entry->program;
    *cursor = cursor_at(table->bytes, offset, table->image->big_endian);
    uint64_t common = enter_entry(table, cursor);
    if (common == UINT64_MAX || cursor->failed)
        return false;
    bool has_data = read_common_part(common, entry);
    uint64_t start = cfi_take_address(entry, cursor);
    entry->end = start + take_pointer(cursor, entry->encoding & FORM, 0, table->image);
    entry->start = image_instruction_address(table->image, start);
    entry->is_compressed = start != entry->start;
    cursor_take(cursor, has_data ? cursor_leb128(cursor, false) : 0);
    return !cursor->failed && !entry->initial.failed && entry->start < entry->end;
}

static int compare_places(const void *left, const void *right)
{
    const struct cfi_place *a = left, *b = right;
    return a->start != b->start ? COMPARE(a->start, b->start) : COMPARE(a->offset, b->offset);
}

/* The linker leaves the entries of functions that it discarded, mostly with the address 0. */
static bool make_index(struct cfi_table *table)
{
    for (size_t offset = 0; offset < table->bytes.size;) {
        struct cursor cursor = cursor_at(table->bytes, offset, table->image->big_endian);
        cursor_enter_table(&cursor);
        if (cursor.failed)
            break;
        struct cfi_entry entry;
        if (read_entry(table, offset, &entry) && entry.start != table->shift &&
            image_code_at(table->image, entry.start) &&
            !vector_push(&table->index, (struct cfi_place){entry.start, offset}))
            return false;
        offset = cursor.size;
    }
    vector_sort(&table->index, compare_places);
    return true;
}

/* The header is also the only way to the table in a file without section headers. */
static void read_header(struct cfi_table *table, const GElf_Phdr *segment)
{
    const struct image *image = table->image;
    struct cursor header = cursor_at(
        bytes_part(image->input.bytes, segment->p_offset, segment->p_filesz), 0, image->big_endian);
    unsigned version = cursor_u8(&header), address_encoding = cursor_u8(&header),
             count_encoding = cursor_u8(&header), search_encoding = cursor_u8(&header);
    uint64_t address = take_pointer(&header, address_encoding, segment->p_vaddr, image);
    if (header.failed || version != 1)
        return;
    struct cursor start = elf_cursor_at(image, address);
    if (!table->bytes.data && !start.failed) {
        table->address = address;
        table->bytes = bytes_part(image->input.bytes, start.position, cursor_left(&start));
    }
    uint64_t count = take_pointer(&header, count_encoding, 0, image);
    if (header.failed || search_encoding != USUAL_SEARCH_ENCODING ||
        count > cursor_left(&header) / SEARCH_PAIR_SIZE)
        return;
    table->search_base = segment->p_vaddr;
    table->search_table =
        (struct bytes){header.data + header.position, (size_t)count * SEARCH_PAIR_SIZE};
}

static bool open_eh_frame(struct cfi_table *table, const struct image *image)
{
    const struct elf_section *section = elf_section_named(image, ".eh_frame");
    const GElf_Phdr *header = elf_segment_of_type(image, SEGMENT_EH_FRAME);
    *table = (struct cfi_table){.image = image,
                                .bytes = elf_section_bytes(image, section),
                                .address = section ? section->address : 0};
    if (header)
        read_header(table, header);
    return table->search_table.size > 0 || make_index(table);
}

/* `file` is the image, a debug file of it, or NULL. */
static bool open_debug_frame(struct cfi_table *table, const struct image *image,
                             const struct image *file, struct arena *arena)
{
    *table = (struct cfi_table){.image = image, .is_debug_frame = true};
    if (!file)
        return true;
    table->shift = file->elf->shift;
    return elf_section_expand(file, elf_debug_section(file, "frame"), arena, &table->bytes,
                              &(const char *){NULL}) &&
           make_index(table);
}

struct entry_search {
    const struct cfi_table *table;
    uint64_t address;
};

static uint64_t search_field(const struct cfi_table *table, size_t offset)
{
    uint64_t value =
        table->search_base +
        extend_sign(load_u32(table->search_table.data + offset, table->image->big_endian), 32);
    return table->image->address_bytes == 4 ? (uint32_t)value : value;
}

static size_t entry_count(const struct cfi_table *table)
{
    return table->search_table.size ? table->search_table.size / SEARCH_PAIR_SIZE
                                    : table->index.count;
}

static struct cfi_place place_at(const struct cfi_table *table, size_t index)
{
    if (!table->search_table.size)
        return table->index.items[index];
    return (struct cfi_place){
        image_instruction_address(table->image, search_field(table, index * SEARCH_PAIR_SIZE)),
        (size_t)(search_field(table, index * SEARCH_PAIR_SIZE + 4) - table->address)};
}

static bool starts_up_to(const void *context, size_t index)
{
    const struct entry_search *search = context;
    return place_at(search->table, index).start <= search->address;
}

static size_t count_up_to(const struct cfi_table *table, uint64_t address)
{
    return binary_search(entry_count(table), starts_up_to, &(struct entry_search){table, address});
}

static void open_next_table(struct cfi_tables *tables, struct code *code)
{
    const struct image *image = code->image;
    const struct image *files[CFI_TABLE_COUNT] = {NULL, image, image->debug->found.image,
                                                  image->debug->embedded};
    size_t index = tables->count++;
    struct cfi_table *table = &tables->items[index];
    code_check_memory(code, index == 0
                                ? open_eh_frame(table, image)
                                : open_debug_frame(table, image, files[index], &code->arena));
}

/* The tables of a module would need their relocations. */
bool cfi_tables_find(struct cfi_tables *tables, struct code *code, uint64_t address, size_t count,
                     struct cfi_entry *entry)
{
    address = code_plain_address(code, address);
    for (size_t i = 0; i < count && code->image->kind != IMAGE_RELOCATABLE; i++) {
        if (i == tables->count)
            open_next_table(tables, code);
        const struct cfi_table *table = &tables->items[i];
        size_t earlier = count_up_to(table, address);
        if (earlier > 0 && read_entry(table, place_at(table, earlier - 1).offset, entry) &&
            address >= entry->start && address < entry->end)
            return true;
    }
    return false;
}

struct extent cfi_tables_gap_at(const struct cfi_tables *tables, uint64_t address)
{
    struct extent gap = {0, UINT64_MAX, NULL};
    for (const struct cfi_table *table = tables->items; table < tables->items + tables->count;
         table++) {
        size_t earlier = count_up_to(table, address);
        uint64_t next = earlier < entry_count(table) ? place_at(table, earlier).start : 0;
        gap.end = next > address ? MIN_OF(gap.end, next) : gap.end;
        if (earlier == 0)
            continue;
        struct cfi_place place = place_at(table, earlier - 1);
        struct cfi_entry entry;
        uint64_t end = read_entry(table, place.offset, &entry) ? entry.end : place.start;
        gap.start = MAX_OF(gap.start, MIN_OF(end, address));
    }
    return gap;
}

void cfi_tables_free(struct cfi_tables *tables)
{
    for (size_t i = 0; i < tables->count; i++)
        free(tables->items[i].index.items);
}
