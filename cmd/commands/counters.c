#include <string.h>

#include "commands/commands.h"
#include "support/captures.h"
#include "support/messages.h"

static const struct {
    const char *name;
    enum profio_counters_by by;
} groupings[] = {
    {"event", PROFIO_COUNTERS_BY_EVENT},     {"cpu", PROFIO_COUNTERS_BY_CPU},
    {"core", PROFIO_COUNTERS_BY_CPU},        {"thread", PROFIO_COUNTERS_BY_THREAD},
    {"process", PROFIO_COUNTERS_BY_PROCESS}, {"region", PROFIO_COUNTERS_BY_REGION},
};

static bool find_grouping(const char *name, enum profio_counters_by *by)
{
    *by = PROFIO_COUNTERS_BY_PLACE;
    for (size_t i = 0; name && i < sizeof groupings / sizeof groupings[0]; i++)
        if (strcmp(groupings[i].name, name) == 0)
            *by = groupings[i].by;
    if (!name || *by != PROFIO_COUNTERS_BY_PLACE)
        return true;
    say("cannot group --by %s; expected %s", name, counters_command.groupings);
    return false;
}

static enum exit_status run(const struct arguments *arguments, struct profio_writer *writer)
{
    enum profio_counters_by by;
    if (!find_grouping(argument(arguments, OPTION_BY), &by))
        return EXIT_USAGE;
    struct profio_error error;
    struct profio_profile *profile;
    enum exit_status status =
        captures_read_profile(arguments, PROFIO_SUM_READINGS | PROFIO_SKIP_ADDRESSES, &profile);
    if (status == EXIT_DONE)
        status = say_outcome(profio_write_counters(writer, profile, by, &error), &error);
    profio_profile_free(profile);
    return status;
}

const struct command counters_command = {
    .name = "counters",
    .operands = OPTIONAL_CAPTURES,
    .summary = "readings: totals, rates, ratios and time series",
    .description = "Adds up counter readings for each core, hardware thread, process and region.\n"
                   "Estimate makes up for the time in which a counter was not counted.",
    .example = "profio counters --by core --interval 0.5 xlr.pfc",
    .groupings = "event, core, thread, process or region",
    .groups = GROUP_BY | GROUP_INTERVAL | GROUP_TOP_AND_LABEL | GROUP_CAPTURE | GROUP_FILTER,
    .ignored_groups = GROUP_IMAGES | GROUP_INLINE,
    .run = run,
};
