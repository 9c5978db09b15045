/* Ensures that the process gives the right exit status and leaves no half-written file or changed
 * terminal, however it ends. */
#ifndef CMD_SUPPORT_CLEANUP_H
#define CMD_SUPPORT_CLEANUP_H

#include <stdbool.h>
#include <termios.h>

/* Installs the signal handlers. Call it before anything else. */
void cleanup_prepare(void);

/* Creates a temporary file beside `target`, which is removed when the process ends. Only one may
 * exist at a time. Returns its descriptor, or -1 with errno set. */
int cleanup_make_temporary(const char *target);

/* Renames the temporary file to `target`. Returns false, with errno set, on failure. */
bool cleanup_rename_temporary(const char *target);

/* Removes the temporary file, if there is one. */
void cleanup_remove_temporary(void);

/* How to put back the terminal on standard output. */
struct terminal_state {
    struct termios modes;
    char reset[256]; /* is written to it */
};

/* `state` must stay valid until it is replaced, as by NULL. */
void cleanup_guard_terminal(const struct terminal_state *state);

/* Prints "out of memory" and exits. A signal handler may call it. */
_Noreturn void exit_out_of_memory(void);

#endif
