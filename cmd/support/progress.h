/* One line on a terminal that says what is going on, once that has taken a second. There is none
 * where standard error is no terminal. */
#ifndef CMD_SUPPORT_PROGRESS_H
#define CMD_SUPPORT_PROGRESS_H

#include <stdint.h>
#include <stdio.h>

/* `subject` is a capture's name or NULL, and must last. The clock goes on from any earlier stage.
 */
void progress_enter(const char *stage, const char *subject);

/* For a reader, whose data is a subject. Others than the present one are ignored. */
void progress_report(void *subject, const char *stage, uint64_t done, uint64_t total);

/* Removes the line and stops the clock. */
void progress_end(void);

/* Prints a message in place of the line, which then comes back. */
void progress_interrupt(const char *message);

/* A stream to `fd` that ends the progress before it writes, for a result that may reach the same
 * terminal. NULL if none is needed or to be had. Closing it leaves `fd` open. */
FILE *progress_guard(int fd);

#endif
