#include "symbols/names/positions.h"

#include "symbols/dwarf/index.h"
#include "symbols/files/debug_file.h"
#include "symbols/names/load.h"

#ifdef WITHOUT_libdw

bool dwarf_index_open(struct image *image, struct image *file, struct dwarf_index **index)
{
    *index = NULL;
    warnings_add(&image->context->warnings, "missing-library", NOTICE, NULL,
                 "%s has source lines, but this profio was built without libdw", file->path);
    return true;
}

bool dwarf_index_find(struct dwarf_index *index, uint64_t address, struct position *position)
{
    (void)index, (void)address, (void)position;
    return true;
}

bool dwarf_index_expect(struct dwarf_index *index, uint64_t address)
{
    (void)index, (void)address;
    return true;
}

void dwarf_index_close(struct dwarf_index *index)
{
    (void)index;
}

#endif

static bool seek_dwarf(struct image *image)
{
    if (image->dwarf_sought)
        return true;
    image->dwarf_sought = true;
    if (!image_load_symbols(image))
        return false;
    struct image *file = debug_file_with_dwarf(image);
    return !file || dwarf_index_open(image, file, &image->dwarf);
}

bool image_expect_position(struct image *image, uint64_t address)
{
    return seek_dwarf(image) && (!image->dwarf || dwarf_index_expect(image->dwarf, address));
}

bool image_position(struct image *image, uint64_t address, struct position *position)
{
    *position = (struct position){0};
    return seek_dwarf(image) &&
           (!image->dwarf || dwarf_index_find(image->dwarf, address, position));
}

/* Assembly code has only the line of its first instruction. */
bool image_definition(struct image *image, const struct function *function,
                      const struct position *position, struct source_line *line)
{
    const struct scope *scope = scope_outermost(position->scope);
    struct position first = {.line = scope ? scope->declared : (struct source_line){0}};
    bool ok = source_line_is_known(first.line) || image_position(image, function->address, &first);
    *line = first.line;
    return ok;
}

const struct function *position_function(const struct position *position)
{
    const struct scope *scope = scope_outermost(position->scope);
    return scope && scope->function.name ? &scope->function : NULL;
}

bool image_has_lines(struct image *image)
{
#ifdef WITHOUT_libdw
    (void)image;
    return false;
#else
    return image->dwarf_sought ? image->dwarf != NULL : debug_file_with_dwarf(image) != NULL;
#endif
}

void image_close_dwarf(struct image *image)
{
    dwarf_index_close(image->dwarf);
    image->dwarf = NULL;
}
