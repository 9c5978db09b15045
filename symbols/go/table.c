#include "symbols/go/table.h"

#include "base/binary_search.h"
#include "base/bounds.h"
#include "symbols/elf/elf_file.h"

enum {
    LONGEST_HEADER = 1 << 12,
    /* Words of the module's description. It starts with the header's address and that of the names.
     */
    MODULE_LOWEST = 20,
    MODULE_HIGHEST,
    MODULE_TEXT,
    /* A function lists tables of two kinds, and these are the numbers of the two for inlined calls.
     */
    INLINE_VALUES = 2,
    INLINE_TREE = 3
};

const char *go_text_at(struct bytes texts, uint64_t offset)
{
    struct cursor cursor = cursor_at(texts, offset, false);
    cursor.size = MIN_OF(cursor.size, cursor.position + MAX_GO_NAME);
    const char *text = cursor_string(&cursor);
    return text && *text ? text : NULL;
}

static unsigned address_size(const struct go_table *table)
{
    return table->version == GO_1_16 ? table->image->address_bytes : 4;
}

/* The list has a pair for each function, of its address and its description's offset, and ends with
 * the address behind the last. */
static uint64_t listed_number(const struct go_table *table, size_t place)
{
    struct cursor cursor = cursor_at(table->functions, (uint64_t)place * address_size(table),
                                     table->image->big_endian);
    return cursor_word(&cursor, address_size(table));
}

static uint64_t start_of(const struct go_table *table, size_t index)
{
    return table->text + listed_number(table, 2 * index);
}

static void read_inline_tables(const struct go_table *table, struct cursor *cursor,
                               uint32_t value_count, struct go_function *function)
{
    cursor_take(cursor, 3);
    unsigned data_count = cursor_u8(cursor), size = address_size(table);
    struct cursor values = *cursor;
    cursor_take(&values, (uint64_t)4 * INLINE_VALUES);
    cursor_take(cursor, (uint64_t)4 * value_count);
    cursor_take(cursor, cursor->position % size + (uint64_t)size * INLINE_TREE);
    uint64_t tree = cursor_word(cursor, size);
    if (value_count > INLINE_VALUES && data_count > INLINE_TREE && !cursor->failed &&
        tree != (table->version == GO_1_16 ? 0 : UINT32_MAX)) {
        function->inlines = cursor_u32(&values);
        function->inline_tree = tree;
    }
}

struct go_function go_function_at(const struct go_table *table, size_t index)
{
    struct go_function function = {
        .function = {.address = start_of(table, index), .end = start_of(table, index + 1)},
        .inline_tree = UINT64_MAX};
    struct cursor cursor =
        cursor_at(table->functions, listed_number(table, 2 * index + 1), table->image->big_endian);
    uint64_t start = table->text + cursor_word(&cursor, address_size(table));
    uint32_t name = cursor_u32(&cursor);
    cursor_take(&cursor, 12);
    function.files = cursor_u32(&cursor);
    function.lines = cursor_u32(&cursor);
    uint32_t value_count = cursor_u32(&cursor);
    function.first_file = cursor_u32(&cursor);
    function.first_line = table->version >= GO_1_20 ? cursor_u32(&cursor) : 0;
    if (!cursor.failed && start == function.function.address && start < function.function.end)
        function.function.name = go_text_at(table->names, name);
    read_inline_tables(table, &cursor, value_count, &function);
    return function;
}

struct function_search {
    const struct go_table *table;
    uint64_t address;
};

static bool starts_up_to(const void *context, size_t index)
{
    const struct function_search *search = context;
    return start_of(search->table, index) <= search->address;
}

size_t go_function_index(const struct go_table *table, uint64_t address)
{
    size_t count = binary_search(table->function_count + 1, starts_up_to,
                                 &(struct function_search){table, address});
    return count > 0 ? count - 1 : table->function_count;
}

static uint64_t module_word(const struct go_table *table, unsigned index)
{
    struct cursor cursor = table->module;
    cursor_take(&cursor, (uint64_t)index * table->image->address_bytes);
    return cursor_word(&cursor, table->image->address_bytes);
}

/* The bounds in the module show that this is its table, and that the code is in one piece. */
static bool read_header(struct go_table *table)
{
    const struct image *image = table->image;
    unsigned word = image->address_bytes;
    struct cursor header = elf_cursor_at(image, module_word(table, 0));
    struct bytes whole = bytes_part(image->input.bytes, header.position, cursor_left(&header));
    uint32_t magic = cursor_u32(&header);
    if (magic != 0xfffffffa && magic != 0xfffffff0 && magic != 0xfffffff1)
        return false;
    table->version = magic == 0xfffffffa ? GO_1_16 : magic == 0xfffffff0 ? GO_1_18 : GO_1_20;
    cursor_take(&header, 2);
    table->instruction_unit = cursor_u8(&header);
    bool has_word_size = cursor_u8(&header) == word;
    uint64_t count = cursor_word(&header, word);
    cursor_take(&header, table->version == GO_1_16 ? word : 2 * word);
    struct bytes *parts[] = {&table->names, &table->unit_files, &table->files, &table->values,
                             &table->functions};
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        uint64_t offset = cursor_word(&header, word);
        *parts[i] = bytes_part(whole, offset, whole.size - offset);
    }
    if (header.failed || !has_word_size || count >= table->functions.size / 2 / address_size(table))
        return false;
    table->function_count = (size_t)count;
    table->text = table->version == GO_1_16 ? 0 : module_word(table, MODULE_TEXT);
    return start_of(table, 0) == module_word(table, MODULE_LOWEST) &&
           start_of(table, table->function_count) == module_word(table, MODULE_HIGHEST);
}

/* Neither the table nor the module has a section of its own in every kind of build. */
static bool find_in_segment(struct go_table *table, const GElf_Phdr *segment)
{
    const struct image *image = table->image;
    unsigned word = image->address_bytes;
    struct cursor cursor = cursor_at(
        bytes_part(image->input.bytes, segment->p_offset, segment->p_filesz), 0, image->big_endian);
    cursor_take(&cursor, -segment->p_vaddr % word);
    while (!cursor.failed) {
        table->module = cursor;
        uint64_t header = cursor_word(&cursor, word);
        if (module_word(table, 1) - header - 1 < LONGEST_HEADER && read_header(table))
            return true;
    }
    return false;
}

static bool add_symbols(const struct go_table *table)
{
    struct image *image = table->image;
    for (size_t i = 0; i < table->function_count; i++) {
        struct function function = go_function_at(table, i).function;
        if (!function.name || !image_code_at(image, function.address))
            continue;
        if (!elf_use_name(image, function.name))
            return true;
        if (!functions_add(&image->functions,
                           (struct raw_symbol){.address = function.address,
                                               .size = function.end - function.address,
                                               .name = function.name}))
            return false;
    }
    return true;
}

bool go_table_open(struct image *image, bool needs_symbols)
{
    const struct elf_file *elf = image->elf;
    struct go_table table = {.image = image};
    bool is_found = false,
         may_be_go = elf->sections.count == 0 || elf_section_named(image, ".go.buildinfo") != NULL;
    for (size_t i = 0; may_be_go && !is_found && i < elf->segments.count; i++)
        is_found = elf->segments.items[i].p_type == PT_LOAD &&
                   elf->segments.items[i].p_flags & PF_W && i < MAX_CODE_SEGMENTS &&
                   find_in_segment(&table, &elf->segments.items[i]);
    if (!is_found)
        return true;
    if (!(image->go = arena_take(&image->arena, sizeof table)))
        return false;
    *image->go = table;
    return !needs_symbols || add_symbols(image->go);
}
