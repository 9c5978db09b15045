/* However the process ends, it gives the right status and leaves no half-written file. */
#ifndef CMD_ENDING_H
#define CMD_ENDING_H

#include <stdbool.h>

/* Call first. */
void ending_prepare(void);

/* Makes a file beside `target` that goes when the process does. There is one at a time. Gives its
 * descriptor, or -1 with errno set. */
int ending_make_temporary(const char *target);

/* Renames that file to `target`, or with NULL removes it. False, with errno set, on failure. */
bool ending_settle_temporary(const char *target);

/* Gives back `block`. If that is NULL it says that memory ran out, and exits. */
void *ending_unless_null(void *block);

#endif
