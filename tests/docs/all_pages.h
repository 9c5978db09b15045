#ifndef TESTS_ALL_PAGES_H
#define TESTS_ALL_PAGES_H

#include "tests/support/pages.h"

/* Rows of one field, the path of a page. */
static inline json_t *all_pages(void)
{
    return table(output("echo path; ls README.md CHANGELOG.md docs/*.md shims/*/README.md"));
}

static inline struct page page_at(json_t *pages, size_t index)
{
    return page_read(field(json_array_get(pages, index), 0));
}

#endif
