/* Tells whether a capture has the same bytes as one that a profile has already read. */
#ifndef FOLD_SEEN_CAPTURES_H
#define FOLD_SEEN_CAPTURES_H

#include "base/table.h"
#include "formats/reader.h"

/* Zeroed, it has seen none. */
struct seen_captures {
    struct table by_size, by_content;
};

/* Notes the capture that the reader has just started. `earlier` gets the name of one with the same
 * bytes, or NULL. False when memory runs out. */
bool seen_captures_add(struct seen_captures *seen, struct profio_reader *reader,
                       const char **earlier);

void seen_captures_free(struct seen_captures *seen);

#endif
