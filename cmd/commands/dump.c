#include <string.h>

#include "commands/commands.h"
#include "support/captures.h"
#include "support/messages.h"
#include "support/opener.h"
#include "support/warnings.h"

/* Prints the warnings from `*next` on. */
static void warn(const struct profio_reader *reader, struct warning_printer *printer, size_t *next,
                 enum exit_status *status)
{
    for (const struct profio_warning *warning;
         (warning = profio_reader_warning(reader, *next)) != NULL; ++*next)
        warnings_print(printer, warning, status);
}

static enum exit_status dump(struct opener *opener, struct profio_writer *writer)
{
    const struct arguments *arguments = opener->arguments;
    struct profio_reader *reader;
    enum exit_status status = opener_next(opener, &reader);
    if (status != EXIT_DONE)
        return status;

    size_t warnings = 0;
    struct warning_printer printer;
    warnings_start(&printer, arguments);
    struct profio_error error;
    warn(reader, &printer, &warnings, &status);
    if (status == EXIT_DONE)
        status =
            say_outcome(profio_write_records(writer, reader, arguments->filter, &error), &error);
    warn(reader, &printer, &warnings, &status);
    warnings_end(&printer);
    profio_reader_close(reader);
    return status;
}

static enum exit_status dump_with_names(const struct arguments *arguments,
                                        struct profio_writer *writer)
{
    const char *format = argument(arguments, OPTION_FORMAT);
    size_t lines = format && strcmp(format, "text") != 0 ? PROFIO_READ_LINES : 0;
    struct profio_error error;
    struct profio_profile *profile;
    enum exit_status status = captures_read_profile(
        arguments, PROFIO_KEEP_SAMPLES | lines | arguments_inline_flag(arguments), &profile);
    if (status == EXIT_DONE)
        status = say_outcome(profio_write_samples(writer, profile, &error), &error);
    profio_profile_free(profile);
    return status;
}

static enum exit_status run(const struct arguments *arguments, struct profio_writer *writer)
{
    if (argument(arguments, OPTION_SYMBOLIZE))
        return dump_with_names(arguments, writer);
    enum exit_status status = captures_check(arguments);
    struct opener opener;
    opener_init(&opener, arguments, NULL);
    while (status == EXIT_DONE && arguments->operands[opener.given])
        status = dump(&opener, writer);
    opener_close(&opener);
    return status;
}

const struct command dump_command = {
    .name = "dump",
    .operands = OPTIONAL_CAPTURES,
    .summary = "the records of a capture, or its samples with names",
    .description =
        "Lists the records of each capture in time order, with addresses as captured.\n"
        "--symbolize unwinds and names the samples, and prints them as perf script does.",
    .example = "profio dump --format json --pid 812 --time 1..1.5 run.pmclog",
    .groups = GROUP_DUMP | GROUP_INLINE | GROUP_IMAGES | GROUP_CAPTURE | GROUP_FILTER,
    .run = run,
};
