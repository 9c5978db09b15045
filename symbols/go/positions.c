/* The lines and inlined calls of a Go function. */
#include "base/bounds.h"
#include "symbols/elf/elf_file.h"
#include "symbols/go/table.h"

enum {
    /* The module's word that gives `data_base` moves as Go gains others. */
    FIRST_DATA_WORD = 38,
    LAST_DATA_WORD = 48,
    FUNCTIONS_TRIED = 16
};

struct inlined_call {
    const char *name; /* NULL if it cannot be read */
    uint64_t site;    /* an instruction that has the call's own position */
};

/* A table is a list of changes to a value, each with the length of code for which it then holds.
 * Gives -1 where there is none. */
static int64_t value_at(const struct go_table *table, const struct go_function *function,
                        uint32_t start, uint64_t address)
{
    struct cursor cursor = cursor_at(table->values, start, false);
    uint64_t end = function->function.address;
    uint32_t value = UINT32_MAX;
    for (size_t count = 0; start && count < MAX_GO_VALUES; count++) {
        uint32_t change = (uint32_t)cursor_leb128(&cursor, false);
        value += -(change & 1) ^ change >> 1;
        end += (uint32_t)cursor_leb128(&cursor, false) * (uint64_t)table->instruction_unit;
        if (cursor.failed || (change == 0 && count > 0))
            break;
        if (address < end)
            return (int32_t)value;
    }
    return -1;
}

static bool read_line(const struct go_table *table, const struct go_function *function,
                      uint64_t address, struct source_line *line)
{
    int64_t file = value_at(table, function, function->files, address),
            number = value_at(table, function, function->lines, address);
    struct cursor entry = cursor_at(table->unit_files, 4 * ((uint64_t)file + function->first_file),
                                    table->image->big_endian);
    const char *path = go_text_at(table->files, cursor_u32(&entry));
    if (file < 0 || number < 0 || entry.failed || !path)
        return true;
    *line = (struct source_line){
        context_source_file(table->image->context, table->image, &path, 1, NULL), (uint32_t)number};
    return line->file != NULL;
}

static struct inlined_call read_call(const struct go_table *table,
                                     const struct go_function *function, int64_t index)
{
    bool is_short = table->version >= GO_1_20;
    struct cursor cursor = elf_cursor_at(table->image, table->data_base + function->inline_tree);
    cursor_take(&cursor, is_short ? 16 * (uint64_t)index + 4 : 20 * (uint64_t)index + 12);
    uint32_t name = cursor_u32(&cursor);
    struct inlined_call call = {go_text_at(table->names, name),
                                function->function.address + cursor_u32(&cursor)};
    bool is_sound = !cursor.failed && call.name && (name == 0 || call.name[-1] == '\0') &&
                    call.site < function->function.end &&
                    value_at(table, function, function->inlines, call.site) < index;
    return is_sound ? call : (struct inlined_call){0};
}

static bool finds_first_calls(const struct go_table *table)
{
    for (size_t i = 0, tried = 0; i < table->function_count && tried < FUNCTIONS_TRIED; i++) {
        struct go_function function = go_function_at(table, i);
        if (function.inlines && !read_call(table, &function, 0).name)
            return false;
        tried += function.inlines != 0;
    }
    return true;
}

/* Where no word fits, the calls stay unknown. Go 1.16 has whole addresses. */
static void find_data_base(struct go_table *table)
{
    struct cursor words = table->module;
    unsigned size = table->image->address_bytes;
    table->has_sought_data = true;
    cursor_take(&words, (uint64_t)FIRST_DATA_WORD * size);
    for (unsigned i = FIRST_DATA_WORD; table->version > GO_1_16 && i <= LAST_DATA_WORD; i++) {
        table->data_base = cursor_word(&words, size);
        if (finds_first_calls(table))
            return;
    }
    table->data_base = 0;
}

/* `index` is that of an inlined call, or -1 for the function itself. NULL when memory runs out. */
static struct scope *scope_for(struct go_table *table, const struct go_function *function,
                               int64_t index, bool *added)
{
    uint64_t key[] = {function->function.address, (uint64_t)index};
    return table_get(&table->scopes, key, sizeof key, sizeof(struct scope), added);
}

static bool describe_function(const struct go_table *table, const struct go_function *function,
                              struct scope *scope)
{
    scope->name = scope->symbol = function->function.name;
    scope->function = function->function;
    if (!read_line(table, function, function->function.address, &scope->declared))
        return false;
    if (function->first_line)
        scope->declared.number = function->first_line;
    return true;
}

/* The position of a call that cannot be read is that of its callee, so then there is none at all.
 */
static bool has_sound_calls(const struct go_table *table, const struct go_function *function,
                            int64_t index)
{
    for (size_t depth = 0; index >= 0; depth++) {
        struct inlined_call call = read_call(table, function, index);
        if (!call.name || depth == MAX_INLINED)
            return false;
        index = value_at(table, function, function->inlines, call.site);
    }
    return true;
}

bool go_position(struct go_table *table, uint64_t address, struct position *position)
{
    size_t number = go_function_index(table, address);
    if (number == table->function_count)
        return true;
    if (!table->has_sought_data)
        find_data_base(table);
    struct go_function function = go_function_at(table, number);
    int64_t index = value_at(table, &function, function.inlines, address);
    if (!function.function.name || !has_sound_calls(table, &function, index))
        return true;
    bool added = true;
    for (const struct scope **link = &position->scope; added;) {
        struct scope *scope = scope_for(table, &function, MAX_OF(index, -1), &added);
        if (!(*link = scope) || (added && index < 0 && !describe_function(table, &function, scope)))
            return false;
        if (!added || index < 0)
            break;
        struct inlined_call call = read_call(table, &function, index);
        scope->name = scope->symbol = call.name;
        if (!read_line(table, &function, call.site, &scope->called))
            return false;
        link = &scope->outer;
        index = value_at(table, &function, function.inlines, call.site);
    }
    return read_line(table, &function, address, &position->line);
}
