/* Tells source files from others by their names. An image's debug data can name any file, and a
 * stranger's image must not bring a key or a password into a report. */
#ifndef SYMBOLS_SOURCES_SOURCE_NAMES_H
#define SYMBOLS_SOURCES_SOURCE_NAMES_H

#include <stdbool.h>

/* Whether the path is that of a compiled language's source, or of a header. */
bool is_source_name(const char *path);

/* Whether the path is that of a script. JIT compilers name those, but they often hold secrets. */
bool is_script_name(const char *path);

#endif
