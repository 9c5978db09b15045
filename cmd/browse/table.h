/* A table with a cursor. Only the rows on the screen are ever made into text. */
#ifndef CMD_BROWSE_TABLE_H
#define CMD_BROWSE_TABLE_H

#include "browse/terminal.h"

enum {
    MOST_CELLS = 8,
    CELL_SIZE = 2048,
    GUTTER = 2 /* ahead of each column */
};

enum column_kind {
    COLUMN_NUMBER,
    COLUMN_NAME, /* may lose its end or its outer scopes; a table has one, which takes the room that
                    is left */
    COLUMN_PATH, /* may lose its start */
    COLUMN_FIXED /* keeps the width that it starts with */
};

struct column {
    const char *title; /* NULL: it is not shown */
    enum column_kind kind;
    int dispensability; /* the highest is left out first on a narrow screen, and 0 never */
    int width;          /* of the widest cell so far, so that scrolling moves little */
    int indentation;    /* that a name may have, beyond what makes it readable */
    bool is_prose;      /* so it only ever loses its end */
};

/* Also serves as a few lines of text. */
struct row {
    size_t count;
    enum ink inks[MOST_CELLS];
    char cells[MOST_CELLS][CELL_SIZE];
};

void row_add(struct row *row, enum ink ink, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Extends the latest cell. */
void row_append(struct row *row, const char *format, ...) __attribute__((format(printf, 2, 3)));

struct view;

struct table {
    struct column columns[MOST_CELLS];
    /* Adds a cell for each column, shown or not. NULL if there is no such table. */
    void (*fill)(const struct view *view, const struct table *table, size_t index, struct row *row);
    size_t count, cursor, first; /* rows */
    const char *if_empty;        /* stands in place of the rows; or NULL */
    bool is_text;                /* it has no titles and no cursor, and keys scroll it */
    int top, height;             /* the lines that its rows had when it was last drawn */
};

/* How many lines would show all of it. */
size_t table_height(const struct table *table);

void table_draw(struct table *table, const struct view *view, int top, int height, bool is_active);

/* Moves the cursor there, and has that row drawn in the middle unless it is on the screen. */
void table_show(struct table *table, size_t index);

/* False if the key is none that moves a cursor. */
bool table_move(struct table *table, int key);

#endif
