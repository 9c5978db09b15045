#ifndef SYMBOLS_IMAGE_DEMANGLE_H
#define SYMBOLS_IMAGE_DEMANGLE_H

#include "symbols/image/context.h"

/* The name to show for a symbol. It is the symbol itself, whole, unless that is a C++, Rust or D
 * name which is understood. NULL when memory runs out. */
const char *demangle(struct symbol_context *context, const char *symbol);

static inline bool is_mangled(const char *symbol)
{
    return symbol[0] == '_' &&
           (symbol[1] == 'Z' || symbol[1] == 'R' ||
            (symbol[1] == 'D' && ((symbol[2] >= '0' && symbol[2] <= '9') || symbol[2] == 'm')));
}

#endif
