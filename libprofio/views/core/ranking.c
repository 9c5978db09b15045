#include "views/core/ranking.h"

#include "base/text.h"

static int compare_functions(const void *left, const void *right)
{
    const struct profio_function *a = *(void *const *)left, *b = *(void *const *)right;
    int order = function_compare(a, b);
    return order ? order : COMPARE(a->id, b->id);
}

static bool share_rank(const struct profio_function *a, const struct profio_function *b,
                       enum rank_by by)
{
    return by != RANK_EACH && strcmp(a->label, b->label) == 0 &&
           (by == RANK_BY_LABEL || text_compare(a->image, b->image) == 0);
}

bool ranking_init(struct ranking *ranking, const struct profio_profile *profile, enum rank_by by)
{
    size_t count = profile->listed_functions.count, kept = 0;
    *ranking =
        (struct ranking){.ranks = calloc(profile->shared.functions.count, sizeof *ranking->ranks)};
    if (!ranking->ranks)
        return false;
    for (size_t i = 0; i < count; i++)
        if (!vector_push(&ranking->functions, profile->listed_functions.items[i]))
            return false;
    vector_sort(&ranking->functions, compare_functions);
    for (size_t i = 0; i < count; i++) {
        const struct profio_function *function = ranking_at(ranking, i);
        if (kept == 0 || !share_rank(ranking_at(ranking, kept - 1), function, by))
            ranking->functions.items[kept++] = function;
        ranking->ranks[function->id] = (uint32_t)kept - 1;
    }
    ranking->functions.count = kept;
    return true;
}

void ranking_free(struct ranking *ranking)
{
    free(ranking->ranks);
    free(ranking->functions.items);
}
