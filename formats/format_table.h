/* The one list of formats, and the checks of the options that depend on it. */
#ifndef FORMATS_FORMAT_TABLE_H
#define FORMATS_FORMAT_TABLE_H

#include "formats/core/format.h"

/* Ends with NULL. */
extern const struct format *const format_table[];

/* Returns NULL if no format has that name. */
const struct format *format_find(const char *name);

/* Like format_find, for a name that the user gave. The error lists the formats. */
enum profio_status format_choose(const char *name, const struct format **format,
                                 struct profio_error *error);

/* Fails unless each pair of the list is "KEY=VALUE" and at least one format accepts it. */
enum profio_status format_check_settings(const char *const *pairs, struct profio_error *error);

/* Returns the file to open for a capture: the main file of a format if `path` is a folder that
 * holds one, and otherwise `path` itself. Returns NULL when memory runs out. */
const char *format_main_path(const char *path, struct arena *arena);

#endif
