#ifndef FORMATS_SETTINGS_H
#define FORMATS_SETTINGS_H

#include "formats/format.h"

/* Reads a list of "KEY=VALUE", which may be NULL. */
enum profio_status settings_read(struct settings *settings, const char *const *pairs,
                                 struct profio_error *error);

#endif
