/* Finds and reads source files, which may have moved since the build. */
#ifndef SYMBOLS_SOURCES_SOURCES_H
#define SYMBOLS_SOURCES_SOURCES_H

#include "symbols/image/context.h"

/* The text lies in `arena`, and the caller frees `text->lines`. False when memory runs out. */
bool source_read(const struct symbol_context *context, const struct source_file *file,
                 struct source_places places, struct arena *arena, struct source_text *text);

#endif
