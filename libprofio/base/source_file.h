/* Source files, positions in them, and their text. */
#ifndef BASE_SOURCE_FILE_H
#define BASE_SOURCE_FILE_H

#include <profio/common.h>

#include "base/lines.h"
#include "base/md5.h"
#include "base/table.h"

struct source_file {
    const char *path;        /* as the debug data spells it */
    const char *identity;    /* group by this pointer: spellings that differ by ".." share it */
    const uint8_t *checksum; /* the MD5 of what was compiled, or NULL */
};

struct source_line {
    const struct source_file *file; /* NULL if unknown */
    uint32_t number;                /* 0 if unknown, or if the compiler made up the code */
};

static inline bool source_line_is_known(struct source_line line)
{
    return line.file && line.number;
}

static inline const char *source_line_path(struct source_line line)
{
    return line.file ? line.file->path : NULL;
}

static inline int64_t source_line_number(struct source_line line)
{
    return line.number ? (int64_t)line.number : PROFIO_UNKNOWN;
}

/* A key that is the same for all spellings of one version of a file. */
struct source_version {
    uint64_t identity;
    uint8_t checksum[MD5_SIZE]; /* or zeros */
};

static inline struct source_version source_version_of(const struct source_file *file)
{
    struct source_version version = {(uintptr_t)file->identity, {0}};
    if (file->checksum)
        memcpy(version.checksum, file->checksum, MD5_SIZE);
    return version;
}

/* Why a file that was found is not shown. */
enum source_refusal {
    SOURCE_NOT_REFUSED,
    SOURCE_IS_NO_SOURCE, /* by its name or its size */
    SOURCE_IS_SCRIPT,    /* which may hold settings, and is read only from the user's folders */
    SOURCE_IS_OTHER_VERSION
};

/* A file that is missing or unreadable has no path and no lines, and one that is refused has no
 * lines. */
struct source_text {
    const char *path; /* where it was found, or NULL */
    enum source_refusal refusal;
    int64_t edited_ns; /* when it was last changed, if it lies where it was compiled; else 0 */
    VECTOR(struct text_piece) lines;
};

/* Where to look for a source file that has moved since the build. Either list may be NULL. */
struct source_places {
    const char *const *folders, *const *maps; /* "OLD=NEW" */
};

#endif
