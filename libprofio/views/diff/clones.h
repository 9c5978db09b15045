/* The parts and copies that compilers, linkers and BOLT make of a function. */
#ifndef VIEWS_DIFF_CLONES_H
#define VIEWS_DIFF_CLONES_H

#include <stddef.h>

/* The length of a function's name without suffixes such as ".isra.0" or " [clone .cold]", which
 * differ from build to build. */
size_t length_without_clone(const char *name);

#endif
