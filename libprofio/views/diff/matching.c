#include "views/diff/matching.h"

#include <string.h>

#include "base/error.h"
#include "base/text.h"
#include "views/core/cost.h"
#include "views/diff/clones.h"

#define LEAST_SIMILARITY 0.25

enum {
    MOST_PAIRS = 10000 /* of leftover images whose names are compared */
};

/* The images that count as one. */
struct group {
    struct group *merged_into;            /* or NULL */
    size_t first, last;                   /* the builds from and up to which it has images */
    bool has_names, has_unstripped_names; /* in any build */
    bool *lacks_names;                    /* by build */
    const struct profile_image *images[]; /* by build: the most sampled, or NULL */
};

struct path_count {
    size_t builds, last_build; /* that have sampled it; the second counts from 1 */
};

struct matcher {
    struct matching *matching;
    enum uneven_names uneven;
    struct table groups;
    struct table paths;   /* of the sampled images, to struct path_count */
    VECTOR(void *) ended; /* the groups that the last build lacks */
    struct table merged;  /* a key, to that of a function that it was merged with */
    size_t pairs;         /* that have been compared */
    bool reads_files;
    /* Some build has names from another tool. Those may lack their images and their parameters, and
     * may be other aliases. */
    bool ignores_images, ignores_parameters, joins_aliases;
    struct warnings *warnings;
    enum profio_status file_status;
    struct profio_error *error;
};

static const struct profio_profile *profile_of(const struct matcher *matcher, size_t build)
{
    return matcher->matching->builds[build].profile;
}

static bool check_files(struct matcher *matcher)
{
    for (size_t i = 0; matcher->file_status == PROFIO_OK && i < matcher->matching->count; i++) {
        struct image_source *source = profile_of(matcher, i)->shared.image_source;
        matcher->file_status =
            source->is_closed ? PROFIO_OK : source->check(source, matcher->error);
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

/* By its path where all builds have that, and otherwise by its name without a library's version.
 */
static struct group *group_of(struct matcher *matcher, const struct profile_image *image)
{
    const char *name = image->is_kernel ? "\nkernel" : image->name;
    size_t length = strlen(name), count = matcher->matching->count;
    const struct path_count *path = table_find(&matcher->paths, name, length);
    if (!path || path->builds < count) {
        name = text_base_name(name);
        const char *version = strstr(name, ".so.");
        length = version ? (size_t)(version - name) + strlen(".so") : strlen(name);
    }
    struct group *group = table_get(&matcher->groups, name, length,
                                    sizeof *group + count * sizeof(const void *), NULL);
    while (group && group->merged_into)
        group = group->merged_into;
    return group;
}

static bool count_path(struct matcher *matcher, const struct profile_image *image, size_t build)
{
    struct path_count *path =
        table_get(&matcher->paths, image->name, strlen(image->name), sizeof *path, NULL);
    if (path && path->last_build != build + 1)
        *path = (struct path_count){path->builds + 1, build + 1};
    return path != NULL;
}

static bool join_group(struct matcher *matcher, const struct profile_image *image, size_t build)
{
    struct group *group = group_of(matcher, image);
    if (!group)
        return false;
    group->first = group->images[group->first] ? group->first : build;
    group->last = build;
    if (!group->images[build] ||
        image_share_compare(&image->samples, &group->images[build]->samples) < 0)
        group->images[build] = image;
    return true;
}

static bool for_each_image(struct matcher *matcher,
                           bool (*visit)(struct matcher *, const struct profile_image *, size_t))
{
    for (size_t build = 0; build < matcher->matching->count; build++) {
        const struct profio_profile *profile = profile_of(matcher, build);
        for (uint32_t id = 0; id < profile->images.count; id++)
            if (is_sampled(profile_image(profile, id)) &&
                !visit(matcher, profile_image(profile, id), build))
                return false;
    }
    return true;
}

/* An image of one build. */
struct build_image {
    const struct profile_image *image;
    size_t build;
};

static struct build_image image_in(const struct group *group, size_t build)
{
    return (struct build_image){group->images[build], build};
}

/* For an image that has a file. NULL on failure. */
static const struct symbol_hashes *hashes_of(struct matcher *matcher, struct build_image in)
{
    const struct profio_profile *profile = profile_of(matcher, in.build);
    struct image_source *source = profile->shared.image_source;
    const struct symbol_hashes *hashes;
    return start_reading_files(matcher) &&
                   source->hash_symbols(source, (uint32_t)(in.image - profile->images.items),
                                        &hashes)
               ? hashes
               : NULL;
}

static bool merge_groups(struct matcher *matcher, struct group *earlier, struct group *later)
{
    const struct build *builds = matcher->matching->builds;
    const char *name = later->images[later->first]->name, *where = builds[later->first].where;
    earlier->merged_into = later;
    later->first = earlier->first;
    for (size_t build = earlier->first; build <= earlier->last; build++)
        later->images[build] = earlier->images[build];
    return warnings_add(matcher->warnings, "paired-images", NOTICE, NULL,
                        "%s %s is compared with %s %s, since they have many functions in common",
                        earlier->images[earlier->last]->name, builds[earlier->last].where, name,
                        where);
}

/* The group's latest image that has its symbols, or else its latest. */
static struct build_image image_to_compare(const struct group *group)
{
    for (size_t build = group->last + 1; build-- > group->first;) {
        const struct profile_image *image = group->images[build];
        if (image && image->file && !image->file->is_stripped)
            return image_in(group, build);
    }
    return image_in(group, group->last);
}

/* A program that was renamed, such as app-old and app-new, shares many names with its other build.
 */
static bool pair_renamed(struct matcher *matcher, struct group *group)
{
    struct build_image later = image_in(group, group->first);
    struct group *best = NULL;
    double closest = LEAST_SIMILARITY;
    for (size_t i = 0; group->first > 0 && later.image->file && i < matcher->ended.count &&
                       matcher->pairs < MOST_PAIRS;
         i++) {
        struct group *ended = matcher->ended.items[i];
        struct build_image earlier = image_to_compare(ended);
        if (ended->merged_into || ended->last >= group->first || !earlier.image->file)
            continue;
        matcher->pairs++;
        const struct symbol_hashes *own = hashes_of(matcher, later),
                                   *other = hashes_of(matcher, earlier);
        if (!own || !other)
            return false;
        double similarity = symbol_hashes_similarity(own, other);
        best = similarity > closest ? ended : best;
        closest = MAX_OF(closest, similarity);
    }
    return !best || merge_groups(matcher, best, group);
}

static bool has_names(const struct profile_image *image)
{
    if (image->has_given_names)
        return image->unnamed.anywhere < image->samples.anywhere ||
               image->unnamed.innermost < image->samples.innermost;
    return image->file && image->file->function_count > 0 &&
           image->blocked.anywhere < image->samples.anywhere;
}

static bool is_stripped(const struct profile_image *image)
{
    return image->file && image->file->is_stripped;
}

/* Finds the builds in which the group's functions would seem new or gone: those without names, and
 * those whose file alone is stripped, and has samples that it cannot name. */
static bool find_uneven_names(struct matcher *matcher, struct group *group)
{
    struct matching *matching = matcher->matching;
    for (size_t i = 0; i < matching->count; i++) {
        bool is_named = group->images[i] && has_names(group->images[i]);
        group->has_names |= is_named;
        group->has_unstripped_names |= is_named && !is_stripped(group->images[i]);
    }
    bool ok = (group->lacks_names = arena_alloc(&matching->matches.arena, matching->count)) != NULL;
    for (size_t i = 0; ok && group->has_names && i < matching->count; i++) {
        const struct profile_image *image = group->images[i];
        if (!image || (has_names(image) && !(group->has_unstripped_names && is_stripped(image) &&
                                             image->unnamed.anywhere)))
            continue;
        group->lacks_names[i] = true;
        ok = warnings_add(
            matcher->warnings, "unnamed-side", NOTICE, NULL, "%s %s %s, so %s", image->name,
            has_names(image) ? "is stripped" : "has no names", matching->builds[i].where,
            matcher->uneven == KEEP_UNEVEN_NAMES ? "its functions' costs are unknown there"
            : has_names(image)                   ? "the functions that it lacks are compared as one"
                                                 : "it is compared as a whole");
    }
    return ok;
}

/* Leaves `name` NULL where another build could not have had it. False when memory runs out. */
static bool find_common_name(struct matcher *matcher, const struct group *group,
                             const struct profio_function *function, size_t build,
                             const char **name)
{
    bool is_known = function->name && (group || !function->image);
    for (size_t i = 0;
         is_known && group && matcher->uneven == JOIN_UNEVEN_NAMES && i <= group->last; i++) {
        if (!group->lacks_names[i])
            continue;
        is_known = has_names(group->images[i]);
        if (!is_known || i == build)
            continue;
        const struct symbol_hashes *hashes = hashes_of(matcher, image_in(group, i));
        if (!hashes)
            return false;
        is_known = symbol_hashes_have(hashes, function->symbol);
    }
    *name = is_known ? function->name : NULL;
    return true;
}

/* The group's number and the name. Go and JIT compilers make no clones, and their names may end in
 * any word. NULL when memory runs out. */
static const char *key_for(struct matcher *matcher, const struct group *group,
                           const struct profile_image *image, const char *name)
{
    bool has_clones =
        matcher->ignores_images || (image && (image->has_clones || image->has_given_names));
    /* An export names folded functions as "audit (or crunch)". */
    const char *others = name && (!image || image->has_given_names) ? strstr(name, " (or ") : NULL;
    if (others &&
        !(name = arena_copy_text(&matcher->matching->matches.arena, name, (size_t)(others - name))))
        return NULL;
    size_t length = !name ? 0 : has_clones ? length_without_clone(name) : strlen(name);
    if (name && matcher->ignores_parameters) {
        length = length_without_parameters(name, length);
        size_t result = length_of_result(name, length);
        name += result;
        length -= result;
    }
    group = name && matcher->ignores_images ? NULL : group;
    return arena_format(&matcher->matching->matches.arena, "%zu %.*s",
                        group ? (size_t)table_index(group) + 1 : 0, (int)length, name ? name : "");
}

/* The key that stands for all that were merged with this one in any build. */
static const char *leading_key(const struct matcher *matcher, const char *key)
{
    const char *const *leader;
    while (key && (leader = table_find(&matcher->merged, key, strlen(key))) != NULL)
        key = *leader;
    return key;
}

/* A build whose linker merged two functions cannot tell them apart, so neither can the diff. */
static bool join_names(struct matcher *matcher, const struct profio_function *function,
                       size_t build, const char *const *names, size_t count)
{
    const struct profile_image *image = function_image(profile_of(matcher, build), function);
    const struct group *group = group_of(matcher, image);
    const char *leader =
        group ? leading_key(matcher, key_for(matcher, group, image, function->name)) : NULL;
    for (size_t i = 0; leader && i < count; i++) {
        const char *other = leading_key(matcher, key_for(matcher, group, image, names[i]));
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

static bool join_aliases(struct matcher *matcher, const struct profio_function *function,
                         size_t build)
{
    struct image_source *source = profile_of(matcher, build)->shared.image_source;
    if (!matcher->joins_aliases || !function->name || !function->has_address || source->is_closed)
        return true;
    struct text_list aliases = {0};
    return start_reading_files(matcher) &&
           source->list_aliases(source, function, &matcher->matching->matches.arena, &aliases) &&
           join_names(matcher, function, build, aliases.items, aliases.count);
}

static bool join_all_merged(struct matcher *matcher, size_t build)
{
    const struct profio_profile *profile = profile_of(matcher, build);
    bool ok = true;
    for (size_t i = 0; ok && i < profile->listed_functions.count; i++) {
        const struct profio_function *function = profile->listed_functions.items[i];
        if (is_sampled(function_image(profile, function)))
            ok = (function->other_name_count == 0 ||
                  join_names(matcher, function, build, function->other_names,
                             function->other_name_count)) &&
                 join_aliases(matcher, function, build);
    }
    return ok;
}

/* The row names all that one build has merged into it. */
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
                               size_t build)
{
    struct table *matches = &matcher->matching->matches;
    const struct profile_image *image = function_image(profile_of(matcher, build), function);
    struct group *group = is_sampled(image) ? group_of(matcher, image) : NULL;
    const char *name;
    if ((is_sampled(image) && !group) || !find_common_name(matcher, group, function, build, &name))
        return NULL;
    const char *key = function->stands_for_missing
                          ? function->label
                          : leading_key(matcher, key_for(matcher, group, image, name));
    bool added;
    struct match *match = key ? table_get(matches, key, strlen(key), sizeof *match, &added) : NULL;
    if (!match || !added)
        return match;
    match->entry =
        *function_entry(name || function->stands_for_missing
                            ? function
                            : profile_function(profile_of(matcher, build), UNRESOLVED_FUNCTION));
    struct profio_function *shown = &match->entry.function;
    if (!group && name && !function->stands_for_missing)
        shown->label = shown->name = strchr(key, ' ') + 1;
    if (!group)
        return match;
    match->first_image = group->images[0] ? group->images[0]->name : NULL;
    match->lacks_names = group->lacks_names;
    shown->image = group->images[group->last]->name;
    shown->kernel = function->kernel;
    shown->other_name_count = 0;
    shown->name = name ? strchr(key, ' ') + 1 : NULL;
    shown->label = name ? shown->name : label_unresolved(&matches->arena, shown->image);
    return shown->label ? match : NULL;
}

/* Until the matches are sorted, a function's rank is the index of its match. */
static bool match_build(struct matcher *matcher, size_t build)
{
    const struct profio_profile *profile = profile_of(matcher, build);
    uint32_t *ranks = matcher->matching->builds[build].ranking.ranks =
        calloc(profile->shared.functions.count, sizeof *ranks);
    for (size_t i = 0; ranks && i < profile->listed_functions.count; i++) {
        const struct profio_function *function = profile->listed_functions.items[i];
        struct match *match = match_for(matcher, function, build);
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

static bool rank_matches(const struct matching *matching)
{
    struct ranking *first = &matching->builds[0].ranking;
    const struct table *matches = &matching->matches;
    for (size_t i = 0; i < table_count(matches); i++)
        if (!vector_push(&first->functions, table_at(matches, i)))
            return false;
    vector_sort(&first->functions, compare_matches);
    for (uint32_t rank = 0; rank < table_count(matches); rank++)
        ((struct profio_function *)table_at(matches, table_index(ranking_at(first, rank))))->id =
            rank;
    for (size_t i = 0; i < matching->count; i++) {
        struct ranking *ranking = &matching->builds[i].ranking;
        ranking->functions = first->functions;
        for (size_t id = 0; id < matching->builds[i].profile->shared.functions.count; id++)
            ranking->ranks[id] =
                ((const struct profio_function *)table_at(matches, ranking->ranks[id]))->id;
    }
    return true;
}

/* perf prints C++ names without their parameters, and profio's exports have them. */
static bool lacks_parameters(const struct profio_profile *profile)
{
    size_t with = 0, without = 0;
    for (size_t i = 0; i < profile->listed_functions.count; i++) {
        const struct profio_function *function = profile->listed_functions.items[i];
        const char *name = function->name ? function->name : "";
        size_t length = length_without_clone(name);
        if (length_without_parameters(name, length) < length)
            with++;
        else
            without += strstr(name, "::") != NULL;
    }
    return with <= without;
}

static void note_given_names(struct matcher *matcher)
{
    const char *format = NULL;
    bool has_given_names = false, has_several_formats = false, has_short_names = false;
    for (size_t build = 0; build < matcher->matching->count; build++) {
        const struct profio_profile *profile = profile_of(matcher, build);
        const struct profio_capture *capture;
        bool has_names = false;
        for (size_t i = 0; (capture = profio_profile_capture(profile, i)) != NULL; i++) {
            has_names |= capture->has_names;
            has_several_formats |= format && strcmp(format, capture->format) != 0;
            format = capture->format;
        }
        has_given_names |= has_names;
        has_short_names |= has_names && lacks_parameters(profile);
        for (size_t i = 0; i < profile->listed_functions.count; i++) {
            const struct profio_function *function = profile->listed_functions.items[i];
            matcher->ignores_images |=
                function->name && !function->image && !function->stands_for_missing;
        }
    }
    matcher->joins_aliases = has_given_names && has_several_formats;
    matcher->ignores_parameters = has_short_names && has_several_formats;
}

static bool group_images(struct matcher *matcher)
{
    const struct table *groups = &matcher->groups;
    bool ok = for_each_image(matcher, count_path) && for_each_image(matcher, join_group);
    for (size_t i = 0; ok && i < table_count(groups); i++) {
        struct group *group = table_at(groups, i);
        ok = group->last + 1 == matcher->matching->count || vector_push(&matcher->ended, group);
    }
    for (size_t i = 0; ok && i < table_count(groups); i++)
        ok = pair_renamed(matcher, table_at(groups, i));
    for (size_t i = 0; ok && i < table_count(groups); i++) {
        struct group *group = table_at(groups, i);
        ok = group->merged_into || find_uneven_names(matcher, group);
    }
    return ok;
}

enum profio_status matching_init(struct matching *matching, struct build *builds, size_t count,
                                 enum uneven_names uneven, struct warnings *warnings,
                                 struct profio_error *error)
{
    *matching = (struct matching){.builds = builds, .count = count};
    struct matcher matcher = {
        .matching = matching, .uneven = uneven, .warnings = warnings, .error = error};
    note_given_names(&matcher);
    bool ok = group_images(&matcher);
    for (size_t build = count; ok && build-- > 0;)
        ok = join_all_merged(&matcher, build);
    for (size_t build = count; ok && build-- > 0;)
        ok = match_build(&matcher, build);
    ok = ok && rank_matches(matching);
    free(matcher.ended.items);
    table_free(&matcher.groups);
    table_free(&matcher.merged);
    table_free(&matcher.paths);
    if (ok && matcher.reads_files)
        check_files(&matcher);
    return ok || matcher.file_status != PROFIO_OK ? matcher.file_status : fail_memory(error);
}

void matching_free(struct matching *matching)
{
    for (size_t i = 1; i < matching->count; i++)
        free(matching->builds[i].ranking.ranks);
    if (matching->count > 0)
        ranking_free(&matching->builds[0].ranking);
    table_free(&matching->matches);
}
