#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "commands/commands.h"
#include "support/captures.h"
#include "support/format_help.h"
#include "support/gmon_folder.h"
#include "support/messages.h"
#include "support/output.h"

enum {
    FUNCTIONS_WITH_SOURCE = 1000
};

/* The options that only some exports have a use for. */
static const struct {
    enum option_id id;
    size_t taken_as;
} particular_options[] = {{OPTION_BY, PROFIO_TAKES_BY | PROFIO_TAKES_TASKS},
                          {OPTION_INTERVAL, PROFIO_TAKES_INTERVAL | PROFIO_TAKES_BY},
                          {OPTION_SAMPLES, PROFIO_TAKES_SAMPLES},
                          {OPTION_ONLY_IMAGE, PROFIO_TAKES_IMAGE},
                          {OPTION_SOURCE_DIR, PROFIO_TAKES_SOURCES},
                          {OPTION_SOURCE_MAP, PROFIO_TAKES_SOURCES}};

/* Returns NULL after a message. */
static const struct profio_export_format *find_kind(const struct arguments *arguments)
{
    const char *name = argument(arguments, OPTION_TO);
    const struct profio_export_format *kind = NULL;
    for (size_t i = 0; name && (kind = format_help_export(i)) != NULL; i++)
        if (strcmp(kind->name, name) == 0)
            break;
    char kinds[FORMAT_LIST_SIZE];
    format_help_list_exports(kinds);
    if (!name)
        say("export needs --to KIND: %s", kinds);
    else if (!kind)
        say("cannot export --to %s; expected %s", name, kinds);
    for (size_t i = 0; kind && i < sizeof particular_options / sizeof particular_options[0]; i++) {
        if (!(kind->takes & particular_options[i].taken_as) &&
            argument(arguments, particular_options[i].id)) {
            say("--to %s has no use for --%s", name, arguments_name(particular_options[i].id));
            return NULL;
        }
    }
    return kind;
}

static bool names_folder(const char *path)
{
    struct stat file;
    return path && *path &&
           (path[strlen(path) - 1] == '/' || (stat(path, &file) == 0 && S_ISDIR(file.st_mode)));
}

static enum exit_status write_folder(const struct arguments *arguments, size_t profile_flags,
                                     size_t flags)
{
    struct gmon_folder folder = {arguments, NULL, argument(arguments, OPTION_OUTPUT), "gmon", flags,
                                 NULL,      0};
    if (argument(arguments, OPTION_ONLY_IMAGE)) {
        say("--only-image needs a file as -o, and not a folder");
        return EXIT_USAGE;
    }
    enum exit_status status = captures_read_profile(arguments, profile_flags, &folder.profile);
    if (status == EXIT_DONE)
        status = gmon_folder_write(&folder);
    if (status == EXIT_DONE && folder.written == 0) {
        say("no image has named samples for gprof");
        status = EXIT_FAILED;
    }
    profio_profile_free(folder.profile);
    return status;
}

static enum exit_status write_file(const struct arguments *arguments,
                                   const struct profio_export_format *kind, size_t profile_flags,
                                   const struct profio_export_options *options)
{
    struct output output;
    struct profio_error error;
    struct profio_profile *profile = NULL;
    enum exit_status status =
        output_open(&output, arguments, argument(arguments, OPTION_OUTPUT), kind->name);
    if (status == EXIT_DONE && kind->is_binary && isatty(fileno(output.file))) {
        say("a %s file is not text; give -o FILE", kind->name);
        status = EXIT_USAGE;
    }
    if (status == EXIT_DONE)
        status = captures_read_profile(arguments, profile_flags, &profile);
    if (status == EXIT_DONE)
        status = say_outcome(profio_write_export(output.writer, profile, options, &error), &error);
    profio_profile_free(profile);
    return output_close(&output, status);
}

static enum exit_status run(const struct arguments *given)
{
    const struct profio_export_format *kind = find_kind(given);
    if (!kind)
        return EXIT_USAGE;
    struct profio_grouping grouping = arguments_grouping(given);
    struct profio_export_options options = {
        .size = sizeof options,
        .flags = argument(given, OPTION_SAMPLES) ? PROFIO_EXPORT_SAMPLES : 0,
        .image = argument(given, OPTION_ONLY_IMAGE),
        .grouping = &grouping,
        .source_dirs = given->values[OPTION_SOURCE_DIR],
        .source_maps = given->values[OPTION_SOURCE_MAP]};
    struct profio_profile_options needs = {
        .interval = kind->takes & PROFIO_TAKES_INTERVAL ? grouping.interval : NULL,
        .flags = arguments_inline_flag(given)};
    struct profio_error error;
    if (profio_export_needs(kind->name, &options, &needs, &error) != PROFIO_OK)
        return say_outcome(error.status, &error);
    struct arguments arguments = *given;
    arguments.values[OPTION_INTERVAL] = (const char *[]){needs.interval, NULL};
    if (kind->takes & PROFIO_TAKES_SOURCES && !argument(given, OPTION_TOP))
        arguments.top = FUNCTIONS_WITH_SOURCE;
    return kind->takes & PROFIO_TAKES_IMAGE && names_folder(argument(given, OPTION_OUTPUT))
               ? write_folder(&arguments, needs.flags, options.flags)
               : write_file(&arguments, kind, needs.flags, &options);
}

const struct command export_command = {
    .name = "export",
    .operands = "--to KIND " OPTIONAL_CAPTURES,
    .summary = "an HTML report, or a file for pprof, flame graphs or dashboards",
    .description =
        "Writes the profile with its names, so that it opens with no binaries at hand.\n"
        "--interval is for trace, html and ndjson by time, and --top for prometheus (20)\n"
        "and the sources in html (1000). For gmon, -o may be a folder for all images.",
    .example = "profio export --to html -r target-root -o report.html run.pmclog",
    .groupings = "function, line, address, image, process, thread, cpu, tags or time; ndjson takes "
                 "them as report does, and folded and grafana as callgraph does",
    .groups = GROUP_TO | GROUP_EXPORT | GROUP_BY | GROUP_INLINE | GROUP_INTERVAL | GROUP_SOURCES |
              GROUP_TOP_AND_LABEL | GROUP_IMAGES | GROUP_CAPTURE | GROUP_FILTER,
    .run_alone = run,
};
