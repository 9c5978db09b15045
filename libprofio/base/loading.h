/* For the libraries that are loaded only when they are needed, since they would slow every start.
 */
#ifndef BASE_LOADING_H
#define BASE_LOADING_H

#include <dlfcn.h>
#include <stdbool.h>
#include <string.h>

/* NULL on failure; see dlerror. The library stays, even after dlclose. */
static inline void *library_load(const char *name)
{
    return dlopen(name, RTLD_LAZY | RTLD_NODELETE);
}

/* ISO C has no conversion from dlsym's result to a pointer to a function. */
static inline bool library_find(void *library, const char *name, void *pointer)
{
    void *found = dlsym(library, name);
    memcpy(pointer, &found, sizeof found);
    return found != NULL;
}

#endif
