#include "base/names.h"

#include <string.h>

const char *names_claim(struct table *taken, const char *name)
{
    bool added;
    size_t *repeats = table_get(taken, name, strlen(name), sizeof *repeats, &added);
    const void *claimed = repeats;
    while (claimed && !added) {
        const char *numbered = arena_format(&taken->arena, "%s#%zu", name, ++*repeats + 1);
        if (!numbered)
            return NULL;
        claimed = table_get(taken, numbered, strlen(numbered), sizeof *repeats, &added);
    }
    return claimed ? table_key(claimed) : NULL;
}
