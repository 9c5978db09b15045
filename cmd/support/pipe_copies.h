/* Copies of the captures that come through pipes, for a run that reads them more than once. */
#ifndef CMD_SUPPORT_PIPE_COPIES_H
#define CMD_SUPPORT_PIPE_COPIES_H

#include "support/command.h"

/* `copies` gets a file descriptor or -1 for each operand. Reports a failure. Free it either way. */
enum exit_status pipe_copies_make(const char **operands, int **copies);

void pipe_copies_free(const char **operands, int *copies);

#endif
