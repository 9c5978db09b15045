/* A column of sizes is sorted and starts with small numbers. So do the addresses of an object file
 * or of firmware near 0, but there code and data are not mixed, and functions lie further apart. */
#include "symbols/listing/first_column.h"

#include "base/text.h"
#include "symbols/image/image.h"

enum {
    FEWEST_DECIMAL = 64,     /* among so many hex addresses, at least one has a letter */
    HEADERS_SIZE = 0x40,     /* of the smallest ELF file */
    BYTES_FOR_A_SYMBOL = 16, /* in the table ahead of a library's code */
    SHORT_STEP = 4,
    FEWEST_STEPS = 8,
    FEWEST_KIND_CHANGES = 4
};

/* Linker markers have no size. In a list of sizes GNU nm omits them, and llvm-nm shows 0. */
static void note_marker(struct listing_column *column, const char *name, uint64_t value)
{
    static const char *const ends[] = {"_etext", "_edata", "_end", "__bss_start", "_DYNAMIC"};
    static const char *const starts[] = {"_text", "_stext"};
    /* Many of a kernel's names start with "__", and only one of these does. */
    if (name[0] != '_' || (name[1] == '_' && name[2] != 'b'))
        return;
    bool is_end = text_is_among(name, ends, COUNT_OF(ends));
    column->has_marker_at_zero |= value == 0 && is_end;
    column->has_placed_marker |=
        value != 0 && (is_end || text_is_among(name, starts, COUNT_OF(starts)));
}

static void note_code(struct listing_column *column, uint64_t value)
{
    uint64_t step = MAX_OF(value, column->previous_code) - MIN_OF(value, column->previous_code);
    if (column->previous_code && step > 0) {
        column->steps++;
        column->short_steps += step <= SHORT_STEP;
    }
    column->previous_code = value;
    column->lowest_code = column->lowest_code ? MIN_OF(column->lowest_code, value) : value;
    column->highest_code = MAX_OF(column->highest_code, value);
}

void listing_column_add(struct listing_column *column, const struct listing_line *line,
                        const char *name, bool is_code)
{
    uint64_t value = line->address;
    column->has_sizes_too |= line->size > 0;
    column->has_code_at_zero |= value == 0 && is_code;
    note_marker(column, name, value);
    if (value == 0)
        return;
    for (uint64_t rest = value; rest != 0 && !column->has_hex_letters; rest >>= 4)
        column->has_hex_letters = (rest & 0xf) > 9;
    if (column->values++ > 0) {
        column->rises |= value > column->previous;
        column->falls |= value < column->previous;
        column->kind_changes += is_code != column->was_code;
    }
    column->previous = value;
    column->was_code = is_code;
    if (is_code)
        note_code(column, value);
    else
        column->highest_data = MAX_OF(column->highest_data, value);
}

/* A linked file has its headers ahead of its code, and a library also its symbols. */
static bool is_too_low_for_a_linked_file(const struct listing_column *column)
{
    uint64_t room = BYTES_FOR_A_SYMBOL * (uint64_t)column->values + (uint64_t)HEADERS_SIZE * 4;
    return column->lowest_code < HEADERS_SIZE ||
           (!column->has_undefined && column->lowest_code < room &&
            column->highest_data < column->highest_code);
}

bool listing_column_holds_sizes(const struct listing_column *column)
{
    if (column->has_sizes_too || column->has_placed_marker || (column->rises && column->falls) ||
        column->lowest_code == 0 || column->lowest_code >= USUAL_PAGE)
        return false;
    bool is_crowded = column->steps >= FEWEST_STEPS && column->short_steps * 4 > column->steps;
    return column->has_marker_at_zero || is_crowded ||
           (!column->has_code_at_zero &&
            (column->kind_changes >= FEWEST_KIND_CHANGES || is_too_low_for_a_linked_file(column)));
}

bool listing_column_is_decimal(const struct listing_column *column)
{
    return !column->has_hex_letters && column->values >= FEWEST_DECIMAL;
}
