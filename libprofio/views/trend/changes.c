#include "views/trend/changes.h"

#include <math.h>
#include <string.h>

#include "base/vector.h"
#include "views/diff/distributions.h"
#include "views/trend/levels.h"

/* Anscombe's: with this many samples added, the root of a count has a steady variance. */
#define ADDED_SAMPLES 0.375

/* Any function may be preempted once, so its waits count only if they pass this in two runs. */
#define LEAST_WAIT_SHARE 0.01

/* Log ratios. A machine may slow down by the first for a while, and by the second for one run. So a
 * change of cost alone must be larger, however quiet the series is. */
#define LEAST_STEP 0.05
#define LEAST_STEP_OF_ONE_RUN 0.15

/* Of the total. Interrupts for other work can add so much to a run. */
#define LARGEST_BURST 0.05

enum {
    LEAST_SAMPLES = 10 /* fewer can show no change */
};

struct search {
    const struct history *history;
    size_t runs;
    double heaviest_sample;                        /* of any run; 0 if the event is not sampled */
    struct weight_sums *steady, *part, *reference; /* by run */
    bool part_has_bursts;
    double common_dispersion;

    /* Of the series that is being searched, which leaves out the builds where it is unknown. */
    struct observations series;
    size_t *builds; /* by observation */
    struct levels levels;
    VECTOR(struct profio_trend_change) changes;
    struct arena arena;
};

/* The runs of one level, as averages. */
struct level {
    size_t runs;
    double own, reference, total;
    double variance; /* of `own`, from sampling */
};

static double sample_weight_in(const struct search *search, size_t run)
{
    return search->history->is_sampled ? weight_of_a_sample(search->history->total[run]) : 0;
}

/* On a scale where sampling noise does not depend on the level. The weight is 0 if it is unknown.
 */
static struct observation observe(const struct search *search, size_t run, bool as_share)
{
    double own = search->part[run].weights, whole = search->reference[run].weights,
           sample = sample_weight_in(search, run), added = ADDED_SAMPLES * search->heaviest_sample;
    bool is_sampled = search->history->is_sampled;
    if (!as_share)
        return (struct observation){sqrt(own + added),
                                    is_sampled ? 4 / (sample > 0 ? sample : search->heaviest_sample)
                                               : 1};
    if (whole <= 0)
        return (struct observation){0, 0};
    return (struct observation){asin(sqrt(fmin((own + added) / (whole + 2 * added), 1))),
                                is_sampled ? 4 * whole / sample : 1};
}

static void add_build(struct search *search, size_t build, bool as_share)
{
    const size_t *first_runs = search->history->first_runs;
    struct observations *series = &search->series;
    struct observation mean = {0};
    for (size_t run = first_runs[build]; run < first_runs[build + 1]; run++) {
        struct observation own = observe(search, run, as_share);
        if (own.weight == 0)
            continue;
        double gap = own.value - mean.value, earlier = mean.weight;
        mean.weight += own.weight;
        mean.value += gap * own.weight / mean.weight;
        series->run_squares += gap * gap * own.weight * earlier / mean.weight;
        series->run_freedom += earlier > 0;
    }
    if (mean.weight > 0) {
        search->builds[series->count] = build;
        series->items[series->count++] = mean;
    }
}

/* Searches `part`, by itself or as its share of `reference`. */
static bool find_levels(struct search *search, const bool *is_unknown, bool as_share, double chance)
{
    search->series = (struct observations){.items = search->series.items,
                                           .is_sampled = search->heaviest_sample > 0,
                                           .common_dispersion =
                                               as_share || search->history->kind == COST_IS_FIXED
                                                   ? search->common_dispersion
                                                   : INFINITY};
    for (size_t build = 0; build < search->history->builds; build++)
        if (!is_unknown || !is_unknown[build])
            add_build(search, build, as_share);
    search->levels.dispersion = 0;
    return search->series.count > 1 && levels_find(&search->levels, &search->series, chance);
}

static void add_runs(const struct search *search, size_t observation, struct level *level)
{
    const size_t *first_runs = search->history->first_runs + search->builds[observation];
    for (size_t run = first_runs[0]; run < first_runs[1]; run++) {
        level->runs++;
        level->own += search->part[run].weights;
        level->reference += search->reference[run].weights;
        level->total += search->history->total[run].weights;
        level->variance += search->history->is_sampled ? search->part[run].squares : 0;
    }
}

static struct level level_at(const struct search *search, size_t observation)
{
    const unsigned char *places = search->levels.places;
    struct level level = {0};
    if (places[observation] == STANDS_OUT) {
        add_runs(search, observation, &level);
    } else {
        size_t start = level_start(places, observation + 1),
               end = level_end(&search->series, places, start);
        for (size_t i = start; i < end; i++)
            if (places[i] != STANDS_OUT)
                add_runs(search, i, &level);
    }
    double runs = (double)level.runs;
    return (struct level){level.runs, level.own / runs, level.reference / runs, level.total / runs,
                          level.variance / (runs * runs)};
}

/* As in a diff, a change of share counts only if the cost moved too, and further than the others'.
 */
static bool is_real(const struct search *search, bool as_share, const struct level levels[2],
                    double chance)
{
    double own[] = {levels[0].own, levels[1].own},
           rest[] = {levels[0].reference - own[0], levels[1].reference - own[1]};
    double delta = own[1] - own[0], error = sqrt(levels[0].variance + levels[1].variance);
    if (fabs(delta) <= SHARE_ROUNDING * own[0] || search->history->kind != COST_DRIFTS)
        return fabs(delta) > SHARE_ROUNDING * own[0];
    if (search->part_has_bursts && levels[delta > 0].runs == 1 &&
        fabs(delta) <= LARGEST_BURST * levels[0].total)
        return false;
    if (!as_share)
        return fmax(own[0], own[1]) >
               fmin(own[0], own[1]) * exp(levels[0].runs > 1 && levels[1].runs > 1
                                              ? LEAST_STEP
                                              : LEAST_STEP_OF_ONE_RUN);
    return is_own_move(own, rest) && (own[1] * rest[0] - own[0] * rest[1]) * delta > 0 &&
           (error == 0 || student_tails(delta / error, INFINITY) <= chance);
}

static bool is_listed(const struct search *search, const struct profio_trend_change *change)
{
    for (size_t i = 0; i < search->changes.count; i++) {
        const struct profio_trend_change *listed = &search->changes.items[i];
        if (listed->build == change->build ||
            ((listed->costs[1] > listed->costs[0]) == (change->costs[1] > change->costs[0]) &&
             listed->earliest <= change->latest && change->earliest <= listed->latest))
            return true;
    }
    return false;
}

/* Adds the changes between the levels that were found, unless the list has them. */
static bool list_changes(struct search *search, bool as_share, double chance)
{
    const unsigned char *places = search->levels.places;
    for (size_t i = 1; i < search->series.count; i++) {
        if (places[i] == GOES_ON && places[i - 1] != STANDS_OUT)
            continue;
        struct level levels[] = {level_at(search, i - 1), level_at(search, i)};
        size_t range[] = {i, i};
        if (places[i] == STARTS_LEVEL)
            levels_find_doubt(&search->levels, &search->series, i, range);
        /* A build in which the cost is unknown may have been the first too. */
        struct profio_trend_change change = {
            search->builds[i],
            search->builds[range[0] - 1] + 1,
            search->builds[range[1]],
            {levels[0].own, levels[1].own},
            levels[0].total > 0 ? (levels[1].own - levels[0].own) / levels[0].total : NAN,
            NULL};
        if (is_real(search, as_share, levels, chance) && !is_listed(search, &change) &&
            !vector_push(&search->changes, change))
            return false;
    }
    return true;
}

static int compare_changes(const void *left, const void *right)
{
    return COMPARE(((const struct profio_trend_change *)left)->build,
                   ((const struct profio_trend_change *)right)->build);
}

static bool keep_changes(struct search *search, const struct profio_trend_change **first)
{
    vector_sort(&search->changes, compare_changes);
    *first = NULL;
    while (search->changes.count > 0) {
        struct profio_trend_change *change = arena_take(search->history->arena, sizeof *change);
        if (!change)
            return false;
        *change = search->changes.items[--search->changes.count];
        change->next = *first;
        *first = change;
    }
    return true;
}

/* Sets `part` and `reference`. Returns whether the cost has enough samples to search. */
static bool load_cost(struct search *search, const struct tracked_cost *cost)
{
    const struct history *history = search->history;
    double own = 0, reference = 0, total = 0, samples = 0;
    size_t notable_runs = 0;
    sparse_expand(cost->series, search->part, search->runs);
    search->part_has_bursts = cost->has_bursts;
    for (size_t run = 0; run < search->runs; run++) {
        search->reference[run] = search->steady[run];
        if (!cost->is_steady)
            weight_sums_add(&search->reference[run], search->part[run]);
        own += search->part[run].weights;
        reference += search->reference[run].weights;
        total += history->total[run].weights;
        notable_runs += search->part[run].weights > LEAST_WAIT_SHARE * history->total[run].weights;
        double sample = sample_weight_in(search, run);
        samples += sample > 0 ? search->part[run].weights / sample : 0;
    }
    if (history->kind == COST_IS_SHARE || reference - own <= LEAST_STEADY_SHARE * (total - own))
        memcpy(search->reference, history->total, search->runs * sizeof *search->reference);
    return history->has_waits ? notable_runs >= 2
                              : !history->is_sampled || samples >= LEAST_SAMPLES;
}

/* Lists the changes of the loaded cost's share. */
static bool search_share(struct search *search, const struct tracked_cost *cost, double chance)
{
    search->changes.count = 0;
    return !find_levels(search, cost->is_unknown, true, chance) ||
           list_changes(search, true, chance);
}

/* Takes the costs whose share changed out of the steady ones, and finds the average dispersion. */
static bool sort_out_changes(struct search *search, struct tracked_cost *costs, size_t count,
                             double chance)
{
    double dispersion = 0;
    for (struct tracked_cost *cost = costs; cost < costs + count; cost++) {
        if (!load_cost(search, cost))
            continue;
        if (!search_share(search, cost, chance_for(chance, count, cost->share)))
            return false;
        dispersion += cost->share * search->levels.dispersion;
        if (!cost->is_steady || search->changes.count == 0)
            continue;
        cost->is_steady = false;
        for (size_t run = 0; run < search->runs; run++)
            weight_sums_remove(&search->steady[run], search->part[run]);
    }
    search->common_dispersion = dispersion;
    return true;
}

static bool search_costs(struct search *search, struct tracked_cost *costs, size_t count,
                         double chance)
{
    for (size_t i = 0; i < count; i++)
        costs[i].is_steady = true;
    search->common_dispersion = INFINITY;
    /* The first round finds the average dispersion, with which the second is more sensitive. */
    bool ok = true;
    for (int round = 0; ok && round < 2; round++)
        ok = sort_out_changes(search, costs, count, chance);
    for (struct tracked_cost *cost = costs; ok && cost < costs + count; cost++) {
        double own_chance = chance_for(chance, count, cost->share);
        if (!load_cost(search, cost))
            continue;
        ok = search_share(search, cost, own_chance) &&
             (search->history->kind == COST_IS_SHARE ||
              !find_levels(search, cost->is_unknown, false, own_chance / SECOND_TEST_PENALTY) ||
              list_changes(search, false, own_chance)) &&
             keep_changes(search, &cost->changes);
    }
    return ok;
}

static bool search_total(struct search *search, double chance,
                         const struct profio_trend_change **changes)
{
    memcpy(search->part, search->history->total, search->runs * sizeof *search->part);
    search->part_has_bursts = false;
    search->changes.count = 0;
    return (search->history->kind == COST_IS_SHARE || !find_levels(search, NULL, false, chance) ||
            list_changes(search, false, chance)) &&
           keep_changes(search, changes);
}

bool find_changes(const struct history *history, struct tracked_cost *costs, size_t count,
                  const struct profio_trend_change **of_total)
{
    size_t runs = history->first_runs[history->builds];
    struct search search = {.history = history, .runs = runs};
    for (size_t run = 0; run < runs; run++)
        search.heaviest_sample = fmax(search.heaviest_sample, sample_weight_in(&search, run));
    struct arena *arena = &search.arena;
    search.steady = arena_alloc(arena, 3 * runs * sizeof *search.steady);
    search.builds = arena_alloc(arena, history->builds * sizeof *search.builds);
    search.series.items = arena_alloc(arena, history->builds * sizeof *search.series.items);
    bool ok = search.steady && search.builds && search.series.items &&
              levels_init(&search.levels, history->builds, arena);
    if (ok) {
        memcpy(search.steady, history->total, runs * sizeof *search.steady);
        search.part = search.steady + runs;
        search.reference = search.part + runs;
    }
    ok = ok && search_costs(&search, costs, count, history->chance / 3) &&
         search_total(&search, history->chance * 2 / 3, of_total);
    free(search.changes.items);
    arena_free(arena);
    return ok;
}
