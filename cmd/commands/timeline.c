#include "commands/commands.h"
#include "support/captures.h"
#include "support/messages.h"

static enum exit_status run(const struct arguments *arguments, struct profio_writer *writer)
{
    struct profio_timeline_options options = {.size = sizeof options,
                                              .keys = argument(arguments, OPTION_BY),
                                              .interval = argument(arguments, OPTION_INTERVAL)};
    struct arguments own = arguments_without(arguments, OPTION_INTERVAL);
    struct profio_error error;
    struct profio_profile *profile;
    enum exit_status status = captures_read_profile(
        &own, PROFIO_KEEP_SAMPLES | arguments_inline_flag(arguments), &profile);
    if (status == EXIT_DONE)
        status = say_outcome(profio_write_timeline(writer, profile, &options, &error), &error);
    profio_profile_free(profile);
    return status;
}

const struct command timeline_command = {
    .name = "timeline",
    .operands = OPTIONAL_CAPTURES,
    .summary = "when and who: threads, processes or CPUs against time",
    .description =
        "Draws the busiest threads against time. Under each bar a letter stands for the\n"
        "hottest function, and ! marks lost samples. Give a stretch to --time, and its\n"
        "thread to --tid, to see it in any other command.",
    .example = "profio timeline --by cpu --time 10..20 perf.data",
    .groupings = "thread (the default), process, cpu or tags",
    .groups = GROUP_BY | GROUP_INTERVAL | GROUP_INLINE | GROUP_TOP_AND_LABEL | GROUP_IMAGES |
              GROUP_CAPTURE | GROUP_FILTER,
    .run = run,
};
