/* The image source of a profile that has named stacks. It answers for their images from the tables,
 * and passes the others on to the source that reads files. */
#ifndef FOLD_NAMED_SOURCE_H
#define FOLD_NAMED_SOURCE_H

#include "fold/builder.h"

/* Puts it in the place of the profile's source, once the profile has its functions. False when
 * memory runs out. */
bool named_source_install(const struct builder *builder);

#endif
