#include "messages.h"

#include <stdarg.h>

#include "progress.h"

void say(const char *format, ...)
{
    char message[8192];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    for (char *c = message; *c; c++)
        if ((unsigned char)*c < ' ' || *c == 0x7f)
            *c = '?';
    progress_interrupt(message);
}

enum exit_status say_outcome(enum profio_status status, const struct profio_error *error)
{
    if (status == PROFIO_OK)
        return EXIT_DONE;
    say("%s", error->message);
    return status == PROFIO_ERROR_ARGUMENT ? EXIT_USAGE : EXIT_FAILED;
}

enum exit_status say_out_of_memory(void)
{
    say("out of memory");
    return EXIT_FAILED;
}

void say_warning(const struct profio_warning *warning, const struct arguments *arguments,
                 enum exit_status *status)
{
    bool refused = warning->severe && argument(arguments, OPTION_STRICT);
    if (!arguments->is_quiet)
        say("%s: %s%s%s", refused ? "refused by --strict" : "warning",
            arguments->side ? arguments->side : "", arguments->side ? ": " : "", warning->message);
    if (refused && *status == EXIT_DONE)
        *status = EXIT_STRICT;
}
