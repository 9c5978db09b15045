#include <string.h>

#include "captures.h"
#include "messages.h"

static const struct grouping {
    const char *name;
    enum profio_by by;
    size_t profile_flags;
} groupings[] = {
    {"function", PROFIO_BY_FUNCTION, PROFIO_MERGE_TASKS | PROFIO_READ_LINES},
    {"image", PROFIO_BY_IMAGE, PROFIO_MERGE_TASKS},
    {"address", PROFIO_BY_ADDRESS, PROFIO_MERGE_TASKS | PROFIO_READ_LINES},
    {"line", PROFIO_BY_LINE, PROFIO_MERGE_TASKS | PROFIO_NEED_LINES},
    {"process", PROFIO_BY_PROCESS, 0},
    {"thread", PROFIO_BY_THREAD, 0},
    {"cpu", PROFIO_BY_CPU, 0},
};

static const struct grouping *find_grouping(const char *name)
{
    for (size_t i = 0; i < sizeof groupings / sizeof groupings[0]; i++)
        if (!name || strcmp(groupings[i].name, name) == 0)
            return &groupings[i];
    say("cannot group --by %s; expected %s", name, report_command.groupings);
    return NULL;
}

static enum exit_status run(const struct arguments *arguments, struct profio_writer *writer)
{
    const struct grouping *grouping = find_grouping(argument(arguments, OPTION_BY));
    if (!grouping)
        return EXIT_USAGE;
    struct profio_error error;
    struct profio_profile *profile;
    bool expands = argument(arguments, OPTION_INLINE) &&
                   (grouping->by == PROFIO_BY_FUNCTION || grouping->by == PROFIO_BY_LINE);
    enum exit_status status = captures_fold(
        arguments, grouping->profile_flags | (expands ? PROFIO_EXPAND_INLINES : 0), &profile);
    if (status == EXIT_DONE)
        status = say_outcome(profio_write_report(writer, profile, grouping->by, &error), &error);
    profio_profile_free(profile);
    return status;
}

const struct command report_command = {
    .name = "report",
    .operands = "CAPTURE...",
    .summary = "where the samples fell: a flat profile",
    .description = "Merges the captures into one flat profile for each event. Self counts the\n"
                   "samples taken in a row's own code, and total adds those in what it called.",
    .example = "profio report -r target-root --comm httpd --mode user run.pmclog",
    .groupings = "function, line, address, image, process, thread or cpu",
    .groups =
        GROUP_ROWS | GROUP_INLINE | GROUP_DOCUMENT | GROUP_FILES | GROUP_CAPTURE | GROUP_FILTER,
    .run = run,
};
