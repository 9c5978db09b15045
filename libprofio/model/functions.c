#include "model/functions.h"

#include "base/text.h"

const char *label_with_other_names(struct arena *arena, const char *name, const char *const *others,
                                   size_t count)
{
    return count == 0   ? name
           : count == 1 ? arena_format(arena, "%s (or %s)", name, others[0])
           : count == 2
               ? arena_format(arena, "%s (or %s or %s)", name, others[0], others[1])
               : arena_format(arena, "%s (or %s and %zu more)", name, others[0], count - 1);
}

int function_compare(const struct profio_function *a, const struct profio_function *b)
{
    int order = strcmp(a->label, b->label);
    order = order ? order : text_compare(a->image, b->image);
    order = order ? order : COMPARE(a->inlined, b->inlined);
    if (!order && a->has_address && b->has_address)
        order = COMPARE(a->address, b->address);
    order = order ? order : text_compare(a->file, b->file);
    return order ? order : COMPARE(a->line, b->line);
}
