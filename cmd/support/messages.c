#include "support/messages.h"

#include <stdarg.h>

#include "support/progress.h"

void say(const char *format, ...)
{
    char message[8192], escaped[4 * sizeof message], *end = escaped;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    *end = '\0';
    for (const char *c = message; *c;) {
        size_t length = profio_printable_length(c);
        end += length ? sprintf(end, "%.*s", (int)length, c)
                      : sprintf(end, "\\x%02x", (unsigned char)*c);
        c += length ? length : 1;
    }
    progress_interrupt(escaped);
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
