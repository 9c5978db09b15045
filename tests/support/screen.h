/* A terminal in tmux. Each function waits until the screen shows `expected`, and returns the screen
 * with every run of spaces as one. It ends the test if that never comes. */
#ifndef TESTS_SCREEN_H
#define TESTS_SCREEN_H

#include "tests/support/support.h"

/* Runs a shell command in a new terminal, and then prints "status" and its exit status. Skips the
 * test without tmux or ncursesw. The locale is C.UTF-8. */
const char *screen_start(int width, int height, const char *command, const char *expected);

/* `keys` are words as `tmux send-keys` takes them from a shell. */
const char *screen_press(const char *keys, const char *expected);

const char *screen_resize(int width, int height, const char *expected);
const char *screen_wait(const char *expected);

/* The output of a tmux command. */
const char *screen_ask(const char *command);

/* For a suite's `fini`. */
void screen_end(void);

#endif
