#include "symbols/unwind/unnamed.h"

#include "base/bounds.h"
#include "symbols/unwind/sweep.h"

struct unnamed_code {
    struct code code;
    struct cfi_tables tables;
    bool may_hide_functions;
    struct table swept; /* the start of a range, to its function_list */
};

/* A file that has its local symbols lacks only those of padding and stubs. A module is stripped of
 * all but the few that its relocations need. PowerPC's code has tables and second entries that the
 * sweep does not know. */
static bool may_hide_functions(const struct image *image)
{
    uint64_t size = 0;
    for (size_t i = 0; i < image->code.count; i++)
        size += image->code.items[i].size;
    return image->machine->convention && !image->machine->convention->has_back_chain &&
           size <= MAX_SWEPT_CODE &&
           (!image->functions.has_local_symbols || image->kind == IMAGE_RELOCATABLE);
}

/* Most programs have little code without call-frame information, so each gap is swept alone. ARM
 * and MIPS need the calls and the modes of the whole. NULL when memory runs out. */
static const function_list *sweep_around(struct unnamed_code *unnamed, uint64_t address)
{
    struct code *code = &unnamed->code;
    struct extent range = code->image->machine->has_mode_bit
                              ? (struct extent){0, UINT64_MAX, NULL}
                              : cfi_tables_gap_at(&unnamed->tables, address);
    bool added;
    function_list *functions =
        table_get(&unnamed->swept, &range.start, sizeof range.start, sizeof *functions, &added);
    if (code_check_memory(code, functions) && added)
        sweep_code(code, &unnamed->tables, range, functions);
    return functions;
}

/* The sweep also gives the marks, without which Thumb code could not be disassembled. */
static void find(struct unnamed_code *unnamed, uint64_t address, struct function *function)
{
    const struct image *image = unnamed->code.image;
    struct cfi_entry entry;
    bool has_entry =
        cfi_tables_find(&unnamed->tables, &unnamed->code, address, CFI_TABLE_COUNT, &entry);
    const function_list *swept =
        unnamed->may_hide_functions && (!has_entry || image->machine->has_mode_bit)
            ? sweep_around(unnamed, address)
            : NULL;
    size_t count = swept ? SORTED_UP_TO(swept, address, address) : 0;
    if (has_entry && !functions_find(&image->functions, entry.start))
        *function = (struct function){.address = entry.start, .end = entry.end};
    else if (count > 0 && address < swept->items[count - 1].end)
        *function = swept->items[count - 1];
}

bool image_unnamed_function(struct image *image, uint64_t address, struct function *function)
{
    *function = (struct function){0};
    if (!image->elf || !image_has_code(image) || !image_code_at(image, address))
        return true;
    if (!image->unnamed) {
        if (!(image->unnamed = arena_alloc(&image->arena, sizeof *image->unnamed)))
            return false;
        image->unnamed->code = code_of(image);
        image->unnamed->may_hide_functions = may_hide_functions(image);
    }
    find(image->unnamed, address, function);
    return !image->unnamed->code.is_out_of_memory;
}

void image_close_unnamed(struct image *image)
{
    struct unnamed_code *unnamed = image->unnamed;
    if (!unnamed)
        return;
    cfi_tables_free(&unnamed->tables);
    arena_free(&unnamed->code.arena);
    for (size_t i = 0; i < table_count(&unnamed->swept); i++)
        free(((function_list *)table_at(&unnamed->swept, i))->items);
    table_free(&unnamed->swept);
}
