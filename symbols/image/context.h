/* What the images of one profile or symbolizer share. A zeroed context can be closed. */
#ifndef SYMBOLS_IMAGE_CONTEXT_H
#define SYMBOLS_IMAGE_CONTEXT_H

#include "base/files.h"
#include "base/source_file.h"
#include "base/warnings.h"

struct image;

struct symbol_context {
    const char *sysroot;      /* or NULL */
    const char *real_sysroot; /* with links resolved; "" if the sysroot is "/" */
    const char **debug_dirs;
    struct mounts mounts;
    const char *pack_root; /* the tree of a capture's own pack, once an image was found in one */
    const char *home;      /* the user's, or NULL */
    bool demangles;
    size_t jobs;
    void (*opened)(void *data, const char *path); /* or NULL */
    void *opened_data;
    struct profio_fetcher *fetcher; /* or NULL */
    bool fetches_debug_files;       /* as they are needed, and not by the images' costs */

    VECTOR(void *) images;        /* every struct image that was opened */
    struct table shared_files;    /* by real path, the files that searches have opened */
    struct table kernel_listings; /* by path, each kallsyms that was opened, or NULL */
    struct table demangled, files;
    /* Its keys are the identities of source files. Each has the first image that named it. */
    struct table file_owners;
    struct warnings warnings; /* from the symbols and DWARF that are read on demand */
    struct arena arena;
};

/* Interns the file whose path is the parts joined by slashes. `checksum` and all parts but the last
 * may be NULL, and so may `owner`. Returns NULL when memory runs out. */
const struct source_file *context_source_file(struct symbol_context *context, struct image *owner,
                                              const char *const *parts, size_t count,
                                              const uint8_t *checksum);

/* Whether this machine's own files may be used at all. */
static inline bool context_allows_host(const struct symbol_context *context)
{
    return !context->sysroot || !context->real_sysroot[0];
}

/* The end of a remedy for a missing file. `build_id` may be NULL. */
static inline const char *context_fetching_advice(const struct symbol_context *context,
                                                  const char *build_id)
{
    return build_id && !context->fetcher ? ", or try --debuginfod" : "";
}

static inline void context_note_opened(const struct symbol_context *context, const char *path)
{
    if (context->opened)
        context->opened(context->opened_data, path);
}

/* Close the images first. */
void context_close(struct symbol_context *context);

#endif
