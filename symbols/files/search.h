/* A search for one file, which tries a series of places until it has ended. */
#ifndef SYMBOLS_FILES_SEARCH_H
#define SYMBOLS_FILES_SEARCH_H

#include "symbols/files/open.h"

struct found_image {
    struct image *image; /* or NULL */
    const char *fault;   /* why a file that is there cannot be used, or NULL */
    const char *change;  /* how `image` shows that it is no longer what ran, or NULL */
    bool is_unconfirmed; /* the capture's build id may have been read from the wrong file */
    bool is_same_file;   /* its inode and its time show that it is the very file that ran */
    struct text_list tried;
};

struct search {
    struct symbol_context *context;
    const char *pack_root; /* the tree of a capture's pack, which then takes the sysroot's place */
    /* Judges each file that opens. It calls search_accept or search_refuse, or neither to skip the
     * file in silence. A search with no check ends at the first file, usable or not. */
    bool (*check)(struct search *search, struct image *file);
    const void *subject;    /* for `check` */
    bool may_be_compressed; /* also tries each name with .xz, .zst and .gz */
    bool is_quiet;          /* lists a place as tried only if a file is there */
    bool is_for_debug_file; /* such a file takes its image's addresses, so it cannot be shared */

    struct found_image found;
    bool ended;
};

/* `check` and `subject` may be NULL. The three options start as false. */
struct search search_start(struct symbol_context *context,
                           bool (*check)(struct search *, struct image *), const void *subject);

/* The target's tree, or NULL for this host. */
static inline const char *search_root(const struct search *search)
{
    return search->pack_root ? search->pack_root : search->context->sysroot;
}

#define search_format(search, ...) arena_format(&(search)->context->arena, __VA_ARGS__)

/* Copies a build id in lower case. False if it is NULL, or is not safe to use in a path. */
bool build_id_for_path(char out[BUILD_ID_TEXT_SIZE], const char *build_id);

/* The rest return false when memory runs out, and do nothing once the search has ended. A path that
 * is NULL counts as a failed allocation, so the result of search_format can be passed as it is. */

bool search_accept(struct search *search, struct image *file);

/* Keeps the first reason, for the user. */
bool search_refuse(struct search *search, const char *format, ...) PRINTF_LIKE(2, 3);

/* Tries `path` inside the tree `root`, or on this host if that is NULL. */
bool search_try(struct search *search, const char *root, const char *path);

/* Tries `path` below each of the user's folders of debug files, unless it has "..". */
bool search_try_user_dirs(struct search *search, const char *path);

/* The same, and then below /usr/lib/debug in the sysroot, or on this host if there is none. */
bool search_try_debug_dirs(struct search *search, const char *path);

/* Only lists a place as tried. */
bool search_note_tried(struct search *search, const char *root, const char *path);

#endif
