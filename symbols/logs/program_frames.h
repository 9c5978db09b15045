/* The frames that programs print, which name a file and a place in it. */
#ifndef SYMBOLS_LOGS_PROGRAM_FRAMES_H
#define SYMBOLS_LOGS_PROGRAM_FRAMES_H

#include "symbols/logs/pasted.h"

/* Reads a sanitizer's "#0 0x55d1 (/bin/app+0x11)", or "./app(+0x11) [0x55d1]" as glibc's
 * backtrace_symbols has it. False if the line holds neither. */
bool program_frame_of(struct text_piece line, struct pasted_frame *frame);

/* TSan gives a variable's place in the form of a frame. */
bool program_line_is_of_data(struct text_piece line);

#endif
