/* Short names for a set of functions that need not be those of one profile. */
#ifndef VIEWS_CORE_SHORT_NAMES_H
#define VIEWS_CORE_SHORT_NAMES_H

#include <profio/names.h>

#include "model/profile.h"

/* Zeroed, it is empty. */
struct profio_names {
    struct table names;  /* whole names, to struct name_entry */
    struct table groups; /* short forms with no marks, to the first struct name_entry that has it */
    struct table labels; /* of folded functions, to their short forms */
    struct table images; /* base names, to the one path that has it, or NULL */
    bool has_failed;     /* some name stayed whole for lack of memory */
    VECTOR(char) scratch;
    struct arena arena;
};

/* Add all functions before asking for a name. These return false when memory runs out. */
bool short_names_add(struct profio_names *names, const struct profio_function *function);
bool short_names_add_profile(struct profio_names *names, const struct profio_profile *profile);

/* Like label_with_other_names, with the short forms of the others. `names` may be NULL. */
const char *short_names_join(struct profio_names *names, struct arena *arena, const char *name,
                             const char *const *others, size_t count);

/* Frees what it holds. */
void short_names_clear(struct profio_names *names);

#endif
