/* The one list of formats. */
#ifndef FORMATS_FORMAT_TABLE_H
#define FORMATS_FORMAT_TABLE_H

#include "formats/core/format.h"

/* Ends with NULL. */
extern const struct format *const format_table[];

#endif
