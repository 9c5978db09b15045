#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "commands/commands.h"
#include "support/captures.h"
#include "support/gmon_folder.h"
#include "support/groupings.h"
#include "support/messages.h"
#include "support/output.h"

#define TAKES(option) (1u << (option))
#define PARTICULAR                                                                                 \
    (TAKES(OPTION_BY) | TAKES(OPTION_INTERVAL) | TAKES(OPTION_SAMPLES) |                           \
     TAKES(OPTION_ONLY_IMAGE) | TAKES(OPTION_SOURCE_DIR) | TAKES(OPTION_SOURCE_MAP))

_Static_assert(OPTION_TOP <= 32, "TAKES needs a bit for each option ahead of this one");

enum {
    FUNCTIONS_WITH_SOURCE = 1000
};

static const struct kind {
    const char *name;
    size_t profile_flags;
    unsigned options; /* of the particular ones */
    bool is_binary;
} kinds[] = {
    {"pprof", PROFIO_READ_LINES, 0, true},
    {"folded", PROFIO_MERGE_TASKS, TAKES(OPTION_SAMPLES), false},
    {"callgrind", PROFIO_MERGE_TASKS | PROFIO_READ_LINES, TAKES(OPTION_SAMPLES), false},
    {"gmon", PROFIO_MERGE_TASKS, TAKES(OPTION_SAMPLES) | TAKES(OPTION_ONLY_IMAGE), true},
    {"speedscope", PROFIO_MERGE_TASKS | PROFIO_READ_LINES, TAKES(OPTION_SAMPLES), false},
    {"trace", PROFIO_SUM_READINGS | PROFIO_KEEP_SAMPLES, TAKES(OPTION_INTERVAL), false},
    {"ndjson", PROFIO_KEEP_CAPTURES, TAKES(OPTION_BY), false},
    {"prometheus", PROFIO_SUM_READINGS, 0, false},
    {"grafana", PROFIO_MERGE_TASKS, TAKES(OPTION_SAMPLES), false},
    {"html", PROFIO_READ_LINES | PROFIO_SUM_READINGS | PROFIO_KEEP_CALL_SITES,
     TAKES(OPTION_INTERVAL) | TAKES(OPTION_SOURCE_DIR) | TAKES(OPTION_SOURCE_MAP), false},
};

static const struct kind *find_kind(const struct arguments *arguments)
{
    const char *name = argument(arguments, OPTION_TO);
    const struct kind *kind = NULL;
    for (size_t i = 0; name && i < sizeof kinds / sizeof kinds[0]; i++)
        kind = strcmp(kinds[i].name, name) == 0 ? &kinds[i] : kind;
    if (!name)
        say("export needs --to KIND: %s", export_command.kinds);
    else if (!kind)
        say("cannot export --to %s; expected %s", name, export_command.kinds);
    for (enum option_id id = 0; kind && id < OPTION_TOP; id++) {
        if (PARTICULAR & ~kind->options & TAKES(id) && argument(arguments, id)) {
            say("--to %s has no use for --%s", name, arguments_name(id));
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
    enum exit_status status = captures_fold(arguments, profile_flags, &folder.profile);
    if (status == EXIT_DONE)
        status = gmon_folder_write(&folder);
    if (status == EXIT_DONE && folder.written == 0) {
        say("no image has named samples for gprof");
        status = EXIT_FAILED;
    }
    profio_profile_free(folder.profile);
    return status;
}

static enum exit_status write_file(const struct arguments *arguments, const struct kind *kind,
                                   size_t profile_flags,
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
        status = captures_fold(arguments, profile_flags, &profile);
    if (status == EXIT_DONE)
        status = say_outcome(profio_write_export(output.writer, profile, options, &error), &error);
    profio_profile_free(profile);
    return output_close(&output, status);
}

static enum exit_status run(const struct arguments *given)
{
    const struct kind *kind = find_kind(given);
    const struct grouping *grouping = kind ? groupings_find(given) : NULL;
    if (!grouping)
        return EXIT_USAGE;
    struct arguments arguments = *given;
    const char *automatic[] = {"auto", NULL};
    if (kind->options & TAKES(OPTION_INTERVAL) && !argument(given, OPTION_INTERVAL))
        arguments.values[OPTION_INTERVAL] = automatic;
    if (kind->options & TAKES(OPTION_SOURCE_DIR) && !argument(given, OPTION_TOP))
        arguments.top = FUNCTIONS_WITH_SOURCE;
    size_t flags =
        kind->profile_flags | (kind->options & TAKES(OPTION_BY) ? groupings_flags(grouping, given)
                                                                : arguments_inline_flag(given));
    struct profio_export_options options = {
        .size = sizeof options,
        .flags = argument(given, OPTION_SAMPLES) ? PROFIO_EXPORT_SAMPLES : 0,
        .image = argument(given, OPTION_ONLY_IMAGE),
        .by = grouping->by,
        .source_dirs = given->values[OPTION_SOURCE_DIR],
        .source_maps = given->values[OPTION_SOURCE_MAP]};
    return kind->options & TAKES(OPTION_ONLY_IMAGE) && names_folder(argument(given, OPTION_OUTPUT))
               ? write_folder(&arguments, flags, options.flags)
               : write_file(&arguments, kind, flags, &options);
}

const struct command export_command = {
    .name = "export",
    .operands = "--to KIND CAPTURE...",
    .summary = "an HTML report, or a file for pprof, flame graphs or dashboards",
    .description =
        "Writes the profile with its names, so that it opens with no binaries at hand.\n"
        "--by is for ndjson, --interval for trace and html, and --top for prometheus (20)\n"
        "and the sources in html (1000). For gmon, -o may be a folder for all images.",
    .example = "profio export --to html -r target-root -o report.html run.pmclog",
    .groupings = GROUPINGS,
    .kinds =
        "html, pprof, folded, callgrind, gmon, speedscope, trace, ndjson, prometheus or grafana",
    .groups = GROUP_KIND | GROUP_EXPORT | GROUP_ROWS | GROUP_INLINE | GROUP_SERIES | GROUP_SOURCES |
              GROUP_DOCUMENT | GROUP_FILES | GROUP_CAPTURE | GROUP_FILTER,
    .run_alone = run,
};
