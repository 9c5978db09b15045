#ifndef CMD_BROWSE_COMMAND_LINE_H
#define CMD_BROWSE_COMMAND_LINE_H

#include "browse/view.h"

/* Writes the plain command for a view, quoted for a shell and in lines that fit the terminal. */
void command_line_write(FILE *stream, const struct view *view);

#endif
