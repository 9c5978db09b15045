/* Everything that goes to standard error. */
#ifndef CMD_SUPPORT_MESSAGES_H
#define CMD_SUPPORT_MESSAGES_H

#include "support/arguments.h"

/* Prints "profio: " and the message, with control characters made harmless. */
void say(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Prints the error if `status` is one, and gives the exit status for it. */
enum exit_status say_outcome(enum profio_status status, const struct profio_error *error);

/* Prints "out of memory" and returns EXIT_FAILED. */
enum exit_status say_out_of_memory(void);

#endif
