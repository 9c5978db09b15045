/* How DWARF encodes values, as far as is needed to step over them. */
#ifndef SYMBOLS_DWARF_FORMS_H
#define SYMBOLS_DWARF_FORMS_H

#include "base/cursor.h"
#include "base/macros.h"

enum {
    SIZE_VARIES = -1
};

/* What the sizes in a unit or a line table depend on. */
struct encoding {
    unsigned version, address_size, offset_size;
};

/* The size of a value in bytes, or SIZE_VARIES if that is not fixed or the form is unknown. */
int form_size(uint64_t form, const struct encoding *encoding);

/* Steps over a value, and gives it if it is a number. An unknown form fails the cursor. */
uint64_t form_take(struct cursor *cursor, uint64_t form, const struct encoding *encoding);

#endif
