#ifndef BASE_NAMES_H
#define BASE_NAMES_H

#include "base/table.h"

/* Returns a unique name: `name` the first time, then "name#2" and so on. `taken` remembers the
 * names and owns the result. Returns NULL when memory runs out. */
const char *names_claim(struct table *taken, const char *name);

#endif
