#include "views/core/ranking.h"

#include "base/text.h"

static int compare_functions(const void *left, const void *right)
{
    const struct profio_function *a = *(void *const *)left, *b = *(void *const *)right;
    int order = function_compare(a, b);
    return order ? order : COMPARE(a->id, b->id);
}

const char *image_lasting_name(const char *path)
{
    static const char *const prefixes[] = {"", "/usr", "/usr/local"};
    static const char *const folders[] = {"/bin/",         "/sbin/",        "/lib/",
                                          "/lib32/",       "/lib64/",       "/libexec/",
                                          "/boot/kernel/", "/boot/modules/"};
    const char *name = path ? text_base_name(path) : NULL;
    for (size_t i = 0; path && i < COUNT_OF(prefixes) * COUNT_OF(folders); i++) {
        const char *prefix = prefixes[i / COUNT_OF(folders)],
                   *folder = folders[i % COUNT_OF(folders)];
        if (!text_starts_with(path, prefix) || !text_starts_with(path + strlen(prefix), folder))
            continue;
        /* Debian has a further folder for each machine, such as x86_64-linux-gnu. */
        const char *rest = path + strlen(prefix) + strlen(folder),
                   *system = strstr(rest, "-linux-");
        if (rest == name || (system && system < name && strchr(rest, '/') + 1 == name))
            return path;
    }
    return name;
}

static int compare_lasting_images(const struct profio_function *a, const struct profio_function *b)
{
    return text_compare(image_lasting_name(a->image), image_lasting_name(b->image));
}

static int compare_series(const void *left, const void *right)
{
    const struct profio_function *a = *(void *const *)left, *b = *(void *const *)right;
    int order = strcmp(a->label, b->label);
    order = order ? order : compare_lasting_images(a, b);
    return order ? order : compare_functions(left, right);
}

static bool share_rank(const struct profio_function *a, const struct profio_function *b,
                       enum rank_by by)
{
    return by != RANK_EACH && strcmp(a->label, b->label) == 0 &&
           (by == RANK_BY_LABEL || compare_lasting_images(a, b) == 0);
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
    vector_sort(&ranking->functions,
                by == RANK_BY_LABEL_AND_IMAGE ? compare_series : compare_functions);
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
