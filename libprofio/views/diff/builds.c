#include "views/diff/builds.h"

#include "base/error.h"
#include "base/text.h"

#define LEAST_WORK 1e-30
#define MOST_WORK 1e30

static enum profio_status read_per(struct builds *builds, const struct measure_options *options,
                                   struct profio_error *error)
{
    builds->has_per = options->per || options->work;
    builds->per = options->work                               ? PROFIO_PER_WORK
                  : text_compare(options->per, "second") == 0 ? PROFIO_PER_SECOND
                                                              : PROFIO_PER_RUN;
    if (options->per && options->work)
        return fail(error, PROFIO_ERROR_ARGUMENT, NULL,
                    "costs are either per %s or per unit of work, so give only one", options->per);
    if (options->per && builds->per == PROFIO_PER_RUN && strcmp(options->per, "run") != 0)
        return fail(error, PROFIO_ERROR_ARGUMENT, NULL, "per '%s': expected run or second",
                    options->per);
    if (options->work_unit && !options->work)
        return fail(error, PROFIO_ERROR_ARGUMENT, NULL,
                    "the unit '%s' needs the work that each run did", options->work_unit);
    builds->work_unit = options->work_unit ? options->work_unit : "unit of work";
    return fail_memory_unless(text_keep(&builds->arena, &builds->work_unit), error);
}

static enum profio_status read_work(struct builds *builds, const struct build *list, size_t count,
                                    const struct measure_options *options,
                                    struct profio_error *error)
{
    size_t captures = 0;
    for (size_t i = 0; i < count; i++)
        captures += list[i].profile->shared.captures.count;
    if (captures != options->work_count)
        return fail(error, PROFIO_ERROR_ARGUMENT, NULL,
                    "there are %zu runs, and amounts of work for %zu", captures,
                    options->work_count);
    double *work = arena_alloc(&builds->arena, (captures + 1) * sizeof *work);
    if (!work || !(builds->work = arena_alloc(&builds->arena, count * sizeof *builds->work)))
        return fail_memory(error);
    for (size_t i = 0; i < captures; i++) {
        work[i] = options->work[i];
        if (!(work[i] >= LEAST_WORK && work[i] <= MOST_WORK))
            return fail(error, PROFIO_ERROR_ARGUMENT, NULL,
                        "the work of run %zu must be above 0, and at most 1e30", i + 1);
    }
    for (size_t i = 0; i < count; work += list[i++].profile->shared.captures.count)
        builds->work[i] = work;
    return PROFIO_OK;
}

/* The samples that a baseline was saved without would pass for a regression. */
static enum profio_status check_saved_filters(const struct build *list, size_t count,
                                              struct profio_error *error)
{
    unsigned in_all = ~0u;
    for (size_t i = 0; i < count; i++)
        for (size_t j = 0; j < list[i].profile->shared.captures.count; j++) {
            const struct profile_capture *capture = list[i].profile->shared.captures.items[j];
            in_all &= capture->saved_filtered_by | list[i].profile->filtered_by;
        }
    for (size_t i = 0; i < count; i++)
        for (size_t j = 0; j < list[i].profile->shared.captures.count; j++) {
            const struct profile_capture *capture = list[i].profile->shared.captures.items[j];
            unsigned uneven = capture->saved_filtered_by & ~in_all & ~(unsigned)FILTERED_AT_ALL;
            if (uneven)
                return fail(error, PROFIO_ERROR_ABSENT, capture->capture.saved_in,
                            "it was saved with a filter by %s, and cannot be compared with a whole "
                            "capture; filter the others in the same way",
                            uneven & FILTERED_BY_TASK   ? "process, thread, CPU or tag"
                            : uneven & FILTERED_BY_TIME ? "time"
                                                        : "mode");
        }
    return PROFIO_OK;
}

/* By their names, no two of which are the same. */
static bool index_events(const struct profio_profile *profile, struct table *selected)
{
    for (size_t i = 0; i < profile->events.count; i++) {
        const struct profile_event *event = profile_event(profile, i);
        if (!event->totals.selected)
            continue;
        const struct profile_event **entry =
            table_get(selected, event->event.name, strlen(event->event.name), sizeof *entry, NULL);
        if (!entry)
            return false;
        *entry = event;
    }
    return true;
}

static bool make_indexes(struct builds *builds)
{
    size_t count = builds->matching.count;
    struct arena *arena = &builds->arena;
    builds->saturated = arena_alloc(arena, count * sizeof *builds->saturated);
    builds->events = arena_alloc(arena, count * sizeof *builds->events);
    builds->by_rank =
        arena_alloc(arena, (matching_rank_count(&builds->matching) + 1) * sizeof *builds->by_rank);
    bool ok = builds->saturated && builds->events && builds->by_rank &&
              idle_finder_init(&builds->idle, matching_rank_count(&builds->matching));
    for (size_t i = 0; ok && i < count; i++)
        ok = index_events(build_at(builds, i)->profile, &builds->events[i]);
    return ok;
}

enum profio_status builds_init(struct builds *builds, struct build *list, size_t count,
                               enum uneven_names uneven, struct measure_options options,
                               const char *user, struct profio_error *error)
{
    enum profio_status status = read_per(builds, &options, error);
    for (size_t i = 0; status == PROFIO_OK && i < count; i++)
        status =
            profile_check(list[i].profile, PROFIO_MERGE_TASKS | PROFIO_KEEP_CAPTURES, user, error);
    if (status == PROFIO_OK)
        status = check_saved_filters(list, count, error);
    if (status == PROFIO_OK && options.work)
        status = read_work(builds, list, count, &options, error);
    if (status == PROFIO_OK)
        status = matching_init(&builds->matching, list, count, uneven, &builds->warnings, error);
    return status == PROFIO_OK ? fail_memory_unless(make_indexes(builds), error) : status;
}

const struct profile_event *builds_find_event(const struct builds *builds, size_t build,
                                              const char *name)
{
    const struct profile_event *const *event =
        table_find(&builds->events[build], name, strlen(name));
    return event ? *event : NULL;
}

bool warn_of_mixed_hooks(struct warnings *warnings, const char *event)
{
    return warnings_add(warnings, "unmatched-event", NOTICE, NULL,
                        "%s includes the cost of a trace's hooks in only some of the captures, and "
                        "is left out; record all with one version of the shim",
                        event);
}

void builds_free(struct builds *builds)
{
    for (size_t i = 0; builds->events && i < builds->matching.count; i++)
        table_free(&builds->events[i]);
    idle_finder_free(&builds->idle);
    matching_free(&builds->matching);
    warnings_free(&builds->warnings);
    arena_free(&builds->arena);
}
