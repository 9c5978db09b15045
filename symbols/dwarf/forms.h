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

static inline uint64_t cursor_leb128(struct cursor *cursor, bool is_signed)
{
    uint64_t value = 0, byte = 0x80;
    for (unsigned shift = 0; byte & 0x80; shift = MIN_OF(shift + 7, 63u)) {
        byte = cursor_u8(cursor);
        value |= (byte & 0x7f) << shift;
        if (is_signed && (byte & 0xc0) == 0x40)
            value |= ~(uint64_t)0x7f << shift;
    }
    return value;
}

/* The size of a value in bytes, or SIZE_VARIES if that is not fixed or the form is unknown. */
int form_size(uint64_t form, const struct encoding *encoding);

/* Steps over a value, and gives it if it is a number. An unknown form fails the cursor. */
uint64_t form_take(struct cursor *cursor, uint64_t form, const struct encoding *encoding);

/* Reads the length that starts a table, and limits the cursor to it. Returns the size of offsets in
 * the table. A length past the end fails the cursor. */
unsigned cursor_enter_table(struct cursor *cursor);

#endif
