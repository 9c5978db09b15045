/* Finds the captures among the files of a pack. */
#ifndef FORMATS_PACKED_CAPTURES_H
#define FORMATS_PACKED_CAPTURES_H

#include "formats/core/format.h"

/* Zeroed, there are none. */
struct packed_captures {
    VECTOR(const char *) paths; /* in the source's mounts, sorted */
    size_t next;
};

/* Says how sure it is that the source's bytes are a capture, and of which format. A container has
 * none. */
typedef enum confidence capture_judge(void *data, struct bytes bytes, const struct format **format);

/* Unpacks the source's input, mounts it, and lists its captures. It fails if there is none. */
enum profio_status packed_captures_find(struct packed_captures *captures, struct source *source,
                                        capture_judge *judge, void *data,
                                        struct profio_error *error);

#endif
