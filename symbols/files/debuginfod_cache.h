/* The cache of debuginfod's client, which gdb and other tools fill too. libdebuginfod reads it only
 * when it may also use the network, so this repeats its layout. */
#ifndef SYMBOLS_FILES_DEBUGINFOD_CACHE_H
#define SYMBOLS_FILES_DEBUGINFOD_CACHE_H

#include <limits.h>

#include "symbols/files/fetcher.h"
#include "symbols/files/search.h"

/* Whether the cache has the file. `path` then gets its place. */
bool debuginfod_cache_find(struct download download, char path[PATH_MAX]);

/* Whether the file was opened from the cache. */
bool debuginfod_cache_holds(const struct image *file);

/* Older clients note a download that was stopped as a file that no server has. */
void debuginfod_cache_forget_absence(struct download download);

/* Tries the cache's file of that kind. `build_id` may be NULL. False when memory runs out. */
bool debuginfod_cache_try(struct search *search, enum download_kind kind, const char *build_id);

/* Fills the cache with an ELF file, unless it has it. `file` gets it only if it is new, and of the
 * right build. False when memory runs out. */
bool debuginfod_cache_fill(struct symbol_context *context, struct profio_fetcher *fetcher,
                           struct download download, struct image **file);

#endif
