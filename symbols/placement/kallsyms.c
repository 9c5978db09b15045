#include "symbols/placement/kallsyms.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/error.h"
#include "symbols/names/load.h"

enum {
    LONGEST_KALLSYMS_NAME = 512
};

/* The first symbol that is in both the file and the listing, and the first whose bias differs. */
struct match {
    const struct raw_symbol *first, *first_listed, *conflict, *conflict_listed;
    uint64_t bias;
};

/* The only code symbol of the module with that name; NULL if there are none or several. */
static const struct raw_symbol *only_named(const struct image *image, const char *name,
                                           const char *module)
{
    const struct raw_symbol *found = NULL;
    for (const struct raw_symbol *symbol = functions_named(&image->functions, name, strlen(name));
         symbol; symbol = symbol->next_same_name) {
        if (symbol->module != module ||
            (symbol->kind == SYMBOL_BOUNDARY && strcmp(name, "_text") != 0))
            continue;
        if (found)
            return NULL;
        found = symbol;
    }
    return found;
}

static struct match match_symbols(const struct image *listing, const char *module,
                                  const struct image *file, uint64_t start, uint64_t last)
{
    const struct function_table *table = &file->functions;
    struct match match = {0};
    size_t end = SORTED_UP_TO(&table->raw, address, last);
    for (size_t i = start ? SORTED_UP_TO(&table->raw, address, start - 1) : 0;
         i < end && !match.conflict; i++) {
        const struct raw_symbol *own = &table->raw.items[i],
                                *listed = only_named(listing, own->name, module);
        char dotted[LONGEST_KALLSYMS_NAME]; /* as PPC64 ELFv1 lists the code */
        if (!listed && file->machine->has_function_descriptors &&
            snprintf(dotted, sizeof dotted, ".%s", own->name) > 0)
            listed = only_named(listing, dotted, module);
        if (!listed || only_named(file, own->name, NULL) != own)
            continue;
        /* The listing may have kept the bit that marks Thumb or microMIPS code. */
        uint64_t bias = image_instruction_address(file, listed->address - own->address);
        if (!match.first)
            match = (struct match){own, listed, NULL, NULL, bias};
        else if (bias != match.bias)
            match.conflict = own, match.conflict_listed = listed;
    }
    return match;
}

/* NULL when memory runs out. */
static const char *describe_fault(const struct image *listing, const struct image *file,
                                  const struct match *match)
{
    struct arena *arena = &file->context->arena;
    if (!match->first)
        return arena_format(arena, "%s has none of the symbols that %s lists for it", file->path,
                            listing->path);
    return arena_format(arena,
                        "%s and %s are of different builds: %s is at %s+0x%" PRIx64
                        " in one and at %s+0x%" PRIx64 " in the other",
                        file->path, listing->path, match->conflict->name, match->first->name,
                        match->conflict->address - match->first->address, match->first->name,
                        match->conflict_listed->address - match->first_listed->address);
}

enum profio_status kallsyms_pin_kernel(struct image *listing, struct image *kernel,
                                       struct profio_error *error)
{
    if (!image_index_symbols(listing) || !image_index_symbols(kernel))
        return fail_memory(error);
    struct match match = match_symbols(listing, NULL, kernel, 0, UINT64_MAX);
    if (!match.first || match.conflict) {
        const char *fault = describe_fault(listing, kernel, &match);
        return fault ? fail(error, PROFIO_ERROR_FORMAT, NULL, "%s", fault) : fail_memory(error);
    }
    uint64_t pinned;
    if ((!kernel->pin && !image_set_pin(kernel, PIN_KALLSYMS, match.bias)) ||
        !image_pinned_bias(kernel, &pinned))
        return fail_memory(error);
    return pinned == match.bias ? PROFIO_OK
                                : fail(error, PROFIO_ERROR_FORMAT, kernel->path,
                                       "its '@' gives the slide 0x%" PRIx64
                                       ", but %s gives 0x%" PRIx64 "; leave out one of the two",
                                       pinned, listing->path, match.bias);
}

bool kallsyms_place_module(struct image *listing, const char *module, struct image *file,
                           struct image_ranges *ranges, const char **fault)
{
    *fault = NULL;
    if (!image_index_symbols(listing) || !image_index_symbols(file))
        return false;
    struct match match = {0};
    for (size_t i = 0; !match.conflict && i < file->code.count; i++) {
        const struct image_code *code = &file->code.items[i];
        match = match_symbols(listing, module, file, code->address, code->address + code->size - 1);
        uint64_t start = code->address + match.bias;
        if (match.first && !vector_push(&ranges->list, (struct image_range){
                                                           start, start + code->size, match.bias}))
            return false;
    }
    if (!match.conflict && ranges->list.count > 0)
        return true;
    ranges->list.count = 0;
    *fault = describe_fault(listing, file, &match);
    return *fault != NULL;
}
