/* Long lists of numbers as text, which takes less room than JSON's and is quicker to read. */
#include "writers/html/html.h"

enum {
    BITS = 5, /* in a digit, the lowest first */
    GOES_ON = 1 << BITS
};

void html_pack(struct html *html, uint64_t number)
{
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    bool ok = true;
    for (; ok && number >= GOES_ON; number >>= BITS)
        ok = vector_push(&html->packed, digits[GOES_ON + number % GOES_ON]);
    writer_require(html->json.writer, ok && vector_push(&html->packed, digits[number]));
}

void html_put_packed(struct html *html, const char *key)
{
    if (writer_require(html->json.writer, vector_push(&html->packed, '\0')))
        cells_text(&html->json.cells, key, html->packed.items);
    json_flush(&html->json);
    html->packed.count = 0;
}

/* Each path leaves out what it shares with the one before. */
void html_put_paths(struct html *html, const struct paths *paths)
{
    for (size_t i = 0; i < paths->sorted.count; i++) {
        const struct path *path = paths_at(paths, i);
        size_t overlap = path_overlap(i ? paths_at(paths, i - 1) : NULL, path);
        html_pack(html, overlap);
        html_pack(html, path_length(path) - overlap);
        for (size_t j = overlap; j < path_length(path); j++)
            html_pack(html, path_ranks(path)[j]);
    }
    html_put_packed(html, "paths");
}
