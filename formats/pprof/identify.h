/* Tells a pprof profile by its structure, as it has no magic number. */
#ifndef FORMATS_PPROF_IDENTIFY_H
#define FORMATS_PPROF_IDENTIFY_H

#include "formats/core/format.h"

enum confidence pprof_probe(struct bytes bytes, const struct settings *settings);

/* Whether it is one of the older formats of gperftools and Go, which `pprof -proto` converts. */
bool pprof_is_legacy(struct bytes bytes);

#endif
