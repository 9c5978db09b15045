#include "symbols/names/positions.h"

#include "symbols/dwarf/index.h"
#include "symbols/files/debug_file.h"
#include "symbols/go/table.h"
#include "symbols/names/load.h"

/* Without libdw, symbols/dwarf/ is not built, and the compiler drops the calls into it. */
#ifdef WITHOUT_libdw
#define HAS_LIBDW false
#else
#define HAS_LIBDW true
#endif

struct image_lines {
    struct dwarf_index *dwarf; /* NULL if there is none that can be read */
    bool has_warned;
};

static bool open_lines(struct image *image)
{
    if (image->lines)
        return true;
    image->lines = arena_alloc(&image->arena, sizeof *image->lines);
    if (!image->lines || !image_load_symbols(image))
        return false;
    struct image *file = debug_file_with_dwarf(image);
    if (HAS_LIBDW && file)
        return dwarf_index_open(image, file, &image->lines->dwarf);
    return !file ||
           warnings_add(&image->context->warnings, "missing-library", NOTICE, NULL,
                        "%s has source lines, but this profio was built without libdw", file->path);
}

bool image_expect_position(struct image *image, uint64_t address)
{
    return open_lines(image) &&
           (!HAS_LIBDW || !image->lines->dwarf || dwarf_index_expect(image->lines->dwarf, address));
}

bool image_position(struct image *image, uint64_t address, struct position *position)
{
    *position = (struct position){0};
    if (!open_lines(image))
        return false;
    return image->go ? go_position(image->go, address, position)
                     : !HAS_LIBDW || !image->lines->dwarf ||
                           dwarf_index_find(image->lines->dwarf, address, position);
}

bool image_build_folder(struct image *image, uint64_t address, const struct source_file **folder)
{
    const char *path = NULL;
    if (HAS_LIBDW && image->lines && image->lines->dwarf &&
        !dwarf_index_build_folder(image->lines->dwarf, address, &path))
        return false;
    *folder = path ? context_source_file(image->context, NULL, &path, 1, NULL) : NULL;
    return !path || *folder;
}

/* Assembly code declares no line, so it gets that of its first instruction. */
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
    return image->go || (HAS_LIBDW && (image->lines ? image->lines->dwarf != NULL
                                                    : debug_file_with_dwarf(image) != NULL));
}

bool image_lacks_lines(struct image *image)
{
    return !image->go && !debug_file_with_dwarf(image);
}

bool image_warn_of_lines(struct image *image, struct warnings *warnings)
{
    if (!open_lines(image))
        return false;
    if (image->lines->has_warned || !image_lacks_lines(image))
        return true;
    image->lines->has_warned = true;
    const char *remedy = image_debug_remedy(image);
    return remedy &&
           warnings_add(warnings, "no-lines", NOTICE, NULL, NO_LINES_WARNING, image->path, remedy);
}

void image_close_lines(struct image *image)
{
    if (image->go)
        table_free(&image->go->scopes);
    if (HAS_LIBDW && image->lines)
        dwarf_index_close(image->lines->dwarf);
}
