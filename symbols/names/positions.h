/* From an address to its source line, and to the functions that were inlined there. */
#ifndef SYMBOLS_NAMES_POSITIONS_H
#define SYMBOLS_NAMES_POSITIONS_H

#include "symbols/image/image.h"

struct source_line {
    const struct source_file *file; /* NULL if unknown */
    uint32_t number;                /* 0 if unknown, or if the compiler made up the code */
};

/* A function, or one copy of it that was inlined. */
struct scope {
    const struct scope *outer; /* into which it was inlined, or NULL */
    const char *name, *symbol; /* shown and raw; NULL if unknown */
    struct source_line declared, called;
    struct function function; /* the code that it has, if it was not inlined */
};

struct position {
    struct source_line line;
    const struct scope *scope; /* the innermost, or NULL */
};

/* What the result points to lasts as long as the image. Damage becomes a warning of the context.
 * False when memory runs out. */
bool image_position(struct image *image, uint64_t address, struct position *position);

/* Says which position will be asked for, after those that were expected before it. The first such
 * question answers them all, unit by unit and in several threads. False when memory runs out. */
bool image_expect_position(struct image *image, uint64_t address);

/* Where a function is defined, given the position of an address in it. */
bool image_definition(struct image *image, const struct function *function,
                      const struct position *position, struct source_line *line);

/* The function that DWARF has at a position, for code whose symbol was discarded; or NULL. */
const struct function *position_function(const struct position *position);

/* Whether it or its debug file has DWARF that this build can read. */
bool image_has_lines(struct image *image);

void image_close_dwarf(struct image *image);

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
