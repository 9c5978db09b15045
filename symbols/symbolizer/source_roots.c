/* Finds the folders at which a kernel's source paths start. One kernel can have several: its C and
 * its assembly code may name the tree differently, and it may be built outside that. */
#include "symbols/symbolizer/symbolizer.h"

#include "base/text.h"
#include "symbols/names/load.h"
#include "symbols/names/positions.h"

/* Adds what stands ahead of the last `mark` in the path of the code at an address. */
static bool add_root_at(struct profio_symbolizer *symbolizer, uint64_t address, const char *mark)
{
    struct position position;
    if (!image_position(symbolizer->kernel, address, &position))
        return false;
    const struct scope *scope = scope_outermost(position.scope);
    const char *path = source_line_path(scope && scope->declared.file ? scope->declared
                                                                      : position.line),
               *last = NULL;
    for (const char *found = path; found && (found = strstr(found, mark)) != NULL; found++)
        last = found;
    struct arena *arena = &symbolizer->finder.context.arena;
    const char *root = last ? arena_copy_text(arena, path, (size_t)(last - path)) : NULL;
    return !last || (root && text_list_add(&symbolizer->kernel_roots, arena, root));
}

static bool find_kernel_roots(struct profio_symbolizer *symbolizer)
{
    static const struct {
        const char *function, *file;
    } landmarks[] = {{"start_kernel", "/init/main.c"}, {"mi_startup", "/sys/kern/init_main.c"}};
    struct image *kernel = symbolizer->kernel;
    symbolizer->has_kernel_roots = true;
    if (!kernel || !kernel->elf)
        return true;
    bool ok = image_index_symbols(kernel);
    for (size_t i = 0; ok && i < COUNT_OF(landmarks); i++) {
        const struct raw_symbol *symbol = functions_named(&kernel->functions, landmarks[i].function,
                                                          strlen(landmarks[i].function));
        ok = !symbol || add_root_at(symbolizer, symbol->address, landmarks[i].file);
    }
    return ok && (!kernel->functions.has_text_symbol ||
                  add_root_at(symbolizer, kernel->functions.text_symbol, "/arch/"));
}

bool symbolizer_list_source_roots(struct profio_symbolizer *symbolizer, struct image *image,
                                  uint64_t address)
{
    const struct source_file *folder;
    if (!image_build_folder(image, address, &folder) ||
        (!symbolizer->has_kernel_roots && !find_kernel_roots(symbolizer)))
        return false;
    size_t count = symbolizer->kernel_roots.count;
    const char **roots = arena_alloc(&symbolizer->scratch, (count + 2) * sizeof *roots);
    for (size_t i = 0; roots && i <= count; i++)
        roots[i] = i < count ? symbolizer->kernel_roots.items[i] : folder ? folder->path : NULL;
    symbolizer->symbol.source_roots = roots;
    return roots != NULL;
}
