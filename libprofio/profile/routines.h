/* What the views call one function: an ELF function, all copies of an inlined one in an image, or
 * all of an image that has no name. */
#ifndef PROFILE_ROUTINES_H
#define PROFILE_ROUTINES_H

#include "profile/locations.h"

/* Their table numbers them. */
struct routine {
    struct profile_image *image;     /* or NULL */
    const struct function *function; /* NULL if it is inlined or unresolved */
    const char *name, *symbol;       /* shown and raw; NULL if it is unresolved */
    const char *label;               /* `name`, or words that stand in for it */
    struct source_line definition;
    bool is_inlined;
};

/* A location is one frame, and one more for each inlined call if those are expanded. */
struct frame {
    const struct routine *routine;
    struct source_line line;   /* in the routine itself, and not in what was inlined there */
    const struct frame *outer; /* or NULL */
};

/* Gives each location its routine and frames. False when memory runs out. */
bool routines_assign(struct table *routines, struct locations *locations, bool expands_inlines);

/* That of addresses in no image, and of samples with no address. */
static inline const struct routine *routine_of_nothing(const struct table *routines)
{
    return table_at(routines, 0);
}

static inline const char *routine_image(const struct routine *routine)
{
    return routine->image ? routine->image->name : NULL;
}

/* By label, and then by what else tells them apart. */
int routine_compare(const struct routine *a, const struct routine *b);

#endif
