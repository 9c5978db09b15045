/* Follows the branches of a function to learn how far it reaches. A compiler keeps a function's
 * code in one piece, so whatever lies between two of its instructions is part of it too. */
#ifndef SYMBOLS_UNWIND_REACH_H
#define SYMBOLS_UNWIND_REACH_H

#include "symbols/unwind/code.h"

enum {
    USUAL_ALIGNMENT = 16 /* of functions */
};

enum byte_use {
    BYTE_UNSEEN,
    BYTE_OF_CODE,
    BYTE_OF_DATA
};

/* What is known so far. The addresses have the mode bit. */
struct reach {
    struct extent extent;
    uint64_t sure_end;     /* what lies behind it may be another function */
    uint64_t searched_end; /* of the search for cases that no branch leads to */
    /* The lowest instructions that take stack, and that jump to unknown cases; or UINT64_MAX. */
    uint64_t first_frame, first_switch;
    uint64_t open_return;  /* behind a call that is its last instruction so far, or 0 */
    bool has_strayed;      /* over the start of another function */
    bool branches_further; /* on a condition, past the limit */
    bool runs_on;          /* into what cannot be part of it, so something was misread */
};

typedef VECTOR(uint64_t) address_list;

/* Reads one stretch of code after another. It starts with only `code` set. */
struct reader {
    struct code *code;
    uint64_t start, end;  /* of the stretch, without the mode bit */
    uint8_t *uses;        /* an enum byte_use for each of its bytes */
    address_list callees; /* of all direct calls so far, and the prologues in holes */
    address_list branches, returns, jumps; /* that are still to be followed, in that order */
};

/* False when memory runs out. */
bool reader_enter(struct reader *reader, uint64_t start, uint64_t end);

void reader_free(struct reader *reader);

static inline enum byte_use reader_use_at(const struct reader *reader, uint64_t address)
{
    return (enum byte_use)reader->uses[code_plain_address(reader->code, address) - reader->start];
}

/* The first address from there on that holds neither data nor padding; at most `limit`. */
uint64_t reader_skip_filler(struct reader *reader, uint64_t address, uint64_t limit);

struct reach reach_from(uint64_t start);

/* Adds all that the code at `address` leads to below `limit`, which must be in the stretch. */
void reach_extend(struct reach *reach, struct reader *reader, uint64_t address, uint64_t limit);

#endif
