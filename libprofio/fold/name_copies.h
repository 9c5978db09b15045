/* Copies names out of the images, whose files may be overwritten while a profile is in use. */
#ifndef FOLD_NAME_COPIES_H
#define FOLD_NAME_COPIES_H

#include "base/details.h"
#include "base/table.h"

/* Replaces a name, which may be NULL, with its copy in `arena`. `copies` remembers those by
 * address, so that equal pointers stay equal. False when memory runs out. */
static inline bool name_copy(struct table *copies, struct arena *arena, const char **name)
{
    if (!*name)
        return true;
    const char **copy = table_get(copies, name, sizeof *name, sizeof *copy, NULL);
    if (copy && !*copy)
        *copy = arena_copy_text(arena, *name, strlen(*name));
    return copy && (*name = *copy);
}

#endif
