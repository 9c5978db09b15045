#include "browse/browser.h"
#include "browse/terminal.h"
#include "commands/commands.h"
#include "support/captures.h"
#include "support/messages.h"
#include "support/progress.h"

static enum exit_status run(const struct arguments *arguments)
{
#ifdef WITHOUT_ncursesw
    (void)arguments;
    say("this profio was built without ncursesw, which browse needs; use `profio report`");
    return EXIT_FAILED;
#else
    /* --time only sets the first range, so that the timeline can choose any other. */
    struct arguments own = arguments_without(arguments, OPTION_TIME);
    struct profio_profile *profile = NULL;
    enum exit_status status = arguments_make_filter(&own);
    struct profio_grouping grouping = arguments_grouping(arguments);
    struct profio_profile_options needs = {.flags = arguments_inline_flag(arguments)};
    struct profio_error error;
    if (status == EXIT_DONE)
        status = say_outcome(profio_grouping_needs(&grouping, &needs, &error), &error);
    if (status == EXIT_DONE)
        status = terminal_check();
    if (status == EXIT_DONE)
        status = captures_read_profile(&own,
                                       (needs.flags & ~(size_t)PROFIO_MERGE_TASKS) |
                                           PROFIO_KEEP_CALL_SITES | PROFIO_KEEP_SAMPLES |
                                           PROFIO_KEEP_READINGS,
                                       &profile);
    progress_end();
    if (status == EXIT_DONE)
        status = browser_run(arguments, profile);
    profio_profile_free(profile);
    profio_filter_free(own.filter);
    return status;
#endif
}

const struct command browse_command = {
    .name = "browse",
    .operands = OPTIONAL_CAPTURES,
    .summary = "explore functions, callers, source and time in the terminal",
    .description =
        "Reads the captures once, and starts on the flat profile. Enter opens a function,\n"
        "a shows its source, Escape goes back, q quits, and ? lists the keys.",
    .example = "profio browse -r target-root run.pmclog",
    .is_interactive = true,
    .groups = GROUP_SORT | GROUP_INLINE | GROUP_SOURCES | GROUP_FULL_NAMES | GROUP_IMAGES |
              GROUP_CAPTURE | GROUP_FILTER,
    .run_alone = run,
};
