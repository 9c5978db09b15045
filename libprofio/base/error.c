#include "base/error.h"

#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/text.h"

void error_describe(struct profio_error *error, enum profio_status status, const char *file,
                    int64_t offset, const char *format, ...)
{
    if (!error)
        return;
    char cause[sizeof error->cause];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);

    error->status = status;
    error->os_errno = 0;
    error->offset = offset;
    text_escape(error->file, sizeof error->file, file ? file : "", ESCAPE_CONTROLS);
    text_escape(error->cause, sizeof error->cause, cause, ESCAPE_CONTROLS);

    char place[40] = "";
    if (offset != PROFIO_UNKNOWN)
        snprintf(place, sizeof place, "offset %" PRId64 ": ", offset);
    snprintf(error->message, sizeof error->message, "%s%s%s%s", error->file, file ? ": " : "",
             place, error->cause);
}

void error_describe_errno(struct profio_error *error, const char *file, const char *action)
{
    int number = errno;
    char reason[128];
    if (strerror_r(number, reason, sizeof reason) != 0)
        snprintf(reason, sizeof reason, "error %d", number);
    error_describe(error, number == ENOMEM ? PROFIO_ERROR_MEMORY : PROFIO_ERROR_SYSTEM, file,
                   PROFIO_UNKNOWN, "%s: %s", action, reason);
    if (error)
        error->os_errno = number;
    errno = number;
}
