#include <string.h>

#include "commands/commands.h"
#include "support/build_list.h"
#include "support/messages.h"

/* An option of the side before, and the one that it replaces there. */
struct replacement {
    enum option_id own, shared;
};

static const struct replacement image_options[] = {
    {OPTION_BEFORE_SYSROOT, OPTION_SYSROOT}, {OPTION_BEFORE_KERNEL, OPTION_KERNEL},
    {OPTION_BEFORE_ELF, OPTION_ELF},         {OPTION_BEFORE_MODULE_DIR, OPTION_MODULE_DIR},
    {OPTION_BEFORE_IMAGE, OPTION_IMAGE},     {OPTION_COUNT, OPTION_COUNT}};

static const struct replacement filter_options[] = {
    {OPTION_BEFORE_PID, OPTION_PID},       {OPTION_BEFORE_TID, OPTION_TID},
    {OPTION_BEFORE_COMM, OPTION_COMM},     {OPTION_BEFORE_CPU, OPTION_CPU},
    {OPTION_BEFORE_THREAD, OPTION_THREAD}, {OPTION_BEFORE_TIME, OPTION_TIME},
    {OPTION_COUNT, OPTION_COUNT}};

static bool has_any(const struct arguments *arguments, const struct replacement *options)
{
    while (options->own != OPTION_COUNT && !argument(arguments, options->own))
        options++;
    return options->own != OPTION_COUNT;
}

static void replace_options(struct arguments *before, const struct replacement *options)
{
    for (; options->own != OPTION_COUNT; options++)
        if (argument(before, options->own))
            before->values[options->shared] = before->values[options->own];
}

/* Those of --before-image, then those of --image with other names. */
static const char **join_images(struct build_list *builds, const struct arguments *arguments)
{
    const char **own = arguments->values[OPTION_BEFORE_IMAGE],
               **shared = arguments->values[OPTION_IMAGE];
    size_t own_count = list_length(own), count = own_count;
    const char **all = build_list_alloc(builds, own_count + list_length(shared) + 1, sizeof *all);
    memcpy(all, own, own_count * sizeof *all);
    for (; *shared; shared++) {
        bool is_replaced = false;
        for (size_t i = 0; i < own_count; i++)
            is_replaced |= strncmp(own[i], *shared, strcspn(*shared, "=") + 1) == 0;
        if (!is_replaced)
            all[count++] = *shared;
    }
    return all;
}

static enum exit_status read_sides(struct build_list *builds, const struct arguments *arguments)
{
    size_t count = list_length(arguments->operands),
           splits = list_length(arguments->values[OPTION_VS]),
           split = splits ? arguments->before_vs[0] : count == 2;
    bool is_one_capture = count == 1 && !splits && has_any(arguments, filter_options);
    if (splits > 1)
        say("--vs may be given only once");
    else if (is_one_capture && has_any(arguments, image_options))
        say("one capture has one set of images, so only the --before filters apply");
    else if (!is_one_capture && (split == 0 || split == count))
        say("expected two captures, or BEFORE... --vs AFTER..., or one with a --before filter");
    else
        build_list_split(builds, arguments, (size_t[]){0, split, count}, 2);
    if (!builds->items)
        return EXIT_USAGE;
    struct arguments *before = &builds->items[0].arguments, *after = &builds->items[1].arguments;
    before->side = "before";
    after->side = "after";
    before->operands = is_one_capture ? after->operands : before->operands;
    replace_options(before, image_options);
    replace_options(before, filter_options);
    before->values[OPTION_IMAGE] = join_images(builds, arguments);
    return build_list_read(builds, arguments, is_one_capture);
}

static enum exit_status run(const struct arguments *arguments, struct profio_writer *writer)
{
    struct build_list builds = {0};
    size_t regressions = 0;
    enum exit_status status = read_sides(&builds, arguments);
    if (status == EXIT_DONE) {
        struct profio_diff_options options = {.size = sizeof options,
                                              .fail_above = argument(arguments, OPTION_FAIL_ABOVE),
                                              .per = argument(arguments, OPTION_PER),
                                              .work = builds.work,
                                              .work_count = builds.work_count,
                                              .work_unit = argument(arguments, OPTION_WORK_UNIT)};
        struct profio_error error;
        enum profio_status outcome = profio_write_diff(
            writer, builds.profiles[0], builds.profiles[1], &options, &regressions, &error);
        status = say_outcome(outcome, &error);
        if (outcome == PROFIO_ERROR_SATURATED)
            say("give --per run if each run did the same work, or the work that each did with "
                "--work LIST; if the load was fixed and the CPUs kept up, give --per second");
    }
    build_list_free(&builds);
    return status == EXIT_DONE && regressions > 0 ? EXIT_REGRESSION : status;
}

const struct command diff_command = {
    .name = "diff",
    .operands = "BEFORE... --vs AFTER...",
    .summary = "which costs changed, and whether that is more than noise",
    .description = "Compares the total cost, and each function's own cost and that with its\n"
                   "callees. Each capture is one run, and two captures need no --vs. The image\n"
                   "options and filters serve both sides, unless a --before option replaces them.",
    .example = "profio diff --before-sysroot old -r new --fail-above 2 a1 a2 a3 --vs b1 b2 b3",
    .kinds = "html, folded or grafana, in place of --format",
    .kind_names = (const char *const[]){"html", "folded", "grafana", NULL},
    .groups = GROUP_DIFF | GROUP_COMPARE | GROUP_TO | GROUP_INLINE | GROUP_TOP_AND_LABEL |
              GROUP_IMAGES | GROUP_BEFORE | GROUP_CAPTURE | GROUP_FILTER | GROUP_BEFORE_FILTER,
    .run = run,
};
