#include "views/diff/costs.h"

#include <math.h>

#include "base/error.h"
#include "base/text.h"
#include "views/core/waiters.h"
#include "views/diff/saturation.h"

#define NOTABLE_LENGTH_RATIO 1.2

static const struct profio_profile *profile_of(const struct event_costs *costs,
                                               const struct run *run)
{
    return build_at(costs->builds, run->build)->profile;
}

static const struct profio_event *event_of(const struct event_costs *costs, const struct run *run)
{
    return &profile_event(profile_of(costs, run), run->key.event)->event;
}

static int compare_runs(const void *left, const void *right)
{
    const struct run *a = left, *b = right;
    return a->build != b->build ? COMPARE(a->build, b->build)
                                : COMPARE(a->key.capture, b->key.capture);
}

/* The event never fired there, though the capture has samples of others. */
static bool is_quiet_run(const struct profio_profile *profile, struct run_key key)
{
    const struct event_run *run = profile_run(profile, key);
    return run && run->is_quiet && profile_event(profile, key.event)->event.sampled;
}

bool event_has_runs(const struct profio_profile *profile, const struct profile_event *event)
{
    bool has_runs = event->totals.weight > 0;
    for (uint32_t capture = 0; !has_runs && capture < profile->shared.captures.count; capture++)
        has_runs = is_quiet_run(profile, (struct run_key){capture, (uint32_t)event->event.index});
    return has_runs;
}

static bool list_runs(struct event_costs *costs, size_t build)
{
    const struct profio_profile *profile = build_at(costs->builds, build)->profile;
    const struct profile_event *event = builds_find_event(costs->builds, build, costs->name);
    for (const struct stack *stack = event ? event->stacks : NULL, *end; stack; stack = end) {
        end = stack_past_capture(profile, stack);
        struct run_key key = {stack_context(profile, stack)->capture, (uint32_t)event->event.index};
        struct run run = {build, key, stack, end,
                          .may_idle =
                              profile_run(profile, key)->event.scope == PROFIO_SCOPE_SYSTEM};
        for (; stack != end; stack = stack_next(stack)) {
            run.weight += (double)stack->weight;
            run.idle_weight += run_is_idle_at(costs, &run, stack) ? (double)stack->weight : 0;
        }
        if (run.weight > 0 && !vector_push(&costs->runs, run))
            return false;
    }
    for (uint32_t capture = 0; event && capture < profile->shared.captures.count; capture++) {
        struct run run = {.build = build, .key = {capture, (uint32_t)event->event.index}};
        if (is_quiet_run(profile, run.key) && !vector_push(&costs->runs, run))
            return false;
    }
    costs->first_runs[build + 1] = costs->runs.count;
    size_t runs = event_costs_runs(costs, build), captures = profile->shared.captures.count;
    return runs == 0 || runs == captures ||
           warnings_add(&costs->builds->warnings, "unmatched-event", NOTICE, NULL,
                        "only %zu of the %zu captures %s count as runs of %s; the rest have no "
                        "samples of it",
                        runs, captures, build_at(costs->builds, build)->where, costs->name);
}

/* What the runs have in common. */
struct survey {
    size_t watching; /* how many watched the system or a running process */
    bool has_window; /* a filter cuts one short, or keeps other times of another */
    bool has_several_units, has_several_conditions;
    const struct run *untimed; /* one whose length is unknown, or NULL */
};

static struct survey survey_runs(const struct event_costs *costs)
{
    struct survey survey = {0};
    for (size_t i = 0; i < costs->runs.count; i++) {
        const struct run *run = &costs->runs.items[i];
        const struct profio_profile *profile = profile_of(costs, run);
        const struct profio_event *event = event_of(costs, run),
                                  *first = event_of(costs, costs->runs.items);
        survey.watching += profile_run(profile, run->key)->event.scope != PROFIO_SCOPE_COMMAND;
        survey.has_window |= profile_ends_early(profile, run->key.capture) ||
                             !windows_are_equal(profile_window(profile, run->key.capture),
                                                profile_window(profile_of(costs, costs->runs.items),
                                                               costs->runs.items->key.capture));
        survey.has_several_units |= strcmp(event->unit, first->unit) != 0;
        survey.has_several_conditions |= text_compare(event->conditions, first->conditions) != 0;
        if (profile_watched_seconds(profile, run->key) == 0)
            survey.untimed = run;
    }
    return survey;
}

/* Why only shares can be compared, or NULL. A user who says what to measure by vouches for a common
 * sampling rate. */
static const char *reason_for_shares(const struct event_costs *costs, const struct survey *survey)
{
    if (survey->has_several_units)
        return "The weights have no common unit, so shares are compared, and not costs.";
    if (costs->builds->has_per)
        return NULL;
    if (text_compare(costs->measure.unit, "samples") == 0)
        return "The captures state no period, so their weights have no common unit. Shares are "
               "compared, and not costs.";
    if (costs->measure.per == PROFIO_PER_SECOND && survey->untimed)
        return "A capture does not say for how long it watched, so shares are compared, and not "
               "costs.";
    return NULL;
}

static bool warn_of_differences(const struct event_costs *costs, const struct survey *survey)
{
    struct warnings *warnings = &costs->builds->warnings;
    return (!survey->has_several_conditions ||
            warnings_add(warnings, "doubtful-event", NOTICE, NULL,
                         "%s was not counted under the same conditions in all captures",
                         costs->name)) &&
           (costs->builds->has_per || costs->measure.per != PROFIO_PER_RUN ||
            survey->watching == 0 ||
            warnings_add(warnings, "unmatched-scope", NOTICE, NULL,
                         "some captures of %s followed a command, and others watched the system or "
                         "a running process; costs are per run, and so depend on how long those "
                         "watched",
                         costs->name));
}

/* perf records no end, so its capture of a process that falls idle seems shorter than it was. */
static bool warn_of_lengths(const struct event_costs *costs)
{
    double shortest = INFINITY, longest = 0;
    for (size_t i = 0; costs->measure.per == PROFIO_PER_SECOND && i < costs->runs.count; i++) {
        const struct run *run = &costs->runs.items[i];
        const struct profio_profile *profile = profile_of(costs, run);
        const struct profio_capture *capture = profio_profile_capture(profile, run->key.capture);
        if (profile_run(profile, run->key)->event.scope != PROFIO_SCOPE_PROCESS ||
            capture->planned_ns || profile_window(profile, run->key.capture)->is_set ||
            text_compare(capture->system, "Linux") != 0)
            continue;
        shortest = fmin(shortest, profile_watched_seconds(profile, run->key));
        longest = fmax(longest, profile_watched_seconds(profile, run->key));
    }
    return longest <= shortest * NOTABLE_LENGTH_RATIO ||
           warnings_add(
               &costs->builds->warnings, "doubtful-event", NOTICE, NULL,
               "the runs of %s span from %.3f to %.3f s. If they were equally long and the "
               "process fell idle, its cost per second is too high; end perf's command with "
               "`-- sleep SECONDS`, which states the length",
               costs->name, shortest, longest);
}

static enum profio_status choose_measure(struct event_costs *costs, struct profio_error *error)
{
    struct builds *builds = costs->builds;
    struct profio_measure *measure = &costs->measure;
    struct survey survey = survey_runs(costs);
    const struct profio_event *event =
        costs->runs.count ? event_of(costs, costs->runs.items) : NULL;
    bool watches = event && (survey.watching == costs->runs.count || survey.has_window);
    measure->unit = event ? event->unit : NULL;
    measure->per = builds->has_per ? builds->per : watches ? PROFIO_PER_SECOND : PROFIO_PER_RUN;
    measure->note = reason_for_shares(costs, &survey);
    if (measure->note)
        *measure = (struct profio_measure){.per = PROFIO_PER_SHARE, .note = measure->note};
    if (measure->per == PROFIO_PER_SECOND && survey.untimed)
        return fail(
            error, PROFIO_ERROR_ABSENT,
            profio_profile_capture(profile_of(costs, survey.untimed), survey.untimed->key.capture)
                ->path,
            "cannot measure per second: the capture does not say for how long it watched");
    const char *const names[] = {[PROFIO_PER_RUN] = "run",
                                 [PROFIO_PER_SECOND] = "second",
                                 [PROFIO_PER_WORK] = builds->work_unit,
                                 [PROFIO_PER_SHARE] = NULL};
    measure->per_name = names[measure->per];
    costs->kind = measure->per == PROFIO_PER_SHARE ? COST_IS_SHARE
                  : event && event->counts_calls && measure->per != PROFIO_PER_SECOND
                      ? COST_IS_FIXED
                      : COST_DRIFTS;
    return fail_memory_unless(warn_of_differences(costs, &survey) && warn_of_lengths(costs), error);
}

static double scale_of(const struct event_costs *costs, const struct run *run)
{
    const struct profio_profile *profile = profile_of(costs, run);
    double factor = profile_loss_factor(profile, run->key);
    switch (costs->measure.per) {
    case PROFIO_PER_SECOND:
        return factor / profile_watched_seconds(profile, run->key);
    case PROFIO_PER_WORK:
        return factor / costs->builds->work[run->build][run->key.capture];
    case PROFIO_PER_SHARE:
        return 1 /
               (run->weight > run->idle_weight ? run->weight - run->idle_weight : run->weight + 1);
    default:
        return factor;
    }
}

void *event_costs_add_function(struct event_costs *costs, uint32_t rank)
{
    struct function_costs *function = arena_alloc(&costs->arena, costs->function_size);
    if (!function)
        return NULL;
    function->match = match_at(&costs->builds->matching, rank);
    return vector_push(&costs->functions, function) ? costs->builds->by_rank[rank] = function
                                                    : NULL;
}

static bool add_run(struct event_costs *costs, size_t index)
{
    struct run *run = &costs->runs.items[index];
    const struct build *build = build_at(costs->builds, run->build);
    run->scale = scale_of(costs, run);
    for (const struct stack *stack = run->first; stack != run->end; stack = stack_next(stack)) {
        struct function_costs *function = event_costs_function(
            costs, build->ranking.ranks[stack_activity(build->profile, stack)->id]);
        bool is_idle = run_is_idle_at(costs, run, stack);
        struct weight_sums cost = run_cost_of(run, stack);
        if (!function || !sparse_add(is_idle ? &function->idle : &function->own.series,
                                     &costs->arena, index, cost))
            return false;
        if (!is_idle)
            weight_sums_add(&costs->total[index], cost);
    }
    return true;
}

bool event_costs_are_saturated(const struct event_costs *costs, size_t build)
{
    size_t saturated = 0;
    for (size_t i = costs->first_runs[build];
         costs->measure.per == PROFIO_PER_SECOND && i < costs->first_runs[build + 1]; i++)
        saturated += costs->builds->saturated[build][costs->runs.items[i].key.capture];
    return saturated > 0 && 2 * saturated >= event_costs_runs(costs, build);
}

static bool note_saturation(struct event_costs *costs)
{
    for (size_t i = 0; costs->measure.per == PROFIO_PER_SECOND && i < costs->builds->matching.count;
         i++) {
        if (!find_saturated_captures(costs->builds, i))
            return false;
        costs->measure.is_saturated |= event_costs_are_saturated(costs, i);
    }
    if (costs->measure.is_saturated)
        costs->measure.note = "The CPUs show no time to spare, so a cost per second is only a "
                              "share: a slower build does less work, and costs no more.";
    return true;
}

enum profio_status event_costs_init(struct event_costs *costs, struct builds *builds,
                                    const char *name, size_t function_size,
                                    struct profio_error *error)
{
    size_t count = builds->matching.count;
    *costs = (struct event_costs){.builds = builds, .name = name, .function_size = function_size};
    costs->first_runs = arena_alloc(&costs->arena, (count + 1) * sizeof *costs->first_runs);
    bool ok = costs->first_runs != NULL;
    for (size_t build = 0; ok && build < count; build++)
        ok = list_runs(costs, build);
    vector_sort(&costs->runs, compare_runs);
    enum profio_status status = ok ? choose_measure(costs, error) : fail_memory(error);
    if (status != PROFIO_OK)
        return status;
    costs->total = arena_alloc(&costs->arena, (costs->runs.count + 1) * sizeof *costs->total);
    ok = costs->total != NULL;
    for (size_t i = 0; ok && i < costs->runs.count; i++)
        ok = add_run(costs, i);
    return fail_memory_unless(ok && note_saturation(costs), error);
}

void event_costs_free(struct event_costs *costs)
{
    for (size_t i = 0; i < costs->functions.count; i++) {
        const struct function_costs *function = costs->functions.items[i];
        costs->builds->by_rank[function->match->entry.function.id] = NULL;
    }
    free(costs->functions.items);
    free(costs->runs.items);
    arena_free(&costs->arena);
}
