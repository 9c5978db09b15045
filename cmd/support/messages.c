#include "support/messages.h"

#include <stdarg.h>

#include "support/progress.h"

size_t harmless_length(const char *character)
{
    const unsigned char *text = (const unsigned char *)character;
    if (text[0] < 0x80)
        return text[0] >= ' ' && text[0] != 0x7f;
    if (text[0] < 0xc2 || text[0] > 0xf4 || (text[0] == 0xc2 && text[1] < 0xa0))
        return 0;
    size_t length = text[0] < 0xe0 ? 2 : text[0] < 0xf0 ? 3 : 4;
    for (size_t i = 1; i < length; i++)
        if ((text[i] & 0xc0) != 0x80)
            return 0;
    return length;
}

void say(const char *format, ...)
{
    char message[8192], escaped[4 * sizeof message], *end = escaped;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    *end = '\0';
    for (const char *c = message; *c;) {
        size_t length = harmless_length(c);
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
