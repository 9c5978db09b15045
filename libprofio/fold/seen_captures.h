/* Tells whether a capture has the same bytes as one that a profile has already read. */
#ifndef FOLD_SEEN_CAPTURES_H
#define FOLD_SEEN_CAPTURES_H

#include "base/table.h"
#include "formats/reader.h"

/* Zeroed, it has seen none. */
struct seen_captures {
    struct table by_size, by_content;
};

struct seen_capture {
    const char *name;
    bool is_part; /* it was saved with a filter */
};

/* Notes a capture. `earlier` gets one with the same bytes, or else a NULL name. `checksum` is that
 * which a saved profile has for it, or else zero, and is then filled in if that is asked for. False
 * when memory runs out. */
bool seen_captures_add(struct seen_captures *seen, struct capture_origin origin, bool is_part,
                       bool wants_checksum, struct capture_checksum *checksum,
                       struct seen_capture *earlier);

void seen_captures_free(struct seen_captures *seen);

#endif
