#include "views/ranking.h"

#include "base/text.h"

static int compare_routines(const void *left, const void *right)
{
    const struct routine *a = *(void *const *)left, *b = *(void *const *)right;
    int order = routine_compare(a, b);
    return order ? order : COMPARE(table_index(a), table_index(b));
}

static bool are_alike(const struct routine *a, const struct routine *b, enum likeness likeness)
{
    return likeness != LIKE_ITSELF && strcmp(a->label, b->label) == 0 &&
           (likeness == LIKE_LABEL || text_compare(routine_image(a), routine_image(b)) == 0);
}

bool ranking_make(struct ranking *ranking, const struct profio_profile *profile,
                  enum likeness likeness)
{
    size_t count = table_count(&profile->routines), kept = 0;
    uint32_t *ids = ranking->ids[BEFORE] = calloc(count + 1, sizeof *ids);
    if (!ids)
        return false;
    for (size_t i = 0; i < count; i++)
        if (!vector_push(&ranking->routines, table_at(&profile->routines, i)))
            return false;
    vector_sort(&ranking->routines, compare_routines);
    for (size_t i = 0; i < count; i++) {
        const struct routine *routine = ranking_at(ranking, i);
        if (kept == 0 || !are_alike(ranking_at(ranking, kept - 1), routine, likeness))
            ranking->routines.items[kept++] = routine;
        ids[table_index(routine)] = (uint32_t)kept - 1;
    }
    ranking->routines.count = kept;
    return true;
}

void ranking_free(struct ranking *ranking)
{
    free(ranking->ids[BEFORE]);
    free(ranking->ids[AFTER]);
    free(ranking->routines.items);
}
