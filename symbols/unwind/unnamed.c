#include "symbols/unwind/unnamed.h"

#include "base/bounds.h"
#include "symbols/unwind/sweep.h"

struct unnamed_code {
    struct code code;
    struct cfi_tables tables;
    bool is_swept;
    function_list swept;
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

static void find(struct unnamed_code *unnamed, uint64_t address, struct function *function)
{
    struct code *code = &unnamed->code;
    struct cfi_entry entry;
    bool has_entry = cfi_tables_find(&unnamed->tables, code, address, CFI_TABLE_COUNT, &entry);
    /* The sweep also gives the marks, without which such code could not be disassembled. */
    if ((!has_entry || code->image->machine->has_mode_bit) && !unnamed->is_swept) {
        unnamed->is_swept = true;
        if (may_hide_functions(code->image))
            sweep_image(code, &unnamed->tables, &unnamed->swept);
    }
    size_t count = SORTED_UP_TO(&unnamed->swept, address, address);
    if (has_entry && !functions_find(&code->image->functions, entry.start))
        *function = (struct function){.address = entry.start, .end = entry.end};
    else if (count > 0 && address < unnamed->swept.items[count - 1].end)
        *function = unnamed->swept.items[count - 1];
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
    free(unnamed->swept.items);
}
