/* Tells whether the first column of a listing holds something other than addresses in hex. */
#ifndef SYMBOLS_LISTING_FIRST_COLUMN_H
#define SYMBOLS_LISTING_FIRST_COLUMN_H

#include "symbols/listing/line.h"

/* Statistics of the values other than 0. A zeroed column has seen none. */
struct listing_column {
    bool has_undefined; /* the listing has undefined symbols; the caller sets this */
    bool has_hex_letters, rises, falls;
    bool has_sizes_too, has_placed_marker, has_marker_at_zero, has_code_at_zero;
    bool was_code;
    uint64_t previous, previous_code, lowest_code, highest_code, highest_data;
    size_t values, kind_changes; /* how often code follows data, or the reverse */
    size_t steps, short_steps;   /* from one function to the next */
};

void listing_column_add(struct listing_column *column, const struct listing_line *line,
                        const char *name, bool is_code);

/* Whether it holds sizes, as `nm --size-sort` prints them without -S. */
bool listing_column_holds_sizes(const struct listing_column *column);

/* Whether it is in decimal or octal, as `nm -t` prints it. */
bool listing_column_is_decimal(const struct listing_column *column);

#endif
