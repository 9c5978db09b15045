/* A place in the source: a line, and the functions that were inlined there. */
#ifndef SYMBOLS_IMAGE_POSITION_H
#define SYMBOLS_IMAGE_POSITION_H

#include "symbols/image/image.h"

/* A function, or one copy of it that was inlined. */
struct scope {
    const struct scope *outer; /* the scope into which it was inlined, or NULL */
    const char *name, *symbol; /* demangled and raw; NULL if unknown */
    struct source_line declared, called;
    struct function function; /* its extent, if it was not inlined */
};

struct position {
    struct source_line line;
    const struct scope *scope; /* the innermost, or NULL */
};

static inline bool scope_is_inlined(const struct scope *scope)
{
    return scope && scope->outer;
}

static inline const struct scope *scope_outermost(const struct scope *scope)
{
    while (scope_is_inlined(scope))
        scope = scope->outer;
    return scope;
}

#endif
