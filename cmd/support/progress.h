/* Shows a progress line on standard error once the work has taken a second, if that is a terminal.
 */
#ifndef CMD_SUPPORT_PROGRESS_H
#define CMD_SUPPORT_PROGRESS_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

/* Starts a stage. `subject` is a capture's name or NULL, and must stay valid. The clock keeps
 * running from any earlier stage. */
void progress_enter(const char *stage, const char *subject);

/* The progress callback for a reader, whose data is its subject. Reports on another subject than
 * the current one are ignored. */
void progress_report(void *subject, const char *stage, uint64_t done, uint64_t total);

/* Whether a stage is under way. */
bool progress_is_on(void);

/* Removes the line and stops the clock. */
void progress_end(void);

/* Prints a message in place of the line, which then comes back. */
void progress_interrupt(const char *message);

/* Returns a stream to `fd` that removes the progress line before it writes, for a result that may
 * reach the same terminal. Returns NULL if none is needed or none can be made. Closing it leaves
 * `fd` open. */
FILE *progress_guard(int fd);

#endif
