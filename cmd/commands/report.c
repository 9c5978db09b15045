#include <string.h>

#include "commands/commands.h"
#include "support/captures.h"
#include "support/groupings.h"
#include "support/messages.h"

static enum exit_status run(const struct arguments *arguments, struct profio_writer *writer)
{
    const struct grouping *grouping = groupings_find(arguments);
    if (!grouping)
        return EXIT_USAGE;
    struct profio_error error;
    struct profio_profile *profile;
    const char *format = argument(arguments, OPTION_FORMAT);
    struct arguments own = *arguments;
    if (grouping->by == PROFIO_BY_FUNCTION && (!format || strcmp(format, "text") == 0))
        own.functions_with_lines = arguments->top;
    enum exit_status status = captures_read_profile(
        &own, profio_flat_needs(grouping->by) | groupings_inline_flag(grouping, arguments),
        &profile);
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
    .groupings = GROUPINGS,
    .groups =
        GROUP_BY | GROUP_INLINE | GROUP_TOP_AND_LABEL | GROUP_IMAGES | GROUP_CAPTURE | GROUP_FILTER,
    .run = run,
};
