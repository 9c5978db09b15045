/* Finds and reads source files, which may have moved since the build. */
#ifndef SYMBOLS_SOURCES_H
#define SYMBOLS_SOURCES_H

#include "base/input.h"
#include "base/lines.h"
#include "symbols/context.h"

struct source_text {
    const char *path; /* where it was found, or NULL */
    struct input input;
    VECTOR(struct text_piece) lines;
};

/* Set the first three and zero the rest. */
struct sources {
    const struct symbol_context *context;
    const char *const *folders, *const *maps; /* "OLD=NEW"; either list may be NULL */
    struct table files;
};

/* A file that is missing or unreadable has no path and no lines. NULL when memory runs out. */
const struct source_text *sources_get(struct sources *sources, const struct source_file *file);

void sources_free(struct sources *sources);

#endif
