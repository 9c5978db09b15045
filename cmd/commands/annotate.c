#include "commands/commands.h"
#include "support/captures.h"
#include "support/messages.h"
#include "support/warnings.h"

static enum exit_status annotate(const struct arguments *arguments, struct profio_profile *profile,
                                 struct profio_writer *writer)
{
    struct profio_annotation_options options = {.size = sizeof options,
                                                .functions = arguments->values[OPTION_FUNCTION],
                                                .top = arguments->top,
                                                .source_dirs = arguments->values[OPTION_SOURCE_DIR],
                                                .source_maps =
                                                    arguments->values[OPTION_SOURCE_MAP]};
    struct profio_error error;
    struct profio_annotation *annotation;
    enum exit_status status =
        say_outcome(profio_annotation_create(profile, &options, &annotation, &error), &error);
    struct warning_printer printer;
    warnings_start(&printer, arguments);
    const struct profio_warning *warning;
    for (size_t i = 0; annotation && (warning = profio_annotation_warning(annotation, i)); i++)
        warnings_print(&printer, warning, &status);
    warnings_end(&printer);
    if (status == EXIT_DONE)
        status = say_outcome(profio_write_annotation(writer, annotation, &error), &error);
    profio_annotation_free(annotation);
    return status;
}

static enum exit_status run(const struct arguments *arguments, struct profio_writer *writer)
{
    struct profio_profile *profile;
    enum exit_status status = captures_read_profile(arguments, PROFIO_MERGE_TASKS, &profile);
    if (status == EXIT_DONE)
        status = annotate(arguments, profile, writer);
    profio_profile_free(profile);
    return status;
}

const struct command annotate_command = {
    .name = "annotate",
    .operands = OPTIONAL_CAPTURES,
    .summary = "the samples on each source line and instruction",
    .description = "Shows the source and instructions of the named functions, or else of the 5\n"
                   "hottest (--top). Shares are of the function's own samples; > marks a hot line.",
    .example = "profio annotate -r target-root --function parse --source-dir src run.pmclog",
    .top = 5,
    .groups = GROUP_FUNCTION | GROUP_SOURCES | GROUP_ANNOTATE | GROUP_TOP_AND_LABEL | GROUP_IMAGES |
              GROUP_CAPTURE | GROUP_FILTER,
    .ignored_groups = GROUP_INLINE,
    .run = run,
};
