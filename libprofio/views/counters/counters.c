#include "views/counters/counters.h"

#include <string.h>

#include "base/error.h"
#include "base/text.h"

struct row_key {
    uint32_t group, event, kind;
};

/* Series that were counted over the same time and code. Only these make a ratio: the instructions
 * of two threads and the cycles of one do not. */
struct unit_key {
    uint32_t group, capture;
    int64_t cpu, hw_thread, pid;
    uint64_t conditions; /* an interned text, told apart by address */
    uint64_t core_kind;
};

struct unit {
    const struct profio_event *events[MEASURE_COUNT]; /* the first of each measure */
    struct amounts amounts;
};

/* Regions may overlap each other and everything else, so they always stay apart. */
static struct profio_place place_of(const struct profio_counters *counters,
                                    const struct series *series)
{
    const struct context *context = profile_context(counters->profile, series->context);
    const struct profio_thread *thread = context_thread(counters->profile, context);
    enum profio_counters_by by = counters->by;
    bool by_place = by == PROFIO_COUNTERS_BY_PLACE, by_thread = by == PROFIO_COUNTERS_BY_THREAD;
    bool has_cpu = by_place || by_thread || by == PROFIO_COUNTERS_BY_CPU;
    bool has_process = by_place || by_thread || by == PROFIO_COUNTERS_BY_PROCESS;
    struct profio_place place;
    memset(&place, 0, sizeof place); /* it is a key, and may have padding */
    place.cpu = has_cpu ? context->cpu : PROFIO_UNKNOWN;
    place.hw_thread = by_place || by_thread ? series->hw_thread : PROFIO_UNKNOWN;
    place.pid = has_process ? thread->pid : PROFIO_UNKNOWN;
    place.comm = has_process ? thread->comm : NULL;
    place.tid = by_thread ? thread->tid : PROFIO_UNKNOWN;
    place.thread_name = by_thread ? thread->name : NULL;
    place.region = series->region;
    return place;
}

static void end_capture(struct counter_figures *figures)
{
    figures->events += figures->capture_rate * figures->capture_ns;
    figures->ns += figures->capture_ns;
    figures->capture_rate = figures->capture_ns = 0;
}

/* `period_ns` is the time that the tally is of, where it has none of its own; 0 if unknown. */
static bool add_figures(struct counter_figures *figures, const struct series *series,
                        const struct tally *tally, double period_ns)
{
    if (figures->capture != series->capture)
        end_capture(figures);
    figures->capture = series->capture;
    double ns = tally->covered_ns > 0 ? tally->covered_ns : tally->counted_ns > 0 ? 0 : period_ns;
    if (series->region && tally->counted_ns > 0) {
        figures->events += tally->estimate;
        figures->ns += tally->counted_ns;
    } else if (!series->region && series->kind != SERIES_LEVELS && ns > 0) {
        figures->capture_rate += tally->estimate / ns;
        figures->capture_ns = MAX_OF(figures->capture_ns, ns);
    }
    return tally_add(&figures->tally, tally);
}

struct profio_counter counter_of(const struct profio_counters *counters,
                                 const struct counter_row *row, const struct counter_point *point)
{
    struct counter_figures all = point ? point->figures : row->figures;
    const struct tally *tally = &all.tally;
    bool has_spread = counter_is_level(row) || row->group->place.region;
    end_capture(&all);
    return (struct profio_counter){
        .event = row->totals->event,
        .place = &row->group->place,
        .time_ns = point ? (int64_t)(point->interval * counters->profile->readings.interval_ns)
                         : PROFIO_UNKNOWN,
        .count = tally->passes,
        .is_level = counter_is_level(row),
        .approximate = tally->approximate,
        .has_rate = all.ns > 0,
        .has_average = has_spread && tally->passes > 0,
        .total = tally->value,
        .estimate = tally->estimate,
        .rate = all.ns > 0 ? all.events / all.ns * NS_PER_SECOND : 0,
        .counted_ns = tally->counted_ns,
        .elapsed_ns = tally->covered_ns,
        .average = tally_average(tally),
        .min = has_spread && tally->passes > 0 ? tally->min : PROFIO_UNKNOWN,
        .max = has_spread && tally->passes > 0 ? tally->max : PROFIO_UNKNOWN,
        .hook_weight = tally->hook_value};
}

bool counter_ratio(const struct counter_group *group, size_t ratio, double *value)
{
    return group->has_ratio[ratio] && ratio_value(ratio, group->ratios[ratio], value);
}

static struct counter_row *row_for(struct profio_counters *counters, const struct series *series)
{
    bool added;
    struct profio_place place = place_of(counters, series);
    struct counter_group *group =
        table_get(&counters->group_table, &place, sizeof place, sizeof *group, &added);
    if (!group || (added && !vector_push(&counters->groups, group)))
        return NULL;
    group->place = place;
    struct row_key key = {table_index(group), series->event, series->kind};
    struct counter_row *row =
        table_get(&counters->row_table, &key, sizeof key, sizeof *row, &added);
    if (!row || (added && !vector_push(&group->rows, row)))
        return NULL;
    row->group = group;
    row->totals = profio_profile_event(counters->profile, series->event);
    row->kind = series->kind;
    return row;
}

static bool add_to_unit(const struct profio_counters *counters, struct table *units,
                        const struct counter_row *row, const struct tally *tally)
{
    const struct series *series = table_key(tally);
    const struct context *context = profile_context(counters->profile, series->context);
    const struct profio_thread *thread = context_thread(counters->profile, context);
    const struct profio_event *event = row->totals->event;
    int measure = measure_of(event);
    /* A process's total, less its threads' deltas, covers other threads for each event, so it makes
     * no ratio. */
    bool is_remainder = counters->by == PROFIO_COUNTERS_BY_THREAD &&
                        thread->pid != PROFIO_UNKNOWN && thread->tid == PROFIO_UNKNOWN;
    if (measure == NO_MEASURE || series->kind != SERIES_DELTAS || is_remainder)
        return true;
    struct unit_key key = {table_index(row->group), series->capture, context->cpu,
                           series->hw_thread,       thread->pid,     (uintptr_t)event->conditions,
                           event->core_kind};
    struct unit *unit = table_get(units, &key, sizeof key, sizeof *unit, NULL);
    if (!unit)
        return false;
    if (!unit->events[measure])
        unit->events[measure] = event;
    if (unit->events[measure] == event)
        amounts_add(&unit->amounts, event, tally->estimate, 0);
    return true;
}

static void add_ratios(struct profio_counters *counters, const struct table *units)
{
    for (size_t i = 0; i < table_count(units); i++) {
        const struct unit *unit = table_at(units, i);
        const struct unit_key *key = table_key(unit);
        struct counter_group *group = table_at(&counters->group_table, key->group);
        /* Events that count in every mode include what those of one mode count. */
        struct unit_key every_mode = *key;
        every_mode.conditions = 0;
        const struct unit *whole =
            key->conditions ? table_find(units, &every_mode, sizeof every_mode) : NULL;
        for (size_t ratio = 0; ratio < RATIO_COUNT; ratio++)
            if (!whole || !ratio_is_possible(ratio, &whole->amounts))
                group->has_ratio[ratio] |= ratio_add(ratio, &unit->amounts, &group->ratios[ratio]);
    }
}

static double duration_of(const struct profio_counters *counters, const struct series *series)
{
    return (double)MAX_OF(profio_profile_capture(counters->profile, series->capture)->duration_ns,
                          0);
}

static bool is_listed(const struct profio_counters *counters, const struct series *series)
{
    bool is_of_samples = series->kind >= SERIES_KERNEL_SAMPLES;
    return is_of_samples == counters->of_samples &&
           (counters->by != PROFIO_COUNTERS_BY_REGION || series->region);
}

static enum profio_status add_series(struct profio_counters *counters, struct profio_error *error)
{
    const struct table *all = &counters->profile->readings.series;
    struct table units = {0};
    enum profio_status status = PROFIO_OK;
    for (size_t i = 0; status == PROFIO_OK && i < table_count(all); i++) {
        const struct tally *tally = table_at(all, i);
        const struct series *series = table_key(tally);
        if (!is_listed(counters, series))
            continue;
        struct counter_row *row = row_for(counters, series);
        if (!row || !add_to_unit(counters, &units, row, tally))
            status = fail_memory(error);
        else if (!add_figures(&row->figures, series, tally, duration_of(counters, series)))
            status = fail(error, PROFIO_ERROR_LIMIT, NULL,
                          "the readings of %s add up to more than 2^63", row->totals->event->name);
    }
    add_ratios(counters, &units);
    table_free(&units);
    return status;
}

static bool add_points(struct profio_counters *counters)
{
    const struct readings *readings = &counters->profile->readings;
    for (size_t i = 0; i < table_count(&readings->points); i++) {
        const struct tally *tally = table_at(&readings->points, i);
        const struct point *own = table_key(tally);
        const struct series *series = table_key(table_at(&readings->series, own->series));
        if (!is_listed(counters, series))
            continue;
        struct counter_row *row = row_for(counters, series);
        if (!row)
            return false;
        bool added;
        struct point key = {table_index(row), own->interval};
        struct counter_point *point =
            table_get(&counters->point_table, &key, sizeof key, sizeof *point, &added);
        if (!point || (added && !vector_push(&row->points, point)))
            return false;
        point->interval = own->interval;
        counters->intervals = MAX_OF(counters->intervals, own->interval + 1);
        /* The capture may end inside its last interval. */
        double step = (double)readings->interval_ns;
        double left = duration_of(counters, series) - step * own->interval;
        add_figures(&point->figures, series, tally, MIN_OF(step, left));
    }
    return true;
}

static int compare_points(const void *left, const void *right)
{
    const struct counter_point *a = *(void *const *)left, *b = *(void *const *)right;
    return COMPARE(a->interval, b->interval);
}

static int compare_rows(const void *left, const void *right)
{
    const struct counter_row *a = *(void *const *)left, *b = *(void *const *)right;
    int order = COMPARE(counter_is_level(a), counter_is_level(b));
    order = order ? order : COMPARE(a->totals->event->index, b->totals->event->index);
    return order ? order : COMPARE(a->kind, b->kind);
}

/* Hardware by its numbers, and the rest with the largest first. */
static int compare_groups(const void *left, const void *right)
{
    const struct counter_group *first = *(void *const *)left, *second = *(void *const *)right;
    const struct profio_place *a = &first->place, *b = &second->place;
    int order = COMPARE(a->cpu, b->cpu);
    order = order ? order : COMPARE(a->hw_thread, b->hw_thread);
    order = order ? order : COMPARE(a->region != NULL, b->region != NULL);
    order = order ? order : COMPARE(second->largest_share, first->largest_share);
    order = order ? order : text_compare(a->region, b->region);
    order = order ? order : COMPARE(a->pid, b->pid);
    order = order ? order : COMPARE(a->tid, b->tid);
    order = order ? order : text_compare(a->comm, b->comm);
    return order ? order : text_compare(a->thread_name, b->thread_name);
}

static bool sort(struct profio_counters *counters)
{
    double *sums = calloc(counters->profile->events.count + 1, sizeof *sums);
    if (!sums)
        return false;
    for (size_t i = 0; i < table_count(&counters->row_table); i++) {
        struct counter_row *row = table_at(&counters->row_table, i);
        sums[row->totals->event->index] += row->figures.tally.estimate;
        vector_sort(&row->points, compare_points);
    }
    for (size_t i = 0; i < counters->groups.count; i++) {
        struct counter_group *group = counters->groups.items[i];
        vector_sort(&group->rows, compare_rows);
        for (size_t j = 0; j < group->rows.count; j++) {
            const struct counter_row *row = group->rows.items[j];
            double share = row->figures.tally.estimate / MAX_OF(sums[row->totals->event->index], 1);
            group->largest_share = MAX_OF(group->largest_share, share);
        }
    }
    free(sums);
    vector_sort(&counters->groups, compare_groups);
    return true;
}

static bool list_group(struct profio_counters *counters, const struct counter_group *group)
{
    double value;
    for (size_t i = 0; i < group->rows.count; i++)
        if (!vector_push(&counters->rows, group->rows.items[i]))
            return false;
    for (size_t ratio = 0; ratio < RATIO_COUNT; ratio++)
        if (counter_ratio(group, ratio, &value) &&
            !vector_push(&counters->ratios,
                         (struct profio_ratio){ratio_name(ratio), ratio_title(ratio), &group->place,
                                               value, ratio_is_share(ratio)}))
            return false;
    return true;
}

static bool list_rows(struct profio_counters *counters)
{
    counters->first_rows =
        calloc(counters->profile->events.count + 1, sizeof *counters->first_rows);
    bool ok = counters->first_rows != NULL;
    for (size_t i = 0; ok && i < counters->groups.count; i++)
        ok = list_group(counters, counters->groups.items[i]);
    for (size_t i = counters->rows.count; ok && i-- > 0;) {
        struct counter_row *row = counters->rows.items[i];
        row->next = counters->first_rows[row->totals->event->index];
        counters->first_rows[row->totals->event->index] = row;
    }
    return ok;
}

static enum profio_status create(const struct profio_profile *profile, enum profio_counters_by by,
                                 bool of_samples, struct profio_counters **result,
                                 struct profio_error *error)
{
    *result = NULL;
    if ((unsigned)by > PROFIO_COUNTERS_BY_REGION)
        return fail(error, PROFIO_ERROR_ARGUMENT, NULL, "no such grouping");
    enum profio_status status = profile_check(profile, PROFIO_SKIP_ADDRESSES | PROFIO_SUM_READINGS,
                                              "a table of counters", error);
    if (status != PROFIO_OK)
        return status;
    struct profio_counters *counters = malloc(sizeof *counters);
    if (!counters)
        return fail_memory(error);
    *counters = (struct profio_counters){.profile = profile, .by = by, .of_samples = of_samples};
    status = add_series(counters, error);
    if (status == PROFIO_OK && !(add_points(counters) && sort(counters) && list_rows(counters)))
        status = fail_memory(error);
    if (status == PROFIO_OK)
        *result = counters;
    else
        profio_counters_free(counters);
    return status;
}

enum profio_status profio_counters_create(const struct profio_profile *profile,
                                          enum profio_counters_by by,
                                          struct profio_counters **counters,
                                          struct profio_error *error)
{
    return create(profile, by, false, counters, error);
}

enum profio_status counters_create_of_samples(const struct profio_profile *profile,
                                              struct profio_counters **counters,
                                              struct profio_error *error)
{
    return create(profile, PROFIO_COUNTERS_BY_EVENT, true, counters, error);
}

const struct profio_counter *profio_counters_row(struct profio_counters *counters, size_t index)
{
    if (index >= counters->rows.count)
        return NULL;
    counters->row = counter_of(counters, counters->rows.items[index], NULL);
    return &counters->row;
}

const struct profio_counter *profio_counters_point(struct profio_counters *counters, size_t row,
                                                   size_t index)
{
    const struct counter_row *owner = row < counters->rows.count ? counters->rows.items[row] : NULL;
    if (!owner || index >= owner->points.count)
        return NULL;
    counters->point = counter_of(counters, owner, owner->points.items[index]);
    return &counters->point;
}

const struct profio_ratio *profio_counters_ratio(const struct profio_counters *counters,
                                                 size_t index)
{
    return index < counters->ratios.count ? &counters->ratios.items[index] : NULL;
}

void profio_counters_free(struct profio_counters *counters)
{
    if (!counters)
        return;
    for (size_t i = 0; i < table_count(&counters->row_table); i++)
        free(((struct counter_row *)table_at(&counters->row_table, i))->points.items);
    for (size_t i = 0; i < table_count(&counters->group_table); i++)
        free(((struct counter_group *)table_at(&counters->group_table, i))->rows.items);
    free(counters->groups.items);
    free(counters->rows.items);
    free(counters->ratios.items);
    free(counters->first_rows);
    table_free(&counters->group_table);
    table_free(&counters->row_table);
    table_free(&counters->point_table);
    free(counters);
}
