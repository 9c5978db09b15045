/* What every part of libprofio shares: errors, warnings and format-specific details.
 *
 * Rules for the whole API:
 *  - A struct that the library returns by pointer belongs to the library and may grow at its end.
 *  - An options struct starts with its own size; zero means the default, and NULL means all
 *    defaults. A list of strings ends with NULL. Options are only read during the call.
 *  - `error` may be NULL, and so may the handle given to a function that frees it.
 *  - Names from captures and images are raw bytes. Messages are safe to print.
 *  - A handle, with those made from it, is for one thread at a time. Separate ones share nothing.
 */
#ifndef PROFIO_COMMON_H
#define PROFIO_COMMON_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
#define PROFIO_LINKAGE extern "C"
#else
#define PROFIO_LINKAGE extern
#endif

#ifdef __GNUC__
#define PROFIO_API PROFIO_LINKAGE __attribute__((visibility("default")))
#else
#define PROFIO_API PROFIO_LINKAGE
#endif

#define PROFIO_VERSION "2.0.0"

/* Stands for an id, time, offset or count that is not known. */
#define PROFIO_UNKNOWN INT64_MIN

enum profio_status {
    PROFIO_OK,
    PROFIO_END,               /* not an error: there are no more records */
    PROFIO_ERROR_ARGUMENT,    /* the caller passed something malformed */
    PROFIO_ERROR_SYSTEM,      /* a system call failed; see os_errno */
    PROFIO_ERROR_MEMORY,      /* an allocation failed */
    PROFIO_ERROR_FORMAT,      /* the file is empty, or not of a known kind */
    PROFIO_ERROR_UNSUPPORTED, /* a known kind of file, in a version that cannot be read */
    PROFIO_ERROR_DAMAGED,     /* too damaged to yield anything */
    PROFIO_ERROR_LIMIT,       /* the file goes past a documented limit */
    PROFIO_ERROR_ABSENT,      /* the captures do not hold what was asked for */
    PROFIO_ERROR_SATURATED    /* a gate was not told how to compare CPUs that were always busy */
};

struct profio_error {
    enum profio_status status;
    int os_errno;       /* 0 unless a system call failed */
    int64_t offset;     /* bytes into the decompressed file, or PROFIO_UNKNOWN */
    char file[1024];    /* empty when no file is at fault */
    char cause[512];    /* what was expected and what was found */
    char message[1600]; /* "file: offset N: cause" */
};

enum profio_detail_kind {
    PROFIO_DETAIL_TEXT,
    PROFIO_DETAIL_COUNT,
    PROFIO_DETAIL_HEX
};

/* A fact that only some formats have, such as a hardware event code. */
struct profio_detail {
    const char *name;
    enum profio_detail_kind kind;
    uint64_t number;
    const char *text;
};

struct profio_details {
    const struct profio_detail *items;
    size_t count;
};

struct profio_warning {
    const char *code; /* stable; listed in docs/output.md */
    const char *message;
    bool severe; /* damage, or an image that is missing or wrong */
    struct profio_details details;
};

/* The version of the library in use; PROFIO_VERSION is that of the headers. */
PROFIO_API const char *profio_version(void);

#endif
