#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "commands/commands.h"
#include "support/captures.h"
#include "support/messages.h"

static size_t length_of(const char *const *list)
{
    size_t length = 0;
    while (list[length])
        length++;
    return length;
}

/* Those of --before-image, then those of --image with other names. NULL when memory runs out. */
static const char **join_images(const struct arguments *arguments)
{
    const char **own = arguments->values[OPTION_BEFORE_IMAGE],
               **shared = arguments->values[OPTION_IMAGE];
    size_t own_count = length_of(own), count = own_count;
    const char **all = calloc(own_count + length_of(shared) + 1, sizeof *all);
    if (!all)
        return NULL;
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

static enum exit_status fold_before(const struct arguments *arguments, size_t count, size_t flags,
                                    struct profio_profile **profile)
{
    static const enum option_id pairs[][2] = {{OPTION_BEFORE_SYSROOT, OPTION_SYSROOT},
                                              {OPTION_BEFORE_KERNEL, OPTION_KERNEL},
                                              {OPTION_BEFORE_ELF, OPTION_ELF},
                                              {OPTION_BEFORE_MODULE_DIR, OPTION_MODULE_DIR}};
    struct arguments side = *arguments;
    side.side = "before";
    for (size_t i = 0; i < sizeof pairs / sizeof pairs[0]; i++)
        if (argument(arguments, pairs[i][0]))
            side.values[pairs[i][1]] = arguments->values[pairs[i][0]];
    side.values[OPTION_IMAGE] = join_images(arguments);
    side.operands = calloc(count + 1, sizeof *side.operands);
    enum exit_status status;
    if (side.values[OPTION_IMAGE] && side.operands) {
        memcpy(side.operands, arguments->operands, count * sizeof *side.operands);
        status = captures_read_profile(&side, flags, profile);
    } else {
        status = say_out_of_memory();
    }
    free(side.values[OPTION_IMAGE]);
    free(side.operands);
    return status;
}

/* A side from an older shim includes the cost of its hooks, so the other must too. */
static size_t flag_to_match_hooks(const struct profio_profile *other)
{
    const struct profio_event_totals *totals;
    for (size_t i = 0; (totals = profio_profile_event(other, i)) != NULL; i++)
        if (totals->event->hooks == PROFIO_HOOKS_UNMEASURED)
            return PROFIO_KEEP_HOOK_COST;
    return 0;
}

static bool can_be_read_again(const char *const *paths, size_t count)
{
    struct stat file;
    for (size_t i = 0; i < count; i++)
        if (strcmp(paths[i], "-") == 0 || stat(paths[i], &file) != 0 || !S_ISREG(file.st_mode))
            return false;
    return true;
}

static enum exit_status fold_sides(const struct arguments *arguments, size_t count,
                                   struct profio_profile **before, struct profio_profile **after)
{
    size_t flags = PROFIO_MERGE_TASKS | PROFIO_KEEP_CAPTURES | arguments_inline_flag(arguments);
    enum exit_status status = fold_before(arguments, count, flags, before);
    if (status != EXIT_DONE)
        return status;
    struct arguments side = *arguments;
    side.side = "after";
    side.operands += count;
    size_t hook_flag = flag_to_match_hooks(*before);
    status = captures_read_profile(&side, flags | hook_flag, after);
    if (status != EXIT_DONE || hook_flag || !flag_to_match_hooks(*after) ||
        !can_be_read_again(arguments->operands, count))
        return status;
    profio_profile_free(*before);
    *before = NULL;
    side = *arguments;
    side.is_quiet = true; /* its warnings have been printed */
    return fold_before(&side, count, flags | PROFIO_KEEP_HOOK_COST, before);
}

/* Sets how many of the operands are of the side before. */
static enum exit_status split(const struct arguments *arguments, size_t *before)
{
    size_t count = length_of(arguments->operands);
    *before = argument(arguments, OPTION_VS) ? arguments->before_vs : count == 2;
    if (*before > 0 && *before < count)
        return captures_check(arguments);
    say("expected two captures, or BEFORE... --vs AFTER...");
    return EXIT_USAGE;
}

static enum exit_status run(const struct arguments *arguments, struct profio_writer *writer)
{
    struct profio_diff_options options = {.size = sizeof options,
                                          .fail_above = argument(arguments, OPTION_FAIL_ABOVE)};
    size_t count, regressions = 0;
    struct profio_profile *before = NULL, *after = NULL;
    struct profio_error error;
    enum exit_status status = split(arguments, &count);
    if (status == EXIT_DONE)
        status = fold_sides(arguments, count, &before, &after);
    if (status == EXIT_DONE) {
        captures_check_event_names(arguments,
                                   (const struct profio_profile *[]){before, after, NULL});
        status = say_outcome(
            profio_write_diff(writer, before, after, &options, &regressions, &error), &error);
    }
    profio_profile_free(before);
    profio_profile_free(after);
    return status == EXIT_DONE && regressions > 0 ? EXIT_REGRESSION : status;
}

const struct command diff_command = {
    .name = "diff",
    .operands = "BEFORE... --vs AFTER...",
    .summary = "what changed, and whether that is more than noise",
    .description = "Compares each function's share of the samples. Each capture is one run, and\n"
                   "two captures need no --vs. The image options serve both sides, unless a\n"
                   "--before option replaces them.",
    .example = "profio diff --before-sysroot old -r new --fail-above 2 a1 a2 a3 --vs b1 b2 b3",
    .kinds = "html, folded or grafana, in place of --format",
    .groups = GROUP_DIFF | GROUP_TO | GROUP_INLINE | GROUP_TOP_AND_LABEL | GROUP_IMAGES |
              GROUP_BEFORE | GROUP_CAPTURE | GROUP_FILTER,
    .run = run,
};
