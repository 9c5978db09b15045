#include <unistd.h>

#include "commands/commands.h"
#include "support/captures.h"
#include "support/messages.h"
#include "support/output.h"

#define FORMAT "profio"

static size_t flag_for(const struct arguments *arguments, enum option_id id, size_t flag)
{
    return argument(arguments, id) ? flag : 0;
}

static enum exit_status save(const struct arguments *given, struct profio_writer *writer)
{
    struct profio_export_options options = {
        .size = sizeof options,
        .flags = flag_for(given, OPTION_WITH_SOURCE, PROFIO_EXPORT_SOURCE) |
                 flag_for(given, OPTION_NO_TIMES, PROFIO_EXPORT_NO_TIMES) |
                 flag_for(given, OPTION_NO_CODE, PROFIO_EXPORT_NO_CODE),
        .source_dirs = given->values[OPTION_SOURCE_DIR],
        .source_maps = given->values[OPTION_SOURCE_MAP]};
    /* Names are demangled when the file is read, as the options then say. */
    struct arguments arguments = *given;
    arguments.values[OPTION_NO_DEMANGLE] = (const char *[]){"", NULL};
    struct profio_profile_options needs = {0};
    struct profio_profile *profile = NULL;
    struct profio_error error;
    enum exit_status status =
        say_outcome(profio_export_needs(FORMAT, &options, &needs, &error), &error);
    if (status == EXIT_DONE)
        status = captures_read_profile(&arguments, needs.flags, &profile);
    if (status == EXIT_DONE)
        status = say_outcome(profio_write_export(writer, profile, &options, &error), &error);
    profio_profile_free(profile);
    return status;
}

static enum exit_status run(const struct arguments *arguments)
{
    struct output output;
    enum exit_status status =
        output_open(&output, arguments, argument(arguments, OPTION_OUTPUT), FORMAT);
    if (status == EXIT_DONE && isatty(fileno(output.file))) {
        say("a saved profile is not text; give -o FILE");
        status = EXIT_USAGE;
    }
    return output_close(&output, status == EXIT_DONE ? save(arguments, output.writer) : status);
}

const struct command save_command = {
    .name = "save",
    .operands = "-o FILE " OPTIONAL_CAPTURES,
    .summary = "one small file to keep or send, which needs no images",
    .description = "Saves the profile with its names, lines and instructions. Every command takes\n"
                   "the file in place of the captures. It never holds arguments or host names.",
    .example = "profio save -r target-root --label commit=4f2a -o base.profio run*.pmclog",
    .groups =
        GROUP_SAVE | GROUP_SOURCES | GROUP_LABEL | GROUP_IMAGES | GROUP_CAPTURE | GROUP_FILTER,
    .ignored_groups = GROUP_INLINE,
    .run_alone = run,
};
