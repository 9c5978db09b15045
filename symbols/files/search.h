/* One look for a file, through a series of places. */
#ifndef SYMBOLS_FILES_SEARCH_H
#define SYMBOLS_FILES_SEARCH_H

#include "symbols/image/image.h"

/* Set `context`, and perhaps the next five, and zero the rest. */
struct search {
    struct symbol_context *context;
    /* Says why a file will not do, or gives NULL. "" passes over it in silence. With a check the
     * search goes on past such files, and without one it ends at the first file, usable or not. */
    const char *(*check)(struct search *search, const struct image *file);
    const void *subject;
    bool may_be_compressed; /* also tries each name with .xz, .zst and .gz */
    bool is_quiet;          /* lists a place as tried only if a file is there */
    bool is_for_debug_file; /* which gets its image's numbering, and so cannot be shared */

    struct found_image found;
    bool ended, failed; /* `failed`: memory ran out */
};

/* Like arena_format, but a failure ends the search and gives "". */
const char *search_format(struct search *search, const char *format, ...) PRINTF_LIKE(2, 3);

/* Each of these does nothing once the search has ended. */

/* Tries `path` inside the tree `root`, or on this host if that is NULL. */
void search_try(struct search *search, const char *root, const char *path);

/* Tries `path` below each of the user's folders of debug files, unless it has "..". */
void search_try_user_dirs(struct search *search, const char *path);

/* The same, and then below usr/lib/debug in the sysroot, or this host's if there is none. */
void search_try_debug_dirs(struct search *search, const char *path);

/* The same for the names that a build id gives. */
void search_try_build_id(struct search *search, const char *build_id);

/* The same for a file in perf's caches, such as "/elf", or "" as old versions have it. */
void search_try_caches(struct search *search, const char *build_id, const char *name);

/* A path inside the tree `root`, or on this host if that is NULL. */
struct rooted_path {
    const char *root, *path;
};

/* perf's caches are the user's folders of debug files, and then .debug in the sysroot or in the
 * home folder. A place has no path if there is none. */
size_t search_cache_count(const struct search *search);
struct rooted_path search_cache_place(struct search *search, size_t index, const char *build_id,
                                      const char *name);

void search_note_tried(struct search *search, const char *place);
void search_note_place(struct search *search, const char *root, const char *path);

/* The length of a file's name without .xz, .zst or .gz. */
size_t uncompressed_name_length(const char *name);

#endif
