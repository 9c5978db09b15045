#include "support/captures.h"

#include <string.h>

#include "support/fetching.h"
#include "support/messages.h"
#include "support/opener.h"
#include "support/pipe_copies.h"
#include "support/progress.h"
#include "support/warnings.h"

enum {
    MOST_FETCHING_ROUNDS = 8 /* each may unwind into a further image */
};

enum exit_status captures_check(const struct arguments *arguments)
{
    size_t dashes = 0;
    for (const char **operand = arguments->operands; *operand; operand++)
        dashes += strcmp(*operand, "-") == 0;
    if (!arguments->operands[0])
        say("no capture given, and no " DEFAULT_CAPTURE
            " here; name a file, or - for standard input");
    else if (dashes > 1)
        say("standard input can be read only once");
    else
        return EXIT_DONE;
    return EXIT_USAGE;
}

static bool has_event(const struct profio_profile *const *profiles, const char *name)
{
    const struct profio_event_totals *totals;
    for (; *profiles; profiles++)
        for (size_t i = 0; (totals = profio_profile_event(*profiles, i)) != NULL; i++)
            if (strcmp(totals->event->name, name) == 0)
                return true;
    return false;
}

void captures_check_event_names(const struct arguments *arguments,
                                const struct profio_profile *const *profiles)
{
    for (const char **pair = arguments->values[OPTION_EVENT_NAME]; *pair; pair++)
        if (!has_event(profiles, strchr(*pair, '=') + 1))
            say("warning: --event-name %s matches no event", *pair);
}

enum exit_status captures_warn(const struct arguments *arguments,
                               const struct profio_profile *profile)
{
    enum exit_status status = EXIT_DONE;
    struct warning_printer printer;
    warnings_start(&printer, arguments);
    const struct profio_warning *warning;
    for (size_t i = 0; (warning = profio_profile_warning(profile, i)) != NULL; i++)
        warnings_print(&printer, warning, &status);
    warnings_end(&printer);
    if (!arguments->side)
        captures_check_event_names(arguments, (const struct profio_profile *[]){profile, NULL});
    return status;
}

static enum exit_status fold_once(const struct arguments *arguments, const int *copies,
                                  size_t flags, struct profio_profile **profile)
{
    struct profio_error error;
    struct profio_image_options images = arguments_image_options(arguments);
    struct profio_profile_options options = {
        .size = sizeof options,
        .images = &images,
        .filter = arguments->filter,
        .flags = flags | (argument(arguments, OPTION_NO_REPAIR) ? PROFIO_NO_REPAIR : 0),
        .interval = argument(arguments, OPTION_INTERVAL),
        .top = arguments->functions_with_lines};
    progress_enter("opening the images", NULL);
    enum exit_status status = say_outcome(profio_profile_create(&options, profile, &error), &error);
    struct opener opener;
    opener_init(&opener, arguments, copies);
    while (status == EXIT_DONE && arguments->operands[opener.given]) {
        struct profio_reader *reader;
        status = opener_next(&opener, &reader);
        if (status == EXIT_DONE)
            status = say_outcome(profio_profile_add(*profile, reader, &error), &error);
        profio_reader_close(reader);
    }
    opener_close(&opener);
    progress_enter("naming the addresses", NULL);
    if (status == EXIT_DONE)
        status = say_outcome(profio_profile_finish(*profile, &error), &error);
    return status;
}

/* Only a finished profile shows which images cost most, so the captures are read again. */
static enum exit_status fold_and_fetch(const struct arguments *arguments, size_t flags,
                                       struct profio_profile **profile)
{
    int *copies;
    enum exit_status status = pipe_copies_make(arguments->operands, &copies);
    for (size_t round = 0, count = 1; status == EXIT_DONE && count > 0; round++) {
        struct profio_error error;
        profio_profile_free(*profile);
        status = fold_once(arguments, copies, flags, profile);
        count = 0;
        if (status == EXIT_DONE && round < MOST_FETCHING_ROUNDS)
            status = say_outcome(profio_fetcher_fetch(fetching_fetcher(), *profile, &count, &error),
                                 &error);
    }
    pipe_copies_free(arguments->operands, copies);
    return fetching_warn(arguments, status);
}

enum exit_status captures_fold(const struct arguments *arguments, size_t flags,
                               struct profio_profile **profile)
{
    *profile = NULL;
    enum exit_status status = captures_check(arguments);
    if (status == EXIT_DONE)
        status = fetching_fetcher() ? fold_and_fetch(arguments, flags, profile)
                                    : fold_once(arguments, NULL, flags, profile);
    progress_enter("making the result", NULL);
    return status;
}

enum exit_status captures_read_profile(const struct arguments *arguments, size_t flags,
                                       struct profio_profile **profile)
{
    enum exit_status status = captures_fold(arguments, flags, profile);
    return status == EXIT_DONE ? captures_warn(arguments, *profile) : status;
}
