#include "commands/commands.h"
#include "support/captures.h"
#include "support/messages.h"

static enum exit_status run(const struct arguments *arguments, struct profio_writer *writer)
{
    struct profio_callsites_options options = {
        .size = sizeof options,
        .functions = arguments->values[OPTION_FUNCTION],
        .flags = argument(arguments, OPTION_WITH_CALLEES) ? PROFIO_WITH_CALLEES : 0};
    struct profio_error error;
    struct profio_profile *profile;
    enum exit_status status =
        captures_read_profile(arguments,
                              PROFIO_MERGE_TASKS | PROFIO_READ_LINES | PROFIO_KEEP_CALL_SITES |
                                  arguments_inline_flag(arguments),
                              &profile);
    if (status == EXIT_DONE)
        status = say_outcome(profio_write_callsites(writer, profile, &options, &error), &error);
    profio_profile_free(profile);
    return status;
}

const struct command callsites_command = {
    .name = "callsites",
    .operands = OPTIONAL_CAPTURES,
    .summary = "where each function is called from",
    .description =
        "Shows each call instruction that led to the named functions, or else to the 10\n"
        "hottest (--top). A site counts the samples in the callee and all that it called.",
    .example = "profio callsites -r target-root --function memcpy run.pmclog",
    .top = 10,
    .groups = GROUP_FUNCTION | GROUP_CALLSITES | GROUP_INLINE | GROUP_TOP_AND_LABEL | GROUP_IMAGES |
              GROUP_CAPTURE | GROUP_FILTER,
    .run = run,
};
