/* Finds and reads source files, which may have moved since the build. */
#ifndef SYMBOLS_SOURCES_SOURCES_H
#define SYMBOLS_SOURCES_SOURCES_H

#include "base/lines.h"
#include "base/md5.h"
#include "symbols/image/context.h"

/* Why a file that was found is not shown. */
enum source_refusal {
    SOURCE_NOT_REFUSED,
    SOURCE_IS_NO_SOURCE, /* by its name or its size */
    SOURCE_IS_OTHER_VERSION
};

struct source_text {
    const char *path; /* where it was found, or NULL */
    enum source_refusal refusal;
    int64_t edited_ns; /* when it was last changed, if it lies where it was compiled; else 0 */
    VECTOR(struct text_piece) lines;
};

/* A key that is the same for all spellings of one version of a file. */
struct source_version {
    uint64_t identity;
    uint8_t checksum[MD5_SIZE]; /* or zeros */
};

struct source_version source_version_of(const struct source_file *file);

struct sources {
    const struct symbol_context *context;
    const char *const *folders, *const *maps;
    struct table files;
};

/* Each of `maps` is "OLD=NEW". Both lists end with NULL or are NULL, and must outlast `sources`. */
void sources_init(struct sources *sources, const struct symbol_context *context,
                  const char *const *folders, const char *const *maps);

/* A file that is missing or unreadable has no path and no lines, and one that is refused has no
 * lines. NULL when memory runs out. */
const struct source_text *sources_get(struct sources *sources, const struct source_file *file);

void sources_free(struct sources *sources);

#endif
