#include "base/options.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

#include "base/error.h"
#include "base/text.h"

enum profio_status options_read(void *options, size_t size, const void *given,
                                struct profio_error *error)
{
    memset(options, 0, size);
    if (!given)
        return PROFIO_OK;
    size_t given_size;
    memcpy(&given_size, given, sizeof given_size);
    if (given_size < sizeof given_size)
        return fail(error, PROFIO_ERROR_ARGUMENT, NULL, "the options do not start with their size");
    for (size_t i = size; i < given_size; i++)
        if (((const unsigned char *)given)[i] != 0)
            return fail(error, PROFIO_ERROR_ARGUMENT, NULL,
                        "an option is set that libprofio " PROFIO_VERSION " does not have");
    memcpy(options, given, MIN_OF(size, given_size));
    return PROFIO_OK;
}

enum profio_status options_check_pairs(const char *const *pairs, const char *what, const char *form,
                                       struct profio_error *error)
{
    for (; pairs && *pairs; pairs++) {
        const char *value = text_pair_value(*pairs);
        if (!value || !*value)
            return fail(error, PROFIO_ERROR_ARGUMENT, NULL, "%s '%s' is not of the form %s", what,
                        *pairs, form);
    }
    return PROFIO_OK;
}

enum profio_status options_read_percent(const char *text, const char *what, double *share,
                                        struct profio_error *error)
{
    int64_t billionths = 0;
    size_t length = text ? strlen(text) - text_ends_with(text, "%") : 0;
    bool is_number = !text || (length > 0 && text_to_ns(text, length, &billionths));
    *share = (double)billionths / NS_PER_SECOND / 100;
    return is_number && *share <= 1
               ? PROFIO_OK
               : fail(error, PROFIO_ERROR_ARGUMENT, NULL,
                      "%s '%s': expected percent from 0 to 100, such as 0.5", what, text);
}

enum profio_status options_read_interval(const char *text, uint64_t *ns, struct profio_error *error)
{
    int64_t given = 0;
    if (text && strcmp(text, "auto") != 0 &&
        (!text_to_duration(text, strlen(text), &given) || given == 0))
        return fail(error, PROFIO_ERROR_ARGUMENT, NULL,
                    "interval '%s': expected seconds above 0, such as 0.5, or a time with its "
                    "unit, such as 100ms",
                    text);
    *ns = (uint64_t)given;
    return PROFIO_OK;
}

enum profio_status options_check_folders(const char *const *paths, struct profio_error *error)
{
    struct stat file;
    for (; paths && *paths; paths++) {
        errno = ENOTDIR;
        if (stat(*paths, &file) != 0 || !S_ISDIR(file.st_mode))
            return fail_errno(error, *paths, "cannot search");
    }
    return PROFIO_OK;
}

enum profio_status options_check_sources(const char *const *folders, const char *const *maps,
                                         struct profio_error *error)
{
    enum profio_status status = options_check_pairs(maps, "source map", "OLD=NEW", error);
    return status == PROFIO_OK ? options_check_folders(folders, error) : status;
}
