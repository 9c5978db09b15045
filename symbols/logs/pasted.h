/* Finds addresses and symbols in a line that was pasted, or that a kernel logged. */
#ifndef SYMBOLS_LOGS_PASTED_H
#define SYMBOLS_LOGS_PASTED_H

#include "base/lines.h"

/* One place in code. A word that is not an address is read as a name with no offset. */
struct pasted_frame {
    struct text_piece text;
    struct text_piece name, module, build_id; /* each may be empty */
    uint64_t address, offset, size;
    bool has_address, has_offset, has_size;
    bool is_interrupted; /* the log calls it the program counter */
    bool is_register;    /* a register's value or the like, which may not point to code at all */

    /* Of "[module@base+size]". The base is empty if there is none, and may be hashed. */
    struct text_piece module_base;
    uint64_t module_size;

    /* Of a program's frame. With an offset, its address is not known. */
    bool is_of_program;
    struct text_piece file; /* empty in a static program, and for code that has no file */
    uint64_t file_address;
    bool is_inside_call; /* so it is not a return address */
};

struct pasted_line {
    struct text_piece rest;
    bool is_prose; /* it has ordinary words too, so not every number is an address */
    bool is_interrupted, wants_number;
    bool is_past_prefix; /* a word has been read that a console or a system log did not add */
    bool has_started;
};

/* Starts on a line. A log's lines are prose, and so is any other with both frames and words. */
struct pasted_line pasted_line_of(struct text_piece text, bool is_log);

bool pasted_next(struct pasted_line *line, struct pasted_frame *frame);

#endif
