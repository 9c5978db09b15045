#include "symbols/unwind/imports.h"

#include <stdio.h>

#include "base/bounds.h"
#include "base/text.h"
#include "symbols/elf/elf_file.h"
#include "symbols/unwind/path.h"

enum {
    LONGEST_RESOLVER = 1 << 12
};

static const struct raw_symbol *symbols_named(struct unwinder *unwinder, const char *name)
{
    struct function_table *functions = &unwinder->code.image->functions;
    return code_check_memory(&unwinder->code, functions_index_names(functions))
               ? functions_named(functions, name, strcspn(name, "@"))
               : NULL;
}

static bool is_resolver(const struct unwinder *unwinder, const struct raw_symbol *symbol)
{
    return table_find(&unwinder->code.image->elf->indirect, &symbol->address,
                      sizeof symbol->address);
}

/* A resolver puts the address of each of its choices into a register. Where it computes them from
 * the GOT's address, none shows. */
static struct export follow_resolver(struct unwinder *unwinder, uint64_t resolver,
                                     struct extent goal)
{
    struct code *code = &unwinder->code;
    struct extent extent = unwinder_extent(unwinder, code_with_mode(code, resolver));
    struct export export = {EXPORT_PERHAPS_GOAL, 0};
    struct path path;
    path_start(&path, extent.start, 0);
    for (struct step step; path.address < MIN_OF(extent.end, extent.start + LONGEST_RESOLVER);) {
        path_read(&path, code, &step);
        path_pass(&path, code, &step);
        if (step.operation.effect_count != 1 || step.operation.effects[0].number >= REGISTER_PC)
            continue;
        struct value value = path.registers[step.operation.effects[0].number];
        uint64_t address = (uint64_t)value.offset;
        if (value.kind != RECIPE_SUM || value.base != REGISTER_ZERO ||
            !image_code_at(code->image, address))
            continue;
        if (address == goal.start)
            return (struct export){EXPORT_GOAL, 0};
        if (unwinder_extent(unwinder, address).start == address)
            export.kind = EXPORT_NONE;
    }
    return export;
}

struct export unwinder_export(struct unwinder *unwinder, const char *name, struct extent goal)
{
    struct export best = {EXPORT_NONE, 0};
    for (const struct raw_symbol *symbol = symbols_named(unwinder, name);
         symbol && best.kind != EXPORT_GOAL; symbol = symbol->next_same_name) {
        uint64_t address = code_with_mode(&unwinder->code, symbol->address);
        struct export export = {extent_holds(goal, address) ? EXPORT_GOAL : EXPORT_FUNCTION,
                                address};
        if (export.kind != EXPORT_GOAL && is_resolver(unwinder, symbol))
            export = goal.end ? follow_resolver(unwinder, symbol->address, goal) : best;
        else if (symbol->kind == SYMBOL_BOUNDARY ||
                 (export.kind != EXPORT_GOAL && symbol->binding == BINDING_LOCAL))
            continue;
        best = export.kind == EXPORT_NONE ? best : export;
    }
    return best;
}

bool unwinder_has_resolver(struct unwinder *unwinder, const char *name)
{
    for (const struct raw_symbol *symbol = symbols_named(unwinder, name); symbol;
         symbol = symbol->next_same_name)
        if (is_resolver(unwinder, symbol))
            return true;
    return false;
}

/* What a C library's indirect functions choose has no name, or a reserved one. */
bool unwinder_may_be_imported(struct unwinder *unwinder, struct extent function,
                              struct unwinder *importer)
{
    const struct image *image = unwinder->code.image;
    if (table_count(&image->elf->indirect) > 0 &&
        (!function.name || text_starts_with(function.name, "__")))
        return true;
    if (!function.name)
        return false;
    char stub[MAX_NAME];
    snprintf(stub, sizeof stub, "%s@plt", function.name);
    struct function_table *own = &unwinder->code.image->functions,
                          *other = importer ? &importer->code.image->functions : own;
    if (!code_check_memory(&unwinder->code,
                           functions_index_names(own) && functions_index_names(other)))
        return true;
    /* A library that calls back into the program may be called there in turn. */
    bool is_foreign_library = importer && !importer->code.image->interpreter;
    const struct raw_symbol *symbol = functions_named(own, function.name, strlen(function.name));
    return functions_named(own, stub, strlen(stub)) || functions_named(other, stub, strlen(stub)) ||
           (image->kind == IMAGE_MOVABLE && symbol && symbol->binding != BINDING_LOCAL &&
            (is_foreign_library ? !image->interpreter : table_count(&image->elf->indirect) > 0));
}
