#include "views/trend/trend.h"

#include <math.h>

#include "base/error.h"
#include "base/options.h"
#include "base/text.h"
#include "views/diff/costs.h"
#include "views/trend/changes.h"

static const char *first_path(const struct profio_profile *profile)
{
    const struct profio_capture *capture = profio_profile_capture(profile, 0);
    return capture ? capture->path : "";
}

/* How many bytes of whole folders all paths start with, and how many of whole names they end with.
 */
static void find_common_ends(const struct profio_trend *trend, size_t *start, size_t *end)
{
    const char *first = first_path(trend->list[0].profile);
    size_t length = strlen(first), shortest = length;
    *start = *end = length;
    for (size_t i = 1; i < trend->count; i++) {
        const char *path = first_path(trend->list[i].profile);
        size_t own = strlen(path), same_start = 0, same_end = 0;
        shortest = MIN_OF(shortest, own);
        while (same_start < MIN_OF(*start, own) && path[same_start] == first[same_start])
            same_start++;
        while (same_end < MIN_OF(*end, own) &&
               path[own - 1 - same_end] == first[length - 1 - same_end])
            same_end++;
        *start = same_start;
        *end = same_end;
    }
    while (*start > 0 && first[*start - 1] != '/')
        --*start;
    while (*end > 0 && (first[length - *end] != '/' || *start + *end >= shortest))
        --*end;
}

static void date_build(struct profio_build *build, int64_t given)
{
    const struct profio_capture *capture = profio_profile_capture(build->profile, 0);
    build->date = given;
    if (given != PROFIO_UNKNOWN) {
        build->date_source = "user";
    } else if (capture && capture->start_time != PROFIO_UNKNOWN) {
        build->date = capture->start_time;
        build->date_source = "capture";
    } else if (capture && capture->written_ns != PROFIO_UNKNOWN) {
        build->date = capture->written_ns / NS_PER_SECOND;
        build->date_source = "file";
    }
}

/* Returns the builds as a matching takes them, or NULL when memory runs out. */
static struct build *describe_builds(struct profio_trend *trend,
                                     const struct profio_profile *const *profiles,
                                     const struct profio_trend_options *options)
{
    struct arena *arena = &trend->builds.arena;
    struct build *builds = arena_alloc(arena, trend->count * sizeof *builds);
    if (!builds || !(trend->list = arena_alloc(arena, trend->count * sizeof *trend->list)))
        return NULL;
    for (size_t i = 0; i < trend->count; i++)
        builds[i].profile = trend->list[i].profile = profiles[i];
    size_t start, end;
    find_common_ends(trend, &start, &end);
    for (size_t i = 0; i < trend->count; i++) {
        struct profio_build *build = &trend->list[i];
        const char *path = first_path(profiles[i]);
        date_build(build, options->dates ? options->dates[i] : PROFIO_UNKNOWN);
        build->name = options->names
                          ? arena_format(arena, "%s", options->names[i])
                          : arena_copy_text(arena, path + start, strlen(path) - start - end);
        if (!build->name || !(builds[i].where = arena_format(arena, "in %s", build->name)))
            return NULL;
    }
    return builds;
}

/* `runs` has the cost of each run. NULL when memory runs out. */
static const struct profio_trend_point *
make_points(const struct event_costs *costs, const struct weight_sums *runs, const bool *is_unknown)
{
    size_t count = costs->builds->matching.count;
    struct profio_trend_point *points = arena_alloc(&costs->builds->arena, count * sizeof *points);
    for (size_t build = 0; points && build < count; build++) {
        if ((is_unknown && is_unknown[build]) || event_costs_runs(costs, build) == 0)
            continue;
        struct profio_trend_point point = {.lowest = INFINITY,
                                           .runs = event_costs_runs(costs, build)};
        double total = 0;
        for (size_t run = costs->first_runs[build]; run < costs->first_runs[build + 1]; run++) {
            point.cost += runs[run].weights;
            point.lowest = fmin(point.lowest, runs[run].weights);
            point.highest = fmax(point.highest, runs[run].weights);
            total += costs->total[run].weights;
        }
        point.share = total > 0 ? point.cost / total : 0;
        point.cost /= (double)point.runs;
        points[build] = point;
    }
    return points;
}

struct function_trend {
    struct function_costs costs;
    double sum;
};

static int compare_sums(const void *left, const void *right)
{
    const struct function_trend *a = *(void *const *)left, *b = *(void *const *)right;
    return a->sum != b->sum
               ? COMPARE(b->sum, a->sum)
               : COMPARE(a->costs.match->entry.function.id, b->costs.match->entry.function.id);
}

static bool is_known(const struct event_costs *costs, const struct function_trend *function,
                     size_t run)
{
    const bool *lacks_names = function->costs.match->lacks_names;
    return !lacks_names || !lacks_names[costs->runs.items[run].build];
}

/* Sorts the functions, and lists those that have any cost. NULL when memory runs out. */
static struct tracked_cost *track_functions(struct event_costs *costs, size_t *count)
{
    double all = 0, in_kernel = 0;
    *count = 0;
    for (size_t i = 0; i < costs->functions.count; i++) {
        struct function_trend *function = costs->functions.items[i];
        for (const struct series_cell *cell = function->costs.own.series.latest; cell;
             cell = cell->earlier)
            function->sum += is_known(costs, function, cell->run) ? cell->sums.weights : 0;
        all += function->sum;
        in_kernel += function->costs.match->entry.function.kernel ? function->sum : 0;
        *count += function->sum > 0;
    }
    vector_sort(&costs->functions, compare_sums);
    struct tracked_cost *tracked = arena_alloc(&costs->arena, (*count + 1) * sizeof *tracked);
    for (size_t i = 0; tracked && i < *count; i++) {
        const struct function_trend *function = costs->functions.items[i];
        /* A program is charged for the interrupts that happen to arrive while it runs. */
        bool has_bursts = function->costs.match->entry.function.kernel && in_kernel < all / 2;
        tracked[i] = (struct tracked_cost){.has_bursts = has_bursts,
                                           .series = function->costs.own.series,
                                           .is_unknown = function->costs.match->lacks_names,
                                           .share = function->sum / all};
    }
    return tracked;
}

static bool fill_event(struct event_trend *event, struct event_costs *costs, double chance)
{
    struct builds *builds = costs->builds;
    struct history history = {builds->matching.count,
                              costs->first_runs,
                              costs->total,
                              costs->kind,
                              event->event.event->sampled && !event->event.event->measures_waits,
                              event->event.event->measures_waits,
                              chance,
                              &builds->arena};
    struct tracked_cost *tracked = track_functions(costs, &event->row_count);
    struct weight_sums *runs = arena_alloc(&costs->arena, costs->runs.count * sizeof *runs);
    struct profio_trend_row *rows =
        arena_alloc(&builds->arena, (event->row_count + 1) * sizeof *rows);
    event->rows = rows;
    event->event.measure = costs->measure;
    bool ok = tracked && runs && rows &&
              find_changes(&history, tracked, event->row_count, &event->event.total.changes) &&
              (event->event.total.points = make_points(costs, costs->total, NULL)) != NULL;
    for (size_t i = 0; ok && i < event->row_count; i++) {
        const struct function_trend *function = costs->functions.items[i];
        rows[i] = (struct profio_trend_row){
            &function->costs.match->entry.function,
            make_points(costs, sparse_expand(tracked[i].series, runs, costs->runs.count),
                        tracked[i].is_unknown),
            tracked[i].changes};
        ok = rows[i].points != NULL;
    }
    return ok;
}

/* How the builds have an event of one name. */
struct event_use {
    const struct profile_event *latest;
    size_t builds;
    bool has_weight, has_mixed_hooks;
};

static bool count_events(const struct profio_trend *trend, struct table *uses)
{
    for (size_t build = 0; build < trend->count; build++) {
        const struct profio_profile *profile = trend->list[build].profile;
        for (size_t i = 0; i < profile->events.count; i++) {
            const struct profile_event *event = profile_event(profile, i);
            if (!event->totals.selected || !event_has_runs(profile, event))
                continue;
            struct event_use *use =
                table_get(uses, event->event.name, strlen(event->event.name), sizeof *use, NULL);
            if (!use)
                return false;
            use->has_mixed_hooks |= event->event.hooks == PROFIO_HOOKS_MIXED ||
                                    (use->latest && use->latest->event.hooks != event->event.hooks);
            use->builds++;
            use->has_weight |= event->totals.weight > 0;
            use->latest = event;
        }
    }
    return true;
}

static bool list_event(struct profio_trend *trend, const struct event_use *use)
{
    struct warnings *warnings = &trend->builds.warnings;
    const char *name = use->latest->event.name;
    if (!use->has_weight)
        return true;
    if (use->has_mixed_hooks)
        return warn_of_mixed_hooks(warnings, name);
    return (use->builds == trend->count ||
            warnings_add(warnings, "unmatched-event", NOTICE, NULL,
                         "%s has samples in only %zu of the %zu builds%s", name, use->builds,
                         trend->count, use->builds > 1 ? "" : ", and is left out")) &&
           (use->builds < 2 ||
            vector_push(&trend->events, (struct event_trend){.event.event = &use->latest->event}));
}

static enum profio_status add_events(struct profio_trend *trend, struct profio_error *error)
{
    struct table uses = {0};
    bool ok = count_events(trend, &uses);
    for (size_t i = 0; ok && i < table_count(&uses); i++)
        ok = list_event(trend, table_at(&uses, i));
    table_free(&uses);
    enum profio_status status = fail_memory_unless(ok, error);
    if (ok && trend->events.count == 0)
        return fail(error, PROFIO_ERROR_ABSENT, NULL,
                    "no event has samples in two of the builds, so there is no trend");
    for (size_t i = 0; status == PROFIO_OK && i < trend->events.count; i++) {
        struct event_trend *event = &trend->events.items[i];
        struct event_costs costs;
        status = event_costs_init(&costs, &trend->builds, event->event.event->name,
                                  sizeof(struct function_trend), error);
        if (status == PROFIO_OK)
            status = fail_memory_unless(
                fill_event(event, &costs, TREND_CHANCE / (double)trend->events.count), error);
        event_costs_free(&costs);
    }
    return status;
}

static enum profio_status fill(struct profio_trend *trend,
                               const struct profio_profile *const *profiles,
                               const struct profio_trend_options *given, struct profio_error *error)
{
    struct profio_trend_options options;
    enum profio_status status = options_read(&options, sizeof options, given, error);
    if (status != PROFIO_OK)
        return status;
    while (profiles[trend->count])
        trend->count++;
    if (trend->count < 2)
        return fail(error, PROFIO_ERROR_ARGUMENT, NULL, "a trend needs at least two builds");
    struct build *builds = describe_builds(trend, profiles, &options);
    if (!builds)
        return fail_memory(error);
    status = builds_init(
        &trend->builds, builds, trend->count, KEEP_UNEVEN_NAMES,
        (struct measure_options){options.per, options.work, options.work_count, options.work_unit},
        "a trend", error);
    return status == PROFIO_OK ? add_events(trend, error) : status;
}

enum profio_status profio_trend_create(const struct profio_profile *const *profiles,
                                       const struct profio_trend_options *options,
                                       struct profio_trend **trend, struct profio_error *error)
{
    *trend = calloc(1, sizeof **trend);
    enum profio_status status =
        *trend ? fill(*trend, profiles, options, error) : fail_memory(error);
    if (status != PROFIO_OK) {
        profio_trend_free(*trend);
        *trend = NULL;
    }
    return status;
}

const struct profio_build *profio_trend_build(const struct profio_trend *trend, size_t index)
{
    return index < trend->count ? &trend->list[index] : NULL;
}

const struct profio_trend_event *profio_trend_event(const struct profio_trend *trend, size_t index)
{
    return index < trend->events.count ? &trend->events.items[index].event : NULL;
}

const struct profio_trend_row *profio_trend_row(const struct profio_trend_event *event,
                                                size_t index)
{
    const struct event_trend *whole = (const struct event_trend *)event;
    return index < whole->row_count ? &whole->rows[index] : NULL;
}

const struct profio_warning *profio_trend_warning(const struct profio_trend *trend, size_t index)
{
    return warnings_at(&trend->builds.warnings, index);
}

void profio_trend_free(struct profio_trend *trend)
{
    if (!trend)
        return;
    free(trend->events.items);
    builds_free(&trend->builds);
    free(trend);
}
