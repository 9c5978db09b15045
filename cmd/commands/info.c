#include "commands/commands.h"
#include "support/captures.h"
#include "support/messages.h"

static enum exit_status run(const struct arguments *arguments, struct profio_writer *writer)
{
    struct profio_error error;
    struct profio_profile *profile;
    /* Without the flag, a capture of readings alone would be warned of. */
    enum exit_status status = captures_read_profile(arguments, PROFIO_SUM_READINGS, &profile);
    if (status == EXIT_DONE)
        status = say_outcome((argument(arguments, OPTION_IMAGES)
                                  ? profio_write_images
                                  : profio_write_info)(writer, profile, &error),
                             &error);
    profio_profile_free(profile);
    return status;
}

const struct command info_command = {
    .name = "info",
    .operands = OPTIONAL_CAPTURES,
    .summary = "what a capture holds, and which files it needs",
    .description = "Shows the format, target, time span, events and processes of the captures,\n"
                   "and each image with where it was found or why not.",
    .example = "profio info -r target-root run.pmclog",
    .ignored_groups = GROUP_INLINE,
    .groups = GROUP_INFO | GROUP_TOP_AND_LABEL | GROUP_IMAGES | GROUP_CAPTURE | GROUP_FILTER,
    .run = run,
};
