#include "support/groupings.h"

#include <string.h>

#include "support/messages.h"

static const struct grouping groupings[] = {
    {"function", PROFIO_BY_FUNCTION}, {"image", PROFIO_BY_IMAGE},
    {"address", PROFIO_BY_ADDRESS},   {"line", PROFIO_BY_LINE},
    {"process", PROFIO_BY_PROCESS},   {"thread", PROFIO_BY_THREAD},
    {"cpu", PROFIO_BY_CPU},           {"tags", PROFIO_BY_TAGS},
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

size_t groupings_inline_flag(const struct grouping *grouping, const struct arguments *arguments)
{
    bool can_expand = grouping->by == PROFIO_BY_FUNCTION || grouping->by == PROFIO_BY_LINE;
    return can_expand ? arguments_inline_flag(arguments) : 0;
}
