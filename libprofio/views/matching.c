#include "views/matching.h"

#include <string.h>

#include "base/text.h"
#include "symbols/names/identical_code.h"
#include "symbols/names/load.h"
#include "views/clones.h"
#include "views/cost.h"

#define LEAST_KINSHIP 0.25

enum {
    MOST_PROBES = 200, /* symbols that are looked up to compare two files */
    MOST_PAIRS = 10000 /* of leftover images that are compared so */
};

/* The images that count as one. */
struct group {
    struct profile_image *images[SIDES]; /* the most sampled, or NULL */
    struct group *twin;                  /* into which it was merged, or NULL */
};

struct job {
    struct matching *matching;
    const struct profio_profile *const *profiles;
    struct table paths[SIDES]; /* of the sampled images */
    VECTOR(void *) orphans;    /* the groups that have a file only before */
    struct table folded;       /* a key, to that of a function that it was folded with */
    size_t pairs;              /* that have been compared */
};

static bool is_sampled(const struct profile_image *image)
{
    return image && image->samples.anywhere > 0;
}

/* By its path where both sides have that, and otherwise by its name without a library's version. */
static struct group *group_of(struct job *job, const struct profile_image *image, enum side side)
{
    const char *name = image->role == ROLE_KERNEL ? "\nkernel" : image->name;
    size_t length = strlen(name);
    if (!table_find(&job->paths[!side], name, length)) {
        name = text_base_name(name);
        const char *version = strstr(name, ".so.");
        length = version ? (size_t)(version - name) + strlen(".so") : strlen(name);
    }
    struct group *group = table_get(&job->matching->groups, name, length, sizeof *group, NULL);
    return group && group->twin ? group->twin : group;
}

static bool list_paths(struct job *job, struct profile_image *image, enum side side)
{
    return table_intern(&job->paths[side], image->name) != NULL;
}

static bool join_group(struct job *job, struct profile_image *image, enum side side)
{
    struct group *group = group_of(job, image, side);
    if (!group)
        return false;
    if (!group->images[side] ||
        image_share_compare(&image->samples, &group->images[side]->samples) < 0)
        group->images[side] = image;
    return true;
}

static bool for_each_image(struct job *job,
                           bool (*visit)(struct job *, struct profile_image *, enum side))
{
    for (enum side side = BEFORE; side < SIDES; side++) {
        const struct table *images = &job->profiles[side]->images.by_name;
        for (size_t i = 0; i < table_count(images); i++)
            if (is_sampled(table_at(images, i)) && !visit(job, table_at(images, i), side))
                return false;
    }
    return true;
}

/* Start-up code and stubs, which unrelated programs share. */
static bool is_commonplace(const char *name)
{
    return (name[0] == '_' && name[1] != 'Z' && name[1] != 'R') || strchr(name, '@') ||
           strcmp(name, "main") == 0 || strcmp(name, "frame_dummy") == 0 ||
           text_ends_with(name, "_tm_clones");
}

/* The share of a's functions that b has too. */
static double kinship(const struct image *a, const struct image *b)
{
    size_t count = a->functions.spans.count, probes = MIN_OF(count, MOST_PROBES), tried = 0,
           found = 0;
    for (size_t i = 0; i < probes; i++) {
        const char *name = a->functions.spans.items[(uint64_t)i * count / probes].function.name;
        if (is_commonplace(name))
            continue;
        tried++;
        found += functions_named(&b->functions, name, strlen(name)) != NULL;
    }
    return share_of(found, tried);
}

/* The file of a group that only this side has, or NULL. */
static struct image *leftover(const struct group *group, enum side side)
{
    return !group->twin && !group->images[!side] && group->images[side]
               ? group->images[side]->found.image
               : NULL;
}

/* A program that was renamed, such as app-old and app-new, shares many names with its twin. */
static bool adopt_twin(struct job *job, struct group *group)
{
    struct image *after = leftover(group, AFTER);
    struct group *best = NULL;
    double closest = LEAST_KINSHIP;
    for (size_t i = 0; after && i < job->orphans.count && job->pairs < MOST_PAIRS; i++) {
        struct image *before = leftover(job->orphans.items[i], BEFORE);
        if (!before)
            continue;
        job->pairs++;
        if (!functions_index_names(&before->functions) || !functions_index_names(&after->functions))
            return false;
        double closeness = (kinship(before, after) + kinship(after, before)) / 2;
        best = closeness > closest ? job->orphans.items[i] : best;
        closest = MAX_OF(closest, closeness);
    }
    if (best) {
        best->twin = group;
        group->images[BEFORE] = best->images[BEFORE];
    }
    return true;
}

static bool has_names(const struct profile_image *image)
{
    const struct image *file = image->found.image;
    return file && file->functions.spans.count > 0 &&
           image->blocked.anywhere < image->samples.anywhere;
}

/* Its functions would all seem new or gone. */
static bool is_lopsided(const struct group *group)
{
    return group->images[BEFORE] && group->images[AFTER] &&
           has_names(group->images[BEFORE]) != has_names(group->images[AFTER]);
}

/* Whether that side's file alone is stripped, and has samples that it cannot name. */
static bool is_poorer(const struct group *group, enum side side)
{
    return group->images[BEFORE] && group->images[AFTER] && has_names(group->images[BEFORE]) &&
           has_names(group->images[AFTER]) && group->images[side]->unnamed.anywhere > 0 &&
           image_is_stripped(group->images[side]->found.image) &&
           !image_is_stripped(group->images[!side]->found.image);
}

/* Leaves `name` NULL where the other side could not have had it. False when memory runs out. */
static bool find_common_name(const struct group *group, const struct routine *routine,
                             enum side side, const char **name)
{
    enum side other = side == BEFORE ? AFTER : BEFORE;
    *name = group && !is_lopsided(group) ? routine->name : NULL;
    if (!*name || !is_poorer(group, other))
        return true;
    struct function_table *functions = &group->images[other]->found.image->functions;
    if (!functions_index_names(functions))
        return false;
    if (!functions_named(functions, routine->symbol, strlen(routine->symbol)))
        *name = NULL;
    return true;
}

/* Go and JIT compilers make no parts or copies, and their names may end in any word. */
static size_t length_to_match(const struct routine *routine, const char *name)
{
    const struct image *file = routine->image ? routine->image->found.image : NULL;
    bool keeps_all = file && (file->is_generated || routine->image->wanted.is_written_later ||
                              image_is_go(file));
    return keeps_all ? strlen(name) : length_without_clone(name);
}

/* The group's number and the name. NULL when memory runs out. */
static const char *key_for(struct job *job, const struct group *group,
                           const struct routine *routine, const char *name)
{
    return arena_format(&job->matching->matches.arena, "%zu %.*s",
                        group ? (size_t)table_index(group) + 1 : 0,
                        name ? (int)length_to_match(routine, name) : 0, name ? name : "");
}

/* The key that stands for all that were folded with this one on either side. */
static const char *leading_key(const struct job *job, const char *key)
{
    const char *const *leader;
    while (key && (leader = table_find(&job->folded, key, strlen(key))) != NULL)
        key = *leader;
    return key;
}

/* A build that folds two functions cannot tell them apart, so neither can the diff. */
static bool join_folded(struct job *job, const struct routine *routine, enum side side)
{
    const struct group *group = group_of(job, routine->image, side);
    const char *leader =
        group ? leading_key(job, key_for(job, group, routine, routine->name)) : NULL;
    for (size_t i = 0; leader && i < routine->other_names.count; i++) {
        const char *other =
            leading_key(job, key_for(job, group, routine, routine->other_names.items[i]));
        if (other && strcmp(other, leader) == 0)
            continue;
        const char **link =
            other ? table_get(&job->folded, other, strlen(other), sizeof *link, NULL) : NULL;
        if (!link)
            return false;
        *link = leader;
    }
    return leader != NULL;
}

static bool join_all_folded(struct job *job)
{
    for (int side = AFTER; side >= BEFORE; side--) {
        const struct table *routines = &job->profiles[side]->routines;
        for (size_t i = 0; i < table_count(routines); i++) {
            const struct routine *routine = table_at(routines, i);
            if (routine->other_names.count > 0 && is_sampled(routine->image) &&
                !join_folded(job, routine, (enum side)side))
                return false;
        }
    }
    return true;
}

/* The row names all that one side has folded into it. */
static bool label_match(struct job *job, struct match *match, const struct routine *routine)
{
    if (!match->routine.name || routine->other_names.count == 0 ||
        (match->routine.label != match->routine.name) ||
        strncmp(routine->name, match->routine.name, strlen(match->routine.name)) != 0)
        return true;
    match->routine.other_names = routine->other_names;
    match->routine.label =
        label_with_other_names(&job->matching->matches.arena, match->routine.name,
                               routine->other_names.items, routine->other_names.count);
    return match->routine.label != NULL;
}

static struct match *match_for(struct job *job, const struct routine *routine, enum side side)
{
    struct table *matches = &job->matching->matches;
    struct group *group = is_sampled(routine->image) ? group_of(job, routine->image, side) : NULL;
    const char *name;
    if ((is_sampled(routine->image) && !group) || !find_common_name(group, routine, side, &name))
        return NULL;
    const char *key = leading_key(job, key_for(job, group, routine, name));
    bool added;
    struct match *match = key ? table_get(matches, key, strlen(key), sizeof *match, &added) : NULL;
    if (!match || !added)
        return match;
    match->routine = name ? *routine : (struct routine){.label = "[unresolved]"};
    if (!group)
        return match;
    match->routine.image = group->images[group->images[AFTER] ? AFTER : BEFORE];
    for (enum side each = BEFORE; each < SIDES; each++)
        match->images[each] = group->images[each] ? group->images[each]->name : NULL;
    match->routine.other_names = (struct text_list){0};
    match->routine.name = name ? strchr(key, ' ') + 1 : NULL;
    match->routine.label =
        name ? match->routine.name : routine_label_image(&matches->arena, match->routine.image);
    return match->routine.label ? match : NULL;
}

static int compare_matches(const void *left, const void *right)
{
    return routine_compare(*(void *const *)left, *(void *const *)right);
}

/* The ids are first the numbers of the matches, and then their ranks. */
static bool rank(struct job *job)
{
    struct ranking *ranking = &job->matching->ranking;
    struct table *matches = &job->matching->matches;
    for (int side = AFTER; side >= BEFORE; side--) {
        const struct table *routines = &job->profiles[side]->routines;
        uint32_t *ids = ranking->ids[side] = calloc(table_count(routines) + 1, sizeof *ids);
        for (size_t i = 0; ids && i < table_count(routines); i++) {
            struct match *match = match_for(job, table_at(routines, i), (enum side)side);
            if (!match || !label_match(job, match, table_at(routines, i)))
                return false;
            ids[i] = table_index(match);
        }
        if (!ids)
            return false;
    }
    for (size_t i = 0; i < table_count(matches); i++)
        if (!vector_push(&ranking->routines, table_at(matches, i)))
            return false;
    vector_sort(&ranking->routines, compare_matches);
    for (size_t i = 0; i < ranking->routines.count; i++)
        ((struct match *)table_at(matches, table_index(ranking_at(ranking, i))))->id = (uint32_t)i;
    for (enum side side = BEFORE; side < SIDES; side++)
        for (size_t i = 0; i < table_count(&job->profiles[side]->routines); i++)
            ranking->ids[side][i] = ((struct match *)table_at(matches, ranking->ids[side][i]))->id;
    return true;
}

static void warn_of_group(const struct group *group, struct warnings *warnings)
{
    if (group->twin)
        warnings_add(
            warnings, "paired-images", NOTICE, NULL,
            "%s before is compared with %s after, since they have many functions in common",
            group->images[BEFORE]->name, group->twin->images[AFTER]->name);
    for (enum side side = BEFORE; side < SIDES; side++) {
        if (is_lopsided(group) && !has_names(group->images[side]))
            warnings_add(warnings, "unnamed-side", NOTICE, NULL,
                         "%s has no names %s, so it is compared as a whole",
                         group->images[side]->name, side_name(side));
        if (is_poorer(group, side))
            warnings_add(warnings, "unnamed-side", NOTICE, NULL,
                         "%s is stripped %s, so the functions that it lacks are compared as one",
                         group->images[side]->name, side_name(side));
    }
}

bool matching_make(struct matching *matching, const struct profio_profile *const profiles[SIDES],
                   struct warnings *warnings)
{
    struct job job = {.matching = matching, .profiles = profiles};
    struct table *groups = &matching->groups;
    bool ok = for_each_image(&job, list_paths) && for_each_image(&job, join_group);
    for (size_t i = 0; ok && i < table_count(groups); i++)
        ok = !leftover(table_at(groups, i), BEFORE) ||
             vector_push(&job.orphans, table_at(groups, i));
    for (size_t i = 0; ok && i < table_count(groups); i++)
        ok = adopt_twin(&job, table_at(groups, i));
    free(job.orphans.items);
    ok = ok && join_all_folded(&job) && rank(&job);
    for (size_t i = 0; ok && i < table_count(groups); i++)
        warn_of_group(table_at(groups, i), warnings);
    table_free(&job.folded);
    table_free(&job.paths[BEFORE]);
    table_free(&job.paths[AFTER]);
    return ok;
}

void matching_free(struct matching *matching)
{
    ranking_free(&matching->ranking);
    table_free(&matching->matches);
    table_free(&matching->groups);
}
