#include <string.h>

#include "commands/commands.h"
#include "support/captures.h"
#include "support/messages.h"

#define TEXT_THRESHOLD "0.5"

static enum exit_status run(const struct arguments *arguments, struct profio_writer *writer)
{
    const char *format = argument(arguments, OPTION_FORMAT);
    struct profio_callgraph_options options = {
        .size = sizeof options,
        .flags = (argument(arguments, OPTION_CALLERS) ? PROFIO_CALLERS : 0) |
                 (argument(arguments, OPTION_COLLAPSE_RECURSION) ? PROFIO_COLLAPSE_RECURSION : 0),
        .threshold = argument(arguments, OPTION_THRESHOLD),
        .focus = arguments->values[OPTION_FOCUS],
        .ignore = arguments->values[OPTION_IGNORE],
        .keys = argument(arguments, OPTION_BY)};
    if (!options.threshold && (!format || strcmp(format, "text") == 0))
        options.threshold = TEXT_THRESHOLD;
    if (options.flags & PROFIO_CALLERS && argument(arguments, OPTION_CALLEES)) {
        say("give --callers or --callees, not both");
        return EXIT_USAGE;
    }
    struct profio_error error;
    struct profio_profile *profile = NULL;
    enum exit_status status = arguments_count(arguments, OPTION_DEPTH, &options.depth);
    if (status == EXIT_DONE)
        status = captures_read_profile(
            arguments, (options.keys ? 0 : PROFIO_MERGE_TASKS) | arguments_inline_flag(arguments),
            &profile);
    if (status == EXIT_DONE)
        status = say_outcome(profio_write_callgraph(writer, profile, &options, &error), &error);
    profio_profile_free(profile);
    return status;
}

const struct command callgraph_command = {
    .name = "callgraph",
    .operands = OPTIONAL_CAPTURES,
    .summary = "the tree of callees, or of callers",
    .description = "Shows what the outermost functions called, or who called the sampled ones. A\n"
                   "PATTERN is a whole name, or an extended regular expression for a part of one.",
    .example = "profio callgraph -r target-root --callers --focus '^mem' run.pmclog",
    .groupings = "process, thread, cpu or tags; the tree starts with a frame for it, or for "
                 "several as in process,thread",
    .groups = GROUP_CALLGRAPH | GROUP_BY | GROUP_INLINE | GROUP_TOP_AND_LABEL | GROUP_IMAGES |
              GROUP_CAPTURE | GROUP_FILTER,
    .run = run,
};
