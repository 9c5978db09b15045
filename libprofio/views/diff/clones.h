/* The parts and copies that compilers, linkers and BOLT make of a function. */
#ifndef VIEWS_DIFF_CLONES_H
#define VIEWS_DIFF_CLONES_H

#include <stddef.h>

/* The length of a function's name without suffixes such as ".isra.0" or " [clone .cold]", which
 * differ from build to build. */
size_t length_without_clone(const char *name);

/* How much of the first `length` bytes of a C++ name lies ahead of its parameters. */
size_t length_without_parameters(const char *name, size_t length);

/* How many of the first `length` bytes of a C++ name without parameters are the type of its result.
 * Only a template has one there, and perf leaves it out. */
size_t length_of_result(const char *name, size_t length);

#endif
