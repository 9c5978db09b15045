#include "symbols/image/symbol_runs.h"

#include "base/macros.h"

bool symbol_runs_take(struct function_table *table, bool is_first)
{
    const struct raw_symbol *latest = &table->raw.items[table->raw.count - 1];
    table->raw.count -= !is_first;
    return vector_push(&table->runs.list,
                       (struct run_symbol){latest->address, is_first ? NULL : latest->name});
}

/* The system gives the pages only as they are touched. */
bool symbol_runs_finish(struct function_table *table)
{
    struct symbol_runs *runs = &table->runs;
    return runs->list.count == 0 ||
           (runs->functions = calloc(runs->list.count, sizeof *runs->functions));
}

const struct function *symbol_runs_find(const struct function_table *table,
                                        const struct function_span *span, uint64_t address)
{
    const struct symbol_runs *runs = &table->runs;
    size_t next = SORTED_UP_TO(&runs->list, address, address);
    if (next == 0 || runs->list.items[next - 1].address < span->start)
        return &span->function;
    const struct run_symbol *symbol = &runs->list.items[next - 1];
    runs->functions[next - 1] = (struct function){
        .address = symbol->address,
        .end = next < runs->list.count ? MIN_OF(symbol[1].address, span->end) : span->end,
        .name = symbol->name ? symbol->name : span->function.name};
    return &runs->functions[next - 1];
}

bool symbol_runs_expand(struct function_table *table)
{
    struct symbol_runs *runs = &table->runs;
    if (runs->list.count == 0)
        return true;
    for (; runs->list.count > 0; runs->list.count--) {
        const struct run_symbol *symbol = &runs->list.items[runs->list.count - 1];
        struct raw_symbol raw = {.address = symbol->address,
                                 .limit = UINT64_MAX,
                                 .name = symbol->name,
                                 .kind = SYMBOL_UNTYPED};
        if (raw.name && !vector_push(&table->raw, raw))
            return false;
    }
    if (!runs->functions)
        return true;
    runs->former_spans = table->spans.items;
    table->spans.items = NULL;
    table->spans.count = table->spans.capacity = table->span_index.count = 0;
    return functions_build(table);
}
