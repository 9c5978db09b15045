/* Finds addresses and symbols in a line that was pasted, or that a kernel logged. */
#ifndef SYMBOLS_LOGS_PASTED_H
#define SYMBOLS_LOGS_PASTED_H

#include "base/lines.h"

/* One place in code. A word that is no address is taken for a name with no offset. */
struct pasted_frame {
    struct text_piece text;
    struct text_piece name, module, build_id; /* each may be empty */
    uint64_t address, offset, size;
    bool has_address, has_offset, has_size;
    bool is_interrupted; /* the log calls it the program counter */
    bool is_register;    /* a bare number, which may be no address of code at all */
};

struct pasted_line {
    struct text_piece rest;
    bool is_prose; /* it has other words too, among which a number need not be an address */
    bool is_interrupted, wants_number;
};

/* A line of a log is prose. So is another that has both frames and other words. */
struct pasted_line pasted_line_of(struct text_piece text, bool is_log);

bool pasted_next(struct pasted_line *line, struct pasted_frame *frame);

#endif
