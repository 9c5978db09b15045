#include <stdio.h>
#include <string.h>

#include "commands/commands.h"
#include "support/build_list.h"
#include "support/dates.h"
#include "support/inputs.h"
#include "support/messages.h"

#define FOLDER_MARK "{dir}"

static size_t folder_length(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? (size_t)(slash - path) : 0;
}

static bool share_folder(const char *a, const char *b)
{
    return folder_length(a) == folder_length(b) && strncmp(a, b, folder_length(a)) == 0;
}

/* Lists the first operand of each build. Returns their number, or 0 after a message. */
static size_t find_starts(const struct arguments *arguments, size_t *starts)
{
    size_t operands = list_length(arguments->operands), runs = 1, count = 1,
           splits = list_length(arguments->values[OPTION_VS]);
    const char *given = argument(arguments, OPTION_RUNS);
    bool by_folder = given && strcmp(given, "folder") == 0;
    if (splits > 0 && given) {
        say("give --runs or --vs, not both");
        return 0;
    }
    if (!by_folder && arguments_count(arguments, OPTION_RUNS, &runs) != EXIT_DONE)
        return 0;
    if (runs == 0 || operands % runs != 0) {
        say("%zu files do not make builds of %zu each", operands, runs);
        return 0;
    }
    for (; count <= splits; count++)
        starts[count] = arguments->before_vs[count - 1];
    for (size_t i = 1; splits == 0 && i < operands; i++)
        if (by_folder ? !share_folder(arguments->operands[i - 1], arguments->operands[i])
                      : i % runs == 0)
            starts[count++] = i;
    starts[count] = operands;
    bool has_empty = false;
    for (size_t i = 0; i < count; i++)
        has_empty |= starts[i] == starts[i + 1];
    if (count > 1 && !has_empty)
        return count;
    say("expected at least two builds, each with a capture");
    return 0;
}

static const char *put_folder(struct build_list *builds, const char *value, const char *capture)
{
    const char *mark = strstr(value, FOLDER_MARK);
    if (!mark)
        return value;
    size_t size = strlen(value) + strlen(capture) + 1;
    char *made = build_list_alloc(builds, size, 1);
    bool has_folder = strchr(capture, '/') != NULL;
    snprintf(made, size, "%.*s%.*s%s", (int)(mark - value), value,
             has_folder ? (int)folder_length(capture) : 1, has_folder ? capture : ".",
             mark + strlen(FOLDER_MARK));
    return made;
}

/* Each build may have its images beside its captures. */
static void place_images(struct build_list *builds, struct arguments *own)
{
    static const enum option_id ids[] = {OPTION_SYSROOT, OPTION_KERNEL,     OPTION_ELF,
                                         OPTION_IMAGE,   OPTION_MODULE_DIR, OPTION_DEBUG_DIR};
    for (size_t i = 0; i < sizeof ids / sizeof ids[0]; i++) {
        const char **values = own->values[ids[i]];
        size_t count = list_length(values);
        own->values[ids[i]] = build_list_alloc(builds, count + 1, sizeof *values);
        for (size_t j = 0; j < count; j++)
            own->values[ids[i]][j] = put_folder(builds, values[j], own->operands[0]);
    }
    inputs_note_images(own);
}

static enum exit_status read_dates(struct build_list *builds, const struct arguments *arguments,
                                   struct profio_trend_options *options)
{
    const char **items;
    enum exit_status status =
        build_list_read_items(builds, arguments, OPTION_DATES, builds->count, "build", &items);
    if (status != EXIT_DONE || !items)
        return status;
    int64_t *dates = build_list_alloc(builds, builds->count, sizeof *dates);
    options->dates = dates;
    for (size_t i = 0; i < builds->count; i++) {
        dates[i] = PROFIO_UNKNOWN;
        if (strcmp(items[i], "-") != 0 && !date_read(items[i], &dates[i])) {
            say("--dates needs dates such as 2026-03-01 or 2026-03-01T12:30:00+01:00, or seconds "
                "since 1970, not '%s'",
                items[i]);
            return EXIT_USAGE;
        }
    }
    return EXIT_DONE;
}

static enum exit_status read_series(struct build_list *builds, const struct arguments *arguments,
                                    struct profio_trend_options *options)
{
    size_t *starts = build_list_alloc(
        builds, list_length(arguments->operands) + list_length(arguments->values[OPTION_VS]) + 2,
        sizeof *starts);
    size_t count = find_starts(arguments, starts);
    if (count == 0)
        return EXIT_USAGE;
    build_list_split(builds, arguments, starts, count);
    const char **names;
    enum exit_status status =
        build_list_read_items(builds, arguments, OPTION_NAMES, count, "build", &names);
    if (status == EXIT_DONE)
        status = read_dates(builds, arguments, options);
    if (status != EXIT_DONE)
        return status;
    options->names = names;
    for (size_t i = 0; i < count; i++) {
        struct arguments *own = &builds->items[i].arguments;
        own->side = names ? names[i] : own->operands[0];
        place_images(builds, own);
    }
    return build_list_read(builds, arguments, false);
}

static enum exit_status run(const struct arguments *arguments, struct profio_writer *writer)
{
    struct build_list builds = {.closes_images = true};
    struct profio_trend *trend = NULL;
    struct profio_error error;
    struct profio_trend_options options = {.size = sizeof options,
                                           .per = argument(arguments, OPTION_PER),
                                           .work_unit = argument(arguments, OPTION_WORK_UNIT)};
    enum exit_status status = read_series(&builds, arguments, &options);
    options.work = builds.work;
    options.work_count = builds.work_count;
    if (status == EXIT_DONE)
        status =
            say_outcome(profio_trend_create(builds.profiles, &options, &trend, &error), &error);
    if (status == EXIT_DONE)
        status = say_outcome(profio_write_trend(writer, trend, &error), &error);
    profio_trend_free(trend);
    build_list_free(&builds);
    return status;
}

const struct command trend_command = {
    .name = "trend",
    .operands = "CAPTURE...",
    .summary = "the costs of a series of builds, and where each changed",
    .description =
        "Shows the total and the hottest functions over builds, in the order given.\n"
        "Each capture is one build, unless --runs or --vs groups them as runs. In the\n"
        "image options, " FOLDER_MARK " stands for the folder of a build's first capture.",
    .example = "profio trend --runs folder -r '" FOLDER_MARK "/root' builds/*/run*.pmclog",
    .kinds = "html, in place of --format",
    .kind_names = (const char *const[]){"html", NULL},
    .groups = GROUP_TREND | GROUP_COMPARE | GROUP_TO | GROUP_INLINE | GROUP_TOP_AND_LABEL |
              GROUP_IMAGES | GROUP_CAPTURE | GROUP_FILTER,
    .run = run,
};
