#include "support/groupings.h"

#include <string.h>

#include "support/messages.h"

static const struct grouping groupings[] = {
    {"function", PROFIO_BY_FUNCTION, PROFIO_MERGE_TASKS | PROFIO_READ_LINES},
    {"image", PROFIO_BY_IMAGE, PROFIO_MERGE_TASKS},
    {"address", PROFIO_BY_ADDRESS, PROFIO_MERGE_TASKS | PROFIO_READ_LINES},
    {"line", PROFIO_BY_LINE, PROFIO_MERGE_TASKS | PROFIO_NEED_LINES},
    {"process", PROFIO_BY_PROCESS, 0},
    {"thread", PROFIO_BY_THREAD, 0},
    {"cpu", PROFIO_BY_CPU, 0},
};

const struct grouping *groupings_find(const struct arguments *arguments)
{
    const char *name = argument(arguments, OPTION_BY);
    for (size_t i = 0; i < sizeof groupings / sizeof groupings[0]; i++)
        if (!name || strcmp(groupings[i].name, name) == 0)
            return &groupings[i];
    say("cannot group --by %s; expected " GROUPINGS, name);
    return NULL;
}

size_t groupings_flags(const struct grouping *grouping, const struct arguments *arguments)
{
    bool can_expand = grouping->by == PROFIO_BY_FUNCTION || grouping->by == PROFIO_BY_LINE;
    return grouping->profile_flags | (can_expand ? arguments_inline_flag(arguments) : 0);
}
