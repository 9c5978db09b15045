#include "profile/routines.h"

#include <string.h>

#include "base/text.h"
#include "symbols/names/identical_code.h"

/* Names and files are interned or belong to one image, so their pointers identify them. */
struct routine_key {
    uint64_t image, symbol, address, file, line;
};

const char *routine_label_image(struct arena *arena, const struct profile_image *image)
{
    return image ? arena_format(arena, "[unresolved in %s]", text_base_name(image->name))
                 : "[unresolved]";
}

static struct routine *function_routine(struct table *routines, const struct location *location)
{
    const struct function *function = location->function;
    struct routine_key key = {.image = (uintptr_t)location->image,
                              .symbol = function ? (uintptr_t)function->name : 0,
                              .address = function ? function->address : 0};
    bool added;
    struct routine *routine = table_get(routines, &key, sizeof key, sizeof *routine, &added);
    if (routine && added) {
        *routine = (struct routine){.image = location->image,
                                    .function = function,
                                    .name = location->name,
                                    .symbol = function ? function->name : NULL};
        struct text_list *others = &routine->other_names;
        if (!function)
            routine->label = routine_label_image(&routines->arena, location->image);
        else if (image_list_other_names(location->image->found.image, function, &routines->arena,
                                        others))
            routine->label = label_with_other_names(&routines->arena, location->name, others->items,
                                                    others->count);
    }
    if (routine && !routine->definition.file)
        routine->definition = location->definition;
    return routine && routine->label ? routine : NULL;
}

/* Each unit has its own entry for a function in a header, so its name and place identify it. */
static struct routine *inlined_routine(struct table *routines, struct profile_image *image,
                                       const struct scope *scope)
{
    const char *symbol = table_intern(&image->found.image->context->strings, scope->symbol);
    const struct source_file *file = scope->declared.file;
    struct routine_key key = {(uintptr_t)image, (uintptr_t)symbol, UINT64_MAX,
                              file ? (uintptr_t)file->identity : 0, scope->declared.number};
    bool added;
    struct routine *routine =
        symbol ? table_get(routines, &key, sizeof key, sizeof *routine, &added) : NULL;
    if (routine && added)
        *routine = (struct routine){.image = image,
                                    .name = scope->name,
                                    .symbol = symbol,
                                    .label = scope->name,
                                    .definition = scope->declared,
                                    .is_inlined = true};
    return routine;
}

/* Returns where the next frame is to be linked in, or NULL when memory runs out. */
static const struct frame **add_frame(struct table *routines, const struct frame **link,
                                      const struct routine *routine, struct source_line line)
{
    struct frame *frame = routine ? arena_alloc(&routines->arena, sizeof *frame) : NULL;
    if (!frame)
        return NULL;
    *frame = (struct frame){routine, line, NULL};
    *link = frame;
    return &frame->outer;
}

static bool assign(struct table *routines, struct location *location, bool expands_inlines)
{
    const struct frame **link = &location->frames;
    struct source_line line = location->position.line;
    for (const struct scope *scope = location->position.scope; link && scope_is_inlined(scope);
         scope = scope->outer) {
        if (expands_inlines && scope->symbol)
            link =
                add_frame(routines, link, inlined_routine(routines, location->image, scope), line);
        line = scope->called;
    }
    location->routine = function_routine(routines, location);
    return link && add_frame(routines, link, location->routine, line);
}

bool routines_assign(struct table *routines, struct locations *locations, bool expands_inlines)
{
    bool ok = function_routine(routines, &(struct location){0}) != NULL;
    for (size_t i = 0; ok && i < table_count(&locations->distinct); i++)
        ok = assign(routines, table_at(&locations->distinct, i), expands_inlines);
    return ok;
}

int routine_compare(const struct routine *a, const struct routine *b)
{
    int order = strcmp(a->label, b->label);
    order = order ? order : text_compare(routine_image(a), routine_image(b));
    order = order ? order : COMPARE(a->is_inlined, b->is_inlined);
    if (!order && a->function && b->function)
        order = COMPARE(a->function->address, b->function->address);
    order = order ? order
                  : text_compare(source_line_path(a->definition), source_line_path(b->definition));
    return order ? order : COMPARE(a->definition.number, b->definition.number);
}
