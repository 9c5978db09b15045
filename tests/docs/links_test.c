#include <ctype.h>
#include <unistd.h>

#include "tests/docs/all_pages.h"

/* By the usual rule: lower case, hyphens for spaces, and no other punctuation. */
static const char *anchor_of(const char *heading)
{
    char *anchor = allocate(strcspn(heading, "\n") + 1), *end = anchor;
    for (heading += strspn(heading, "# "); *heading && *heading != '\n'; heading++) {
        if (*heading == ' ')
            *end++ = '-';
        else if (isalnum((unsigned char)*heading) || strchr("-_", *heading))
            *end++ = (char)tolower((unsigned char)*heading);
    }
    *end = 0;
    return anchor;
}

static bool has_anchor(const char *path, const char *anchor)
{
    const char *rest = text("\n%s", page_read(path).prose);
    while ((rest = strstr(rest, "\n#")) != NULL)
        if (strcmp(anchor_of(++rest), anchor) == 0)
            return true;
    return false;
}

static void check_link(const char *page, const char *link)
{
    const char *slash = strrchr(page, '/'), *anchor = strchr(link, '#');
    const char *path = anchor == link ? page
                                      : text("%.*s%.*s", slash ? (int)(slash + 1 - page) : 0, page,
                                             (int)strcspn(link, "#"), link);
    cr_expect(access(path, F_OK) == 0 && (!anchor || has_anchor(path, anchor + 1)),
              "%s: the link to %s leads nowhere", page, link);
}

Test(docs, links_and_their_anchors_resolve)
{
    json_t *pages = all_pages();
    size_t count = 0;
    for (size_t i = 0; i < json_array_size(pages); i++) {
        struct page page = page_at(pages, i);
        for (const char *rest = page.prose; (rest = strstr(rest, "](")) != NULL; count++) {
            rest += strlen("](");
            const char *link = text("%.*s", (int)strcspn(rest, ")"), rest);
            if (!strstr(link, "://"))
                check_link(page.path, link);
        }
    }
    cr_expect_geq(count, 100);
}

Test(docs, the_readme_links_to_every_page)
{
    json_t *pages = all_pages();
    const char *index = page_read("README.md").prose;
    for (size_t i = 0; i < json_array_size(pages); i++) {
        const char *path = field(json_array_get(pages, i), 0);
        cr_expect(strcmp(path, "README.md") == 0 || strstr(index, text("](%s)", path)),
                  "README.md has no link to %s", path);
    }
}
