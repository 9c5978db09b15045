/* The "Code:" line of an oops, which shows the instructions around the program counter. */
#ifndef SYMBOLS_LOGS_CODE_LINE_H
#define SYMBOLS_LOGS_CODE_LINE_H

#include "base/lines.h"

enum {
    MOST_CODE_BYTES = 256
};

struct code_line {
    uint8_t bytes[MOST_CODE_BYTES]; /* each unit in little-endian order */
    size_t size, fault;             /* the second is the place of the marked instruction */
    unsigned unit;                  /* of the numbers in the line: 1, 2 or 4 bytes */
};

/* False unless the line is one, with a marked instruction. */
bool code_line_of(struct text_piece line, struct code_line *code);

#endif
