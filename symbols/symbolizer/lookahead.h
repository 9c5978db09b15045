/* Reads the lines of a log that follow the one that is being answered. */
#ifndef SYMBOLS_SYMBOLIZER_LOOKAHEAD_H
#define SYMBOLS_SYMBOLIZER_LOOKAHEAD_H

#include "symbols/logs/code_line.h"
#include "symbols/symbolizer/symbolizer.h"

struct lookahead {
    struct profio_symbolizer *symbolizer;
    struct text_piece rest;
    struct pasted_line line;
    size_t lines_left;
    bool stays_in_report; /* and not only in the boot */
};

/* It starts with the present line, whole. Outside a log that is the only one. */
struct lookahead lookahead_start(struct profio_symbolizer *symbolizer, bool stays_in_report);

bool lookahead_next_frame(struct lookahead *ahead, struct pasted_frame *frame);

/* Finds the "Code:" line that belongs to the program counter which has just been read. */
bool lookahead_find_code(struct lookahead ahead, uint64_t counter, struct code_line *code);

/* Linux ends each oops and warning with such a line. */
bool ends_report(struct text_piece line);

bool starts_boot(struct text_piece line);

/* Finds two adjacent words in any case, and returns the rest of the line. Its text is NULL if they
 * are absent. */
struct text_piece after_words(struct text_piece line, const char *first, const char *second);

#endif
