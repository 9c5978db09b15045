/* Learns a function's frame at each of its instructions, by following its code from its start. */
#ifndef SYMBOLS_UNWIND_PROLOGUE_H
#define SYMBOLS_UNWIND_PROLOGUE_H

#include "symbols/unwind/code.h"

/* What the frame pointer's register holds. */
enum pointer_use {
    POINTER_UNKNOWN,
    POINTER_OWN_FRAME, /* so a walk finds the function's return address next */
    POINTER_UNTOUCHED, /* what the caller left there, so a walk skips the caller */
    POINTER_OTHER_DATA
};

struct frame_row {
    const struct frame_rule *rule; /* or NULL */
    enum pointer_use use;
    int32_t stack_offset; /* from the function's entry; or STACK_UNKNOWN */
    bool is_unsure;       /* it holds only if a conditional return is not under way */
};

#define STACK_UNKNOWN INT32_MIN

struct frame_map {
    struct extent extent;
    uint8_t *row_numbers; /* plus 1, for each byte of code; 0 where no path leads */
    struct frame_row *rows;
    size_t row_count;
    bool has_lost_caller; /* it never returns, and so has not kept its return address */
    unsigned switch_row;  /* the same at a jump that may lead to the rest, or 0 */
};

/* The map lives as long as `code`. It is empty if the function is too large. */
void frame_map_make(struct frame_map *map, struct code *code, struct extent extent);

/* NULL if no path leads there. */
const struct frame_row *frame_map_row(const struct frame_map *map, uint64_t address);

/* For a function whose start is not known: looks backwards for a prologue that saves the return
 * address and leads to `address`. NULL if there is none. */
const struct frame_rule *prologue_search(struct code *code, uint64_t address);

#endif
