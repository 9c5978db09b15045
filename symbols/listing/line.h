/* The lines of nm's output, System.map and kallsyms. */
#ifndef SYMBOLS_LISTING_LINE_H
#define SYMBOLS_LISTING_LINE_H

#include "base/lines.h"

struct listing_line {
    uint64_t address, size;
    char type;
    struct text_piece name, module;
    bool is_padded; /* the address has 8 or 16 digits */
    bool has_prefix;
};

/* ADDRESS [SIZE] TYPE NAME [<tab>[MODULE] or <tab>FILE:LINE], perhaps behind a console's prefix. A
 * demangled name may hold spaces. `text` is trimmed. */
bool listing_line_parse(struct text_piece text, struct listing_line *line);

/* A fast path for nearly all lines of a 64-bit kallsyms: an address, T or t, and a name. It takes
 * such a line off the text, and otherwise returns false. */
bool listing_line_take_usual(struct text_piece *text, struct listing_line *line);

/* Whether a line that did not parse lists an undefined symbol. */
bool listing_line_is_undefined(struct text_piece text);

/* Whether a line that did not parse is normal in a listing, and so not a sign of damage. */
bool listing_line_is_harmless(struct text_piece text);

#endif
