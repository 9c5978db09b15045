/* The terminal, through ncurses. Text reaches it only through terminal_put, which escapes it. */
#ifndef CMD_BROWSE_TERMINAL_H
#define CMD_BROWSE_TERMINAL_H

#include "support/command.h"

enum ink {
    INK_PLAIN,
    INK_BOLD,
    INK_DIM,
    INK_WARM,
    INK_HOT,
    INK_CHOSEN
};

/* Any other key is its byte. */
enum key {
    PRESS_ENTER = '\n',
    PRESS_ESCAPE = 033,
    PRESS_UP = 256,
    PRESS_DOWN,
    PRESS_LEFT,
    PRESS_RIGHT,
    PRESS_PAGE_UP,
    PRESS_PAGE_DOWN,
    PRESS_HOME,
    PRESS_END,
    PRESS_BACKSPACE,
    PRESS_NOTHING, /* as when the size has changed */
    PRESS_HANG_UP  /* no further key will come */
};

/* Fails unless there is a terminal that can be drawn on. These two report their own failures. */
enum exit_status terminal_check(void);
enum exit_status terminal_open(void);
void terminal_close(void);

int terminal_width(void);
int terminal_height(void);
bool terminal_has_unicode(void);

void terminal_erase(void);

/* In columns, once it is escaped. */
int terminal_measure(const char *text);

/* A part of one line. */
struct span {
    int y, x, width;
};

/* Text that is too long keeps `tail` columns of its end, and what then fits of its start. */
void terminal_put(struct span span, enum ink ink, const char *text, int tail);

/* Gives what is there another ink. */
void terminal_paint(struct span span, enum ink ink);

/* Shows what was drawn, and waits for a key. */
int terminal_read_key(void);

#endif
