/* Downloads from debuginfod servers, through libdebuginfod. */
#ifndef SYMBOLS_FILES_FETCHER_H
#define SYMBOLS_FILES_FETCHER_H

#include <profio/fetcher.h>

#include "symbols/image/image.h"

enum download_kind {
    DOWNLOAD_DEBUG_FILE,
    DOWNLOAD_EXECUTABLE,
    DOWNLOAD_SOURCE
};

struct download {
    enum download_kind kind;
    const char *build_id; /* in lower case */
    const char *name;     /* the source file's path, or else the image's for messages */
};

/* Asks for each thing only once. `path` gets its place in the cache, which lasts as long as the
 * fetcher; or NULL. False when memory runs out. */
bool fetcher_download(struct profio_fetcher *fetcher, struct download download, const char **path);

/* Takes a download out of the cache again, and warns why. False when memory runs out. */
bool fetcher_reject(struct profio_fetcher *fetcher, struct download download, const char *path,
                    const char *reason);

#endif
