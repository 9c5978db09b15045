#ifndef BASE_ERROR_H
#define BASE_ERROR_H

#include <profio/common.h>

#include <errno.h>

#include "base/macros.h"

/* Fills in `error`, if there is one. `file` may be NULL. */
void error_describe(struct profio_error *error, enum profio_status status, const char *file,
                    int64_t offset, const char *format, ...) PRINTF_LIKE(5, 6);

/* Each of these describes a failure and yields its status, for `return fail(...)`. */
#define fail_at(error, status, file, offset, ...)                                                  \
    (error_describe(error, status, file, (int64_t)(offset), __VA_ARGS__),                          \
     (enum profio_status)(status))
#define fail(error, status, file, ...) fail_at(error, status, file, PROFIO_UNKNOWN, __VA_ARGS__)
#define fail_memory(error) fail(error, PROFIO_ERROR_MEMORY, NULL, "out of memory")

/* Turns the result of a function that returns false when memory runs out into a status. */
#define fail_memory_unless(succeeded, error) ((succeeded) ? PROFIO_OK : fail_memory(error))

/* libelf and libdw report damage and lack of memory in the same way. Clear errno before calling
 * them, and this tells the two apart. Ask only after a failure: a malloc that succeeds at its
 * second try leaves ENOMEM too. */
static inline bool memory_ran_out(void)
{
    return errno == ENOMEM;
}

/* Describes errno, as "file: action: the text for errno". */
void error_describe_errno(struct profio_error *error, const char *file, const char *action);
#define fail_errno(error, file, action)                                                            \
    (error_describe_errno(error, file, action),                                                    \
     (enum profio_status)(memory_ran_out() ? PROFIO_ERROR_MEMORY : PROFIO_ERROR_SYSTEM))

#endif
