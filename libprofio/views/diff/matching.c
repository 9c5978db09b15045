#include "views/diff/matching.h"

#include <string.h>

#include "base/error.h"
#include "base/text.h"
#include "views/core/cost.h"
#include "views/diff/clones.h"

#define LEAST_SIMILARITY 0.25

enum {
    MOST_PROBES = 200, /* symbols that are looked up to compare two files */
    MOST_PAIRS = 10000 /* of leftover images that are compared so */
};

/* The images that count as one. */
struct group {
    const struct profile_image *images[SIDES]; /* the most sampled, or NULL */
    struct group *merged_into;                 /* into which it was merged, or NULL */
};

struct matcher {
    struct matching *matching;
    const struct profio_profile *const *profiles;
    struct table groups;
    struct table paths[SIDES];  /* of the sampled images */
    VECTOR(void *) only_before; /* the groups that have a file only before */
    struct table merged;        /* a key, to that of a function that it was merged with */
    size_t pairs;               /* that have been compared */
    bool reads_files;
    enum profio_status file_status;
    struct profio_error *error;
};

static bool check_files(struct matcher *matcher)
{
    for (enum side side = BEFORE; matcher->file_status == PROFIO_OK && side < SIDES; side++) {
        struct image_source *source = matcher->profiles[side]->shared.image_source;
        matcher->file_status = source->check(source, matcher->error);
    }
    return matcher->file_status == PROFIO_OK;
}

/* Many diffs need no file, and work even if the files have changed. */
static bool start_reading_files(struct matcher *matcher)
{
    return matcher->reads_files || (matcher->reads_files = check_files(matcher));
}

static bool is_sampled(const struct profile_image *image)
{
    return image && image->samples.anywhere > 0;
}

/* By its path where both sides have that, and otherwise by its name without a library's version. */
static struct group *group_of(struct matcher *matcher, const struct profile_image *image,
                              enum side side)
{
    const char *name = image->is_kernel ? "\nkernel" : image->name;
    size_t length = strlen(name);
    if (!table_find(&matcher->paths[!side], name, length)) {
        name = text_base_name(name);
        const char *version = strstr(name, ".so.");
        length = version ? (size_t)(version - name) + strlen(".so") : strlen(name);
    }
    struct group *group = table_get(&matcher->groups, name, length, sizeof *group, NULL);
    return group && group->merged_into ? group->merged_into : group;
}

static bool list_paths(struct matcher *matcher, const struct profile_image *image, enum side side)
{
    return table_intern(&matcher->paths[side], image->name) != NULL;
}

static bool join_group(struct matcher *matcher, const struct profile_image *image, enum side side)
{
    struct group *group = group_of(matcher, image, side);
    if (!group)
        return false;
    if (!group->images[side] ||
        image_share_compare(&image->samples, &group->images[side]->samples) < 0)
        group->images[side] = image;
    return true;
}

static bool for_each_image(struct matcher *matcher,
                           bool (*visit)(struct matcher *, const struct profile_image *, enum side))
{
    for (enum side side = BEFORE; side < SIDES; side++) {
        const struct profio_profile *profile = matcher->profiles[side];
        for (uint32_t id = 0; id < profile->images.count; id++)
            if (is_sampled(profile_image(profile, id)) &&
                !visit(matcher, profile_image(profile, id), side))
                return false;
    }
    return true;
}

/* Start-up code and stubs, which unrelated programs share. */
static bool is_startup_code(const char *name)
{
    return (name[0] == '_' && name[1] != 'Z' && name[1] != 'R') || strchr(name, '@') ||
           strcmp(name, "main") == 0 || strcmp(name, "frame_dummy") == 0 ||
           text_ends_with(name, "_tm_clones");
}

static bool has_symbol(struct matcher *matcher, const struct group *group, enum side side,
                       const char *name, bool *is_found)
{
    const struct profio_profile *profile = matcher->profiles[side];
    struct image_source *source = profile->shared.image_source;
    return start_reading_files(matcher) &&
           source->find_symbol(source, (uint32_t)(group->images[side] - profile->images.items),
                               name, NULL, is_found);
}

/* Adds half the share of one side's functions that the other has too. */
static bool add_similarity(struct matcher *matcher, const struct group *const pair[SIDES],
                           enum side side, double *similarity)
{
    const struct profio_profile *profile = matcher->profiles[side];
    const struct profile_image *image = pair[side]->images[side];
    struct image_source *source = profile->shared.image_source;
    size_t count = image->file->function_count, probes = MIN_OF(count, MOST_PROBES), tried = 0,
           found = 0;
    if (!start_reading_files(matcher))
        return false;
    for (size_t i = 0; i < probes; i++) {
        const char *name = source->function_name(source, (uint32_t)(image - profile->images.items),
                                                 (size_t)((uint64_t)i * count / probes));
        bool is_found;
        if (is_startup_code(name))
            continue;
        if (!has_symbol(matcher, pair[!side], !side, name, &is_found))
            return false;
        tried++;
        found += is_found;
    }
    *similarity += share_of(found, tried) / 2;
    return true;
}

/* Whether only this side has the group, and has a file for it. */
static bool is_unpaired(const struct group *group, enum side side)
{
    return !group->merged_into && !group->images[!side] && group->images[side] &&
           group->images[side]->file;
}

/* A program that was renamed, such as app-old and app-new, shares many names with its other build.
 */
static bool pair_renamed(struct matcher *matcher, struct group *group)
{
    struct group *best = NULL;
    double closest = LEAST_SIMILARITY;
    for (size_t i = 0;
         is_unpaired(group, AFTER) && i < matcher->only_before.count && matcher->pairs < MOST_PAIRS;
         i++) {
        const struct group *pair[SIDES] = {matcher->only_before.items[i], group};
        double similarity = 0;
        if (!is_unpaired(pair[BEFORE], BEFORE))
            continue;
        matcher->pairs++;
        if (!add_similarity(matcher, pair, BEFORE, &similarity) ||
            !add_similarity(matcher, pair, AFTER, &similarity))
            return false;
        best = similarity > closest ? matcher->only_before.items[i] : best;
        closest = MAX_OF(closest, similarity);
    }
    if (best) {
        best->merged_into = group;
        group->images[BEFORE] = best->images[BEFORE];
    }
    return true;
}

static bool has_names(const struct profile_image *image)
{
    return image->file && image->file->function_count > 0 &&
           image->blocked.anywhere < image->samples.anywhere;
}

/* Its functions would all seem new or gone. */
static bool has_names_on_one_side(const struct group *group)
{
    return group->images[BEFORE] && group->images[AFTER] &&
           has_names(group->images[BEFORE]) != has_names(group->images[AFTER]);
}

/* Whether that side's file alone is stripped, and has samples that it cannot name. */
static bool has_fewer_names(const struct group *group, enum side side)
{
    return group->images[BEFORE] && group->images[AFTER] && has_names(group->images[BEFORE]) &&
           has_names(group->images[AFTER]) && group->images[side]->unnamed.anywhere > 0 &&
           group->images[side]->file->is_stripped && !group->images[!side]->file->is_stripped;
}

/* Leaves `name` NULL where the other side could not have had it. False when memory runs out. */
static bool find_common_name(struct matcher *matcher, const struct group *group,
                             const struct profio_function *function, enum side side,
                             const char **name)
{
    bool is_known = group && function->name && !has_names_on_one_side(group);
    if (is_known && has_fewer_names(group, !side) &&
        !has_symbol(matcher, group, !side, function->symbol, &is_known))
        return false;
    *name = is_known ? function->name : NULL;
    return true;
}

/* The group's number and the name. Go and JIT compilers make no clones, and their names may end in
 * any word. NULL when memory runs out. */
static const char *key_for(struct matcher *matcher, const struct group *group,
                           const struct profile_image *image, const char *name)
{
    size_t length = !name ? 0 : image->has_clones ? length_without_clone(name) : strlen(name);
    return arena_format(&matcher->matching->matches.arena, "%zu %.*s",
                        group ? (size_t)table_index(group) + 1 : 0, (int)length, name ? name : "");
}

/* The key that stands for all that were merged with this one on either side. */
static const char *leading_key(const struct matcher *matcher, const char *key)
{
    const char *const *leader;
    while (key && (leader = table_find(&matcher->merged, key, strlen(key))) != NULL)
        key = *leader;
    return key;
}

/* A build whose linker merged two functions cannot tell them apart, so neither can the diff. */
static bool join_merged(struct matcher *matcher, const struct profio_function *function,
                        enum side side)
{
    const struct profile_image *image = function_image(matcher->profiles[side], function);
    const struct group *group = group_of(matcher, image, side);
    const char *leader =
        group ? leading_key(matcher, key_for(matcher, group, image, function->name)) : NULL;
    for (size_t i = 0; leader && i < function->other_name_count; i++) {
        const char *other =
            leading_key(matcher, key_for(matcher, group, image, function->other_names[i]));
        if (other && strcmp(other, leader) == 0)
            continue;
        const char **link =
            other ? table_get(&matcher->merged, other, strlen(other), sizeof *link, NULL) : NULL;
        if (!link)
            return false;
        *link = leader;
    }
    return leader != NULL;
}

static bool join_all_merged(struct matcher *matcher, enum side side)
{
    const struct profio_profile *profile = matcher->profiles[side];
    for (size_t i = 0; i < profile->listed_functions.count; i++) {
        const struct profio_function *function = profile->listed_functions.items[i];
        if (function->other_name_count > 0 && is_sampled(function_image(profile, function)) &&
            !join_merged(matcher, function, side))
            return false;
    }
    return true;
}

/* The row names all that one side has merged into it. */
static bool label_match(struct matcher *matcher, struct profio_function *match,
                        const struct profio_function *function)
{
    if (!match->name || function->other_name_count == 0 || match->label != match->name ||
        !text_starts_with(function->name, match->name))
        return true;
    match->other_names = function->other_names;
    match->other_name_count = function->other_name_count;
    match->label = label_with_other_names(&matcher->matching->matches.arena, match->name,
                                          match->other_names, match->other_name_count);
    return match->label != NULL;
}

static struct match *match_for(struct matcher *matcher, const struct profio_function *function,
                               enum side side)
{
    struct table *matches = &matcher->matching->matches;
    const struct profile_image *image = function_image(matcher->profiles[side], function);
    struct group *group = is_sampled(image) ? group_of(matcher, image, side) : NULL;
    const char *name;
    if ((is_sampled(image) && !group) || !find_common_name(matcher, group, function, side, &name))
        return NULL;
    const char *key = leading_key(matcher, key_for(matcher, group, image, name));
    bool added;
    struct match *match = key ? table_get(matches, key, strlen(key), sizeof *match, &added) : NULL;
    if (!match || !added)
        return match;
    match->entry = *function_entry(
        name ? function : profile_function(matcher->profiles[side], UNRESOLVED_FUNCTION));
    if (!group)
        return match;
    struct profio_function *shown = &match->entry.function;
    match->before_image = group->images[BEFORE] ? group->images[BEFORE]->name : NULL;
    shown->image = group->images[AFTER] ? group->images[AFTER]->name : match->before_image;
    shown->kernel = function->kernel;
    shown->other_name_count = 0;
    shown->name = name ? strchr(key, ' ') + 1 : NULL;
    shown->label = name ? shown->name : label_unresolved(&matches->arena, shown->image);
    return shown->label ? match : NULL;
}

/* Until the matches are sorted, a function's rank is the index of its match. */
static bool match_side(struct matcher *matcher, enum side side)
{
    const struct profio_profile *profile = matcher->profiles[side];
    uint32_t *ranks = matcher->matching->rankings[side].ranks =
        calloc(profile->shared.functions.count, sizeof *ranks);
    for (size_t i = 0; ranks && i < profile->listed_functions.count; i++) {
        const struct profio_function *function = profile->listed_functions.items[i];
        struct match *match = match_for(matcher, function, side);
        if (!match || !label_match(matcher, &match->entry.function, function))
            return false;
        ranks[function->id] = table_index(match);
    }
    return ranks != NULL;
}

static int compare_matches(const void *left, const void *right)
{
    return function_compare(*(void *const *)left, *(void *const *)right);
}

static bool rank_matches(const struct matcher *matcher)
{
    struct ranking *rankings = matcher->matching->rankings;
    const struct table *matches = &matcher->matching->matches;
    for (size_t i = 0; i < table_count(matches); i++)
        if (!vector_push(&rankings[AFTER].functions, table_at(matches, i)))
            return false;
    vector_sort(&rankings[AFTER].functions, compare_matches);
    rankings[BEFORE].functions = rankings[AFTER].functions;
    for (uint32_t rank = 0; rank < table_count(matches); rank++)
        ((struct profio_function *)table_at(matches,
                                            table_index(ranking_at(&rankings[AFTER], rank))))
            ->id = rank;
    for (enum side side = BEFORE; side < SIDES; side++)
        for (size_t id = 0; id < matcher->profiles[side]->shared.functions.count; id++)
            rankings[side].ranks[id] =
                ((const struct profio_function *)table_at(matches, rankings[side].ranks[id]))->id;
    return true;
}

static bool warn_of_group(const struct group *group, struct warnings *warnings)
{
    bool ok = !group->merged_into ||
              warnings_add(
                  warnings, "paired-images", NOTICE, NULL,
                  "%s before is compared with %s after, since they have many functions in common",
                  group->images[BEFORE]->name, group->merged_into->images[AFTER]->name);
    for (enum side side = BEFORE; ok && side < SIDES; side++) {
        if (has_names_on_one_side(group) && !has_names(group->images[side]))
            ok = warnings_add(warnings, "unnamed-side", NOTICE, NULL,
                              "%s has no names %s, so it is compared as a whole",
                              group->images[side]->name, side_name(side));
        else if (has_fewer_names(group, side))
            ok = warnings_add(
                warnings, "unnamed-side", NOTICE, NULL,
                "%s is stripped %s, so the functions that it lacks are compared as one",
                group->images[side]->name, side_name(side));
    }
    return ok;
}

enum profio_status matching_init(struct matching *matching,
                                 const struct profio_profile *const profiles[SIDES],
                                 struct warnings *warnings, struct profio_error *error)
{
    *matching = (struct matching){0};
    struct matcher matcher = {.matching = matching, .profiles = profiles, .error = error};
    struct table *groups = &matcher.groups;
    bool ok = for_each_image(&matcher, list_paths) && for_each_image(&matcher, join_group);
    for (size_t i = 0; ok && i < table_count(groups); i++)
        ok = !is_unpaired(table_at(groups, i), BEFORE) ||
             vector_push(&matcher.only_before, table_at(groups, i));
    for (size_t i = 0; ok && i < table_count(groups); i++)
        ok = pair_renamed(&matcher, table_at(groups, i));
    ok = ok && join_all_merged(&matcher, AFTER) && join_all_merged(&matcher, BEFORE) &&
         match_side(&matcher, AFTER) && match_side(&matcher, BEFORE) && rank_matches(&matcher);
    for (size_t i = 0; ok && i < table_count(groups); i++)
        ok = warn_of_group(table_at(groups, i), warnings);
    free(matcher.only_before.items);
    table_free(groups);
    table_free(&matcher.merged);
    table_free(&matcher.paths[BEFORE]);
    table_free(&matcher.paths[AFTER]);
    if (ok && matcher.reads_files)
        check_files(&matcher);
    return ok || matcher.file_status != PROFIO_OK ? matcher.file_status : fail_memory(error);
}

void matching_free(struct matching *matching)
{
    free(matching->rankings[BEFORE].ranks);
    ranking_free(&matching->rankings[AFTER]);
    table_free(&matching->matches);
}
