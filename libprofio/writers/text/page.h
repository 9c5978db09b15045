/* Lays out paragraphs and tables within the writer's width. All text is escaped on the way. */
#ifndef WRITERS_TEXT_PAGE_H
#define WRITERS_TEXT_PAGE_H

#include "views/core/ratios.h"
#include "views/core/short_names.h"
#include "writers/core/writer.h"

enum ink {
    INK_PLAIN,
    INK_BOLD,
    INK_DIM,
    INK_WARM,
    INK_HOT,
    INK_GOOD
};

/* A narrow page leaves out the details first, then the notes, and then the optional numbers. */
enum column_fit {
    FIT_NUMBER,   /* right-aligned, and never cut */
    FIT_OPTIONAL, /* the same, but may be left out */
    FIT_DETAIL,   /* the same, and left out before anything is cut */
    FIT_NAME,     /* may lose its end, or its outer scopes if it has any */
    FIT_TEXT,     /* may lose its end */
    FIT_PATH,     /* may lose its start */
    FIT_NOTE,     /* the same, and may be left out */
    FIT_BAR       /* left-aligned, and never cut */
};

struct page_cell {
    const char *text;
    const char *brief; /* or NULL */
    size_t width;
    enum ink ink;
};

struct column {
    enum column_fit fit;
    size_t widest; /* of its cells */
    size_t width;  /* 0: left out */
};

/* Running out of memory becomes the writer's error. */
struct page {
    struct profio_writer *writer;
    struct column columns[20 + RATIO_COUNT];
    size_t column_count;
    VECTOR(struct page_cell) cells; /* the titles, then row by row */
    struct profio_names names;
    struct arena arena;
};

static inline struct page page_start(struct profio_writer *writer)
{
    return (struct page){.writer = writer};
}

/* Like arena_format, but never NULL. */
const char *page_format(struct page *page, const char *format, ...) PRINTF_LIKE(2, 3);
const char *page_number(struct page *page, uint64_t number);

/* For a cell that is made from a name: as much of the name's start as the page could show. */
const char *page_cut(struct page *page, const char *name);

/* For the functions of names.h. NULL if the writer shows whole names. */
static inline struct profio_names *page_names(struct page *page)
{
    return page->writer->shortens_names ? &page->names : NULL;
}

/* Whether it may use characters beyond ASCII for bars and lines. */
bool page_can_draw(const struct page *page);

/* The same for any stream, also a file or a pipe. */
bool locale_has_blocks(void);

/* One character of a chart, for a height from 0 to 1. */
const char *page_bar(bool as_block, double height);

void page_paragraph(struct page *page, enum ink ink, size_t indent, const char *text);
void page_gap(struct page *page);

/* Add the columns, then the cells, then end the table to write it. */
void page_column(struct page *page, const char *title, enum column_fit fit);
void page_cell(struct page *page, enum ink ink, const char *text);
void page_end_table(struct page *page);

/* Gives the latest cell a text to show in place of one that does not fit. */
void page_brief(struct page *page, const char *text);

/* Call between the rows of a table of any length. It writes those so far if they are many, and then
 * ends the life of all the page's phrases. Later rows may widen a column. */
void page_drain(struct page *page);

void page_free(struct page *page);

#endif
