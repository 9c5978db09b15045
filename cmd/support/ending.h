/* However the process ends, it gives the right status and leaves no half-written file. */
#ifndef CMD_SUPPORT_ENDING_H
#define CMD_SUPPORT_ENDING_H

#include <stdbool.h>

/* Call first. */
void ending_prepare(void);

/* Makes a file beside `target` that goes when the process does. There is one at a time. Gives its
 * descriptor, or -1 with errno set. */
int ending_make_temporary(const char *target);

/* Keeps that file as `target`. False, with errno set, on failure. */
bool ending_rename_temporary(const char *target);

/* Does nothing if there is none. */
void ending_remove_temporary(void);

/* Says so, and exits. A signal handler may call it. */
_Noreturn void ending_out_of_memory(void);

#endif
