#include <string.h>

#include "commands/commands.h"
#include "support/captures.h"
#include "support/messages.h"

static enum exit_status run(const struct arguments *arguments, struct profio_writer *writer)
{
    struct profio_grouping grouping = arguments_grouping(arguments);
    struct profio_profile_options needs = {.flags = arguments_inline_flag(arguments)};
    struct profio_error error;
    if (profio_grouping_needs(&grouping, &needs, &error) != PROFIO_OK)
        return say_outcome(error.status, &error);
    const char *format = argument(arguments, OPTION_FORMAT);
    struct arguments own = arguments_without(arguments, OPTION_INTERVAL);
    if ((!grouping.keys || strcmp(grouping.keys, "function") == 0) &&
        (!grouping.sort || strcmp(grouping.sort, "self") == 0) &&
        (!format || strcmp(format, "text") == 0))
        own.functions_with_lines = arguments->top;
    struct profio_profile *profile;
    enum exit_status status = captures_read_profile(&own, needs.flags, &profile);
    if (status == EXIT_DONE)
        status =
            say_outcome(profio_write_report_grouped(writer, profile, &grouping, &error), &error);
    profio_profile_free(profile);
    return status;
}

const struct command report_command = {
    .name = "report",
    .operands = OPTIONAL_CAPTURES,
    .summary = "where the samples fell: a flat profile",
    .description = "Merges the captures into one flat profile for each event. Self counts the\n"
                   "samples taken in a row's own code, and total adds those in what it called.",
    .example = "profio report -r target-root --comm httpd --mode user run.pmclog",
    .groupings = "function, line, address, image, process, thread, cpu, tags or time; or several, "
                 "as in time,thread,function",
    .groups = GROUP_BY | GROUP_SORT | GROUP_INTERVAL | GROUP_INLINE | GROUP_TOP_AND_LABEL |
              GROUP_IMAGES | GROUP_CAPTURE | GROUP_FILTER,
    .run = run,
};
