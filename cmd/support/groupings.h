/* The values of --by for a flat profile. */
#ifndef CMD_SUPPORT_GROUPINGS_H
#define CMD_SUPPORT_GROUPINGS_H

#include "support/arguments.h"

#define GROUPINGS "function, line, address, image, process, thread, cpu or tags"

struct grouping {
    const char *name;
    enum profio_by by;
};

/* Returns NULL after a message. */
const struct grouping *groupings_find(const struct arguments *arguments);

/* The profile's flag for --inline, if that was given and applies. */
size_t groupings_inline_flag(const struct grouping *grouping, const struct arguments *arguments);

#endif
