/* Reads Markdown pages, and runs what they show. docs/architecture.md has the conventions. */
#ifndef TESTS_PAGES_H
#define TESTS_PAGES_H

#include "tests/support/support.h"

struct page {
    const char *path;
    json_t *blocks;    /* the text of each code block */
    const char *prose; /* all the rest */
};

struct page page_read(const char *path);

// Writes each block that starts with "/* NAME.c */" to $T/NAME.c.
void page_save_sources(struct page page);

/* Saves the sources, runs each block that starts with "$ ", and expects the rest of the block as
 * its output. They run in $T, which sees `tests`, `shims` and, unless it has its own, `build`.
 * Gives the number of such blocks. */
size_t page_run_examples(struct page page);

#endif
