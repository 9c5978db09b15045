/* The values of --by for a flat profile. */
#ifndef CMD_SUPPORT_GROUPINGS_H
#define CMD_SUPPORT_GROUPINGS_H

#include "support/arguments.h"

#define GROUPINGS "function, line, address, image, process, thread or cpu"

struct grouping {
    const char *name;
    enum profio_by by;
    size_t profile_flags;
};

/* Returns NULL after a message. */
const struct grouping *groupings_find(const struct arguments *arguments);

/* What its profile needs, with --inline where that applies. */
size_t groupings_flags(const struct grouping *grouping, const struct arguments *arguments);

#endif
