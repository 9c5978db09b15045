/* A place in the source: a line, and the functions that were inlined there. */
#ifndef SYMBOLS_IMAGE_POSITION_H
#define SYMBOLS_IMAGE_POSITION_H

#include "symbols/image/image.h"

struct source_line {
    const struct source_file *file; /* NULL if unknown */
    uint32_t number;                /* 0 if unknown, or if the compiler made up the code */
};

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

static inline bool source_line_is_known(struct source_line line)
{
    return line.file && line.number;
}

static inline const char *source_line_path(struct source_line line)
{
    return line.file ? line.file->path : NULL;
}

static inline int64_t source_line_number(struct source_line line)
{
    return line.number ? (int64_t)line.number : PROFIO_UNKNOWN;
}

#endif
