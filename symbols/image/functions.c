#include "symbols/image/functions.h"

#include <string.h>

#include "base/macros.h"
#include "base/sort.h"
#include "base/text.h"
#include "symbols/image/symbol_runs.h"

enum {
    SPANS_PER_INDEX_ENTRY = 4
};

bool is_assembler_label(const char *name)
{
    return name[0] == '$' || (name[0] == '.' && name[1] == 'L');
}

/* Linker scripts put these symbols at the end of a region of code. */
static bool is_end_marker(const char *name)
{
    static const char *const names[] = {"etext", "einittext", "eexittext", "edata", "init_end"};
    const char *bare = name;
    while (*bare == '_')
        bare++;
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (bare[0] == names[i][0] && bare[1] == names[i][1] && strcmp(bare, names[i]) == 0)
            return true;
    if (bare - name < 2)
        return bare > name && strcmp(bare, "end") == 0;
    return text_starts_with(name, "__stop_") || text_ends_with(name, "_text_end") ||
           text_ends_with(name, "_thunk_end");
}

/* This only ranks aliases, so it does no harm if it takes a real function for a marker. */
static bool looks_like_marker(const char *name)
{
    static const char *const names[] = {"_text", "_stext", "_sinittext", "_ftext", "btext"};
    if (text_is_among(name, names, COUNT_OF(names)))
        return true;
    return text_starts_with(name, "__") &&
           (text_starts_with(name, "__start_") || text_starts_with(name, "__end_") ||
            text_ends_with(name, "_start") || text_ends_with(name, "_begin") ||
            text_ends_with(name, "_end"));
}

bool functions_add(struct function_table *table, struct raw_symbol symbol)
{
    if (symbol.name[0] == '_' && symbol.name[1] == 't' && strcmp(symbol.name, "_text") == 0) {
        table->has_text_symbol = true;
        table->text_symbol = symbol.address;
    }
    if (symbol.kind == SYMBOL_UNTYPED && symbol.size == 0 && is_end_marker(symbol.name))
        symbol.kind = SYMBOL_BOUNDARY;
    table->has_local_symbols |= symbol.binding == BINDING_LOCAL && symbol.kind != SYMBOL_BOUNDARY;
    symbol.size = symbol.kind == SYMBOL_BOUNDARY ? 0 : MIN_OF(symbol.size, ~symbol.address);
    return vector_push(&table->raw, symbol);
}

/* The rank is lowest for the name that a programmer would have written. */
static unsigned alias_rank(const struct raw_symbol *symbol)
{
    unsigned underscores = (unsigned)MIN_OF(strspn(symbol->name, "_"), 7u);
    return (unsigned)symbol->kind << 7 | (unsigned)looks_like_marker(symbol->name) << 6 |
           (unsigned)(symbol->binding == BINDING_LOCAL) << 5 |
           (unsigned)(strchr(symbol->name, '@') != NULL) << 4 | underscores << 1 |
           (unsigned)(symbol->binding == BINDING_WEAK);
}

/* These aliases would sort first, but mislead: Linux's entries for 32-bit system calls and for
 * start-up code, and glibc's old name for free. */
static bool is_misleading_alias(const char *name)
{
    return text_starts_with(name, "__ia32_") || text_starts_with(name, "__pi_") ||
           strcmp(name, "cfree") == 0;
}

/* By address, then the largest first, then the best name first. */
static int compare_symbols(const void *left, const void *right)
{
    const struct raw_symbol *a = left, *b = right;
    if (a->address != b->address)
        return COMPARE(a->address, b->address);
    if (a->size != b->size)
        return COMPARE(b->size, a->size);
    int order = (int)alias_rank(a) - (int)alias_rank(b);
    order = order ? order : COMPARE(is_misleading_alias(a->name), is_misleading_alias(b->name));
    return order ? order : strcmp(a->name, b->name);
}

/* Functions can nest. `open` holds those that enclose `position`, the innermost last. */
struct sweep {
    struct function_table *table;
    VECTOR(struct function_span) open;
    uint64_t position;
};

static bool sweep_to(struct sweep *sweep, uint64_t address)
{
    while (sweep->open.count > 0) {
        struct function_span inner = sweep->open.items[sweep->open.count - 1];
        uint64_t end = MIN_OF(inner.end, address);
        if (end > sweep->position) {
            if (!vector_push(&sweep->table->spans,
                             (struct function_span){sweep->position, end, inner.function}))
                return false;
            sweep->position = end;
        }
        if (inner.end > address)
            break;
        sweep->open.count--;
    }
    sweep->position = address;
    return true;
}

static bool open_function(struct sweep *sweep, const struct raw_symbol *symbol, uint64_t end,
                          bool has_aliases)
{
    return vector_push(&sweep->open, (struct function_span){symbol->address,
                                                            end,
                                                            {symbol->address, end, symbol->name,
                                                             symbol->module, has_aliases}});
}

/* If "__f_text_start" and "__f_text_end" have one address, what follows them is only padding. */
static bool starts_empty_region(const struct raw_symbol *symbols, size_t count)
{
    const char *name = symbols[0].name;
    if (count == 1 || !looks_like_marker(name) || !text_ends_with(name, "_start"))
        return false;
    size_t stem = strlen(name) - strlen("start");
    for (size_t i = 1; i < count; i++)
        if (strncmp(symbols[i].name, name, stem) == 0 && strcmp(symbols[i].name + stem, "end") == 0)
            return true;
    return false;
}

/* Opens the functions among `count` symbols of one address. `next` is the following address. */
static bool open_aliases(struct sweep *sweep, const struct raw_symbol *symbols, size_t count,
                         uint64_t next)
{
    if (symbols[0].size == 0) {
        /* Inside a sized function, a symbol with no size is only a label. */
        if (symbols[0].kind == SYMBOL_BOUNDARY || sweep->open.count > 0 ||
            starts_empty_region(symbols, count))
            return true;
        return open_function(sweep, symbols, MIN_OF(next, symbols[0].limit), count > 1);
    }
    const struct raw_symbol *opened = NULL;
    for (const struct raw_symbol *symbol = symbols; symbol < symbols + count; symbol++) {
        bool is_alias = opened && (symbol->size == symbol[-1].size || symbol->size == 0 ||
                                   strcmp(symbol->name, opened->name) == 0);
        if (is_alias)
            continue;
        opened = symbol;
        if (!open_function(sweep, symbol, symbol->address + symbol->size,
                           symbol + 1 < symbols + count && symbol[1].size == symbol->size))
            return false;
    }
    return true;
}

static bool index_spans(struct function_table *table)
{
    for (size_t i = 0; i < table->spans.count; i += SPANS_PER_INDEX_ENTRY)
        if (!vector_push(&table->span_index, table->spans.items[i].start))
            return false;
    return true;
}

/* Data sorts last, so that it wins over a label at the same address. */
static int compare_marks(const void *left, const void *right)
{
    const struct code_mark *a = left, *b = right;
    return a->address != b->address ? COMPARE(a->address, b->address) : COMPARE(a->kind, b->kind);
}

bool functions_add_marks(struct function_table *table, const struct code_mark *marks, size_t count)
{
    bool ok = true;
    for (size_t i = 0; ok && i < count; i++)
        ok = vector_push(&table->marks, marks[i]);
    vector_sort(&table->marks, compare_marks);
    return ok;
}

bool functions_build(struct function_table *table)
{
    vector_sort(&table->marks, compare_marks);
    vector_sort_by(&table->raw, struct raw_symbol, address, compare_symbols);
    const struct raw_symbol *raw = table->raw.items;
    struct sweep sweep = {.table = table};
    bool ok = true;
    for (size_t first = 0, end = 0; ok && first < table->raw.count; first = end) {
        while (end < table->raw.count && raw[end].address == raw[first].address)
            end++;
        uint64_t next = end < table->raw.count ? raw[end].address : UINT64_MAX;
        ok = sweep_to(&sweep, raw[first].address) &&
             open_aliases(&sweep, raw + first, end - first, next);
    }
    ok = ok && sweep_to(&sweep, UINT64_MAX) && index_spans(table);
    free(sweep.open.items);
    return ok;
}

/* `longest` is the symbol so far that ends last. Addresses up to `overlap_end` have two names. */
bool functions_build_unambiguous(struct function_table *table)
{
    vector_sort_by(&table->raw, struct raw_symbol, address, compare_symbols);
    struct function longest = {0};
    uint64_t overlap_end = 0;
    for (size_t i = 0; i < table->raw.count; i++) {
        const struct raw_symbol *symbol = &table->raw.items[i];
        struct function function = {symbol->address, symbol->address + symbol->size, symbol->name,
                                    NULL, false};
        bool overlaps_another =
            function.address < longest.end && strcmp(function.name, longest.name) != 0;
        if (overlaps_another)
            overlap_end = MAX_OF(overlap_end, MIN_OF(function.end, longest.end));
        if (overlaps_another &&
            !vector_push(&table->overlaps, (struct overlap){function.address, overlap_end}))
            return false;
        if (function.end > longest.end)
            longest = function;
        uint64_t start = MAX_OF(function.address, overlap_end);
        uint64_t end =
            MIN_OF(longest.end, i + 1 < table->raw.count ? symbol[1].address : UINT64_MAX);
        if (start < end && !vector_push(&table->spans, (struct function_span){start, end, longest}))
            return false;
    }
    return index_spans(table);
}

const struct function *functions_find(const struct function_table *table, uint64_t address)
{
    size_t marks = vector_count_up_to(table->span_index.items, sizeof(uint64_t),
                                      table->span_index.count, address);
    if (marks == 0)
        return NULL;
    size_t first = (marks - 1) * SPANS_PER_INDEX_ENTRY, last = first;
    for (size_t i = first + 1; i < MIN_OF(first + SPANS_PER_INDEX_ENTRY, table->spans.count); i++)
        last += table->spans.items[i].start <= address;
    const struct function_span *span = &table->spans.items[last];
    if (address >= span->end)
        return NULL;
    return table->runs.list.count > 0 ? symbol_runs_find(table, span, address) : &span->function;
}

bool functions_overlap_at(const struct function_table *table, uint64_t address)
{
    size_t count = SORTED_UP_TO(&table->overlaps, start, address);
    return count > 0 && address < table->overlaps.items[count - 1].end;
}

bool functions_index_names(struct function_table *table)
{
    if (table_count(&table->by_name) > 0)
        return true;
    if (!symbol_runs_expand(table))
        return false;
    for (size_t i = 0; i < table->raw.count; i++) {
        struct raw_symbol *symbol = &table->raw.items[i];
        const struct raw_symbol **last =
            table_get(&table->by_name, symbol->name, strlen(symbol->name), sizeof *last, NULL);
        if (!last) {
            table_free(&table->by_name);
            return false;
        }
        /* One symbol can stand in several tables. */
        if (*last && (*last)->address == symbol->address)
            continue;
        symbol->next_same_name = *last;
        *last = symbol;
    }
    return true;
}

const struct raw_symbol *functions_named(const struct function_table *table, const char *name,
                                         size_t length)
{
    const struct raw_symbol **symbol = table_find(&table->by_name, name, length);
    return symbol ? *symbol : NULL;
}

void functions_free(struct function_table *table)
{
    free(table->raw.items);
    free(table->spans.items);
    free(table->span_index.items);
    free(table->overlaps.items);
    free(table->marks.items);
    free(table->runs.list.items);
    free(table->runs.functions);
    free(table->runs.former_spans);
    table_free(&table->by_name);
    table_free(&table->modules);
    *table = (struct function_table){0};
}
