#include "captures.h"

#include <string.h>
#include <unistd.h>

#include "messages.h"

enum exit_status captures_check(const struct arguments *arguments)
{
    size_t dashes = 0;
    for (const char **operand = arguments->operands; *operand; operand++)
        dashes += strcmp(*operand, "-") == 0;
    if (!arguments->operands[0])
        say("no capture given; name a file, or - for standard input");
    else if (dashes > 1)
        say("standard input can be read only once");
    else
        return EXIT_DONE;
    return EXIT_USAGE;
}

enum exit_status captures_open(const struct arguments *arguments, const char *operand,
                               struct profio_reader **reader)
{
    struct profio_error error;
    struct profio_reader_options options = {.size = sizeof options,
                                            .format = argument(arguments, OPTION_FROM),
                                            .settings = arguments->values[OPTION_SET],
                                            .event_names = arguments->values[OPTION_EVENT_NAME],
                                            .flags = arguments->reader_flags};
    return say_outcome(
        strcmp(operand, "-") == 0
            ? profio_reader_open_fd(STDIN_FILENO, "standard input", &options, reader, &error)
            : profio_reader_open(operand, &options, reader, &error),
        &error);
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

static enum exit_status warn(const struct arguments *arguments,
                             const struct profio_profile *profile)
{
    enum exit_status status = EXIT_DONE;
    const struct profio_warning *warning;
    for (size_t i = 0; (warning = profio_profile_warning(profile, i)) != NULL; i++)
        say_warning(warning, arguments, &status);
    if (!arguments->side)
        captures_check_event_names(arguments, (const struct profio_profile *[]){profile, NULL});
    return status;
}

enum exit_status captures_fold(const struct arguments *arguments, size_t flags,
                               struct profio_profile **profile)
{
    struct profio_error error;
    struct profio_image_options images = arguments_image_options(arguments);
    struct profio_profile_options options = {.size = sizeof options,
                                             .images = &images,
                                             .filter = arguments->filter,
                                             .flags = flags,
                                             .interval = argument(arguments, OPTION_INTERVAL)};
    *profile = NULL;
    enum exit_status status = captures_check(arguments);
    if (status == EXIT_DONE)
        status = say_outcome(profio_profile_create(&options, profile, &error), &error);
    for (const char **operand = arguments->operands; status == EXIT_DONE && *operand; operand++) {
        struct profio_reader *reader;
        status = captures_open(arguments, *operand, &reader);
        if (status == EXIT_DONE)
            status = say_outcome(profio_profile_add(*profile, reader, &error), &error);
        profio_reader_close(reader);
    }
    if (status == EXIT_DONE)
        status = say_outcome(profio_profile_finish(*profile, &error), &error);
    return status == EXIT_DONE ? warn(arguments, *profile) : status;
}
