#include "views/diff/saturation.h"

#include <math.h>

#include "base/text.h"

/* From this part of the time on, a CPU or a thread is saturated. */
#define SATURATED_LOAD 0.9

/* A halted CPU counts no cycles or instructions, so in such events a little idle weight stands for
 * much idle time. */
#define LEAST_IDLE_COUNT_SHARE 0.02

/* A run is saturated if that holds for so much of its cost. */
#define LEAST_SATURATED_SHARE 0.1

/* Threads that together take a whole number of CPUs, to within this, are likely confined to those.
 */
#define WHOLE_CPUS_MARGIN 0.03

enum place_kind {
    WHOLE_RUN,
    ONE_CPU,
    ONE_THREAD,
    PLACE_KINDS
};

struct place_key {
    struct run_key run;
    int64_t kind, id;
};

/* Where samples were taken. */
struct place {
    struct load load;
    double cost; /* the weight that is neither idle nor filtered */
    /* In a whole run: by kind, the cost and the busy weight in its saturated places. */
    double saturated_costs[PLACE_KINDS], saturated_weights[PLACE_KINDS];
};

/* What a run's samples are held against. */
struct yardstick {
    const struct event_run *run;
    double seconds;
    double busy_rate; /* the least weight of a busy second, or 0 */
    bool is_exact;    /* the weights are time on a CPU */
    size_t cpu_count;
};

static struct place *place_at(struct table *places, struct run_key run, enum place_kind kind,
                              int64_t id)
{
    struct place_key key = {run, kind, id};
    return table_get(places, &key, sizeof key, sizeof(struct place), NULL);
}

static bool add_load(struct table *places, struct load_key key, struct load load, double cost)
{
    const int64_t ids[PLACE_KINDS] = {0, key.cpu, key.tid};
    for (enum place_kind kind = WHOLE_RUN; kind < PLACE_KINDS; kind++) {
        struct place *place = place_at(places, key.run, kind, ids[kind]);
        if (!place)
            return false;
        load_add(&place->load, load);
        place->cost += cost;
    }
    return true;
}

static bool add_loads(const struct builds *builds, size_t build, struct table *places)
{
    const struct profio_profile *profile = build_at(builds, build)->profile;
    bool ok = true;
    for (size_t i = 0; ok && i < table_count(&profile->stacks); i++) {
        const struct stack *stack = table_at(&profile->stacks, i);
        const struct context *context = stack_context(profile, stack);
        struct load_key key = {{context->capture, stack_key(stack)->event},
                               context->cpu,
                               context_thread(profile, context)->tid};
        double weight = (double)stack->weight,
               idle = build_is_idle_at(builds, build, stack) ? weight : 0;
        ok = add_load(places, key, (struct load){(double)stack->samples, weight, idle},
                      weight - idle);
    }
    for (size_t i = 0; ok && i < table_count(&profile->filtered_loads); i++) {
        const struct load *load = table_at(&profile->filtered_loads, i);
        ok = add_load(places, *(const struct load_key *)table_key(load), *load, 0);
    }
    return ok;
}

static struct yardstick yardstick_of(const struct profio_profile *profile, struct run_key key)
{
    const struct profio_capture *capture = profio_profile_capture(profile, key.capture);
    const struct profio_event *event = &profile_event(profile, key.event)->event;
    const struct event_run *run = profile_run(profile, key);
    struct yardstick yardstick = {
        run, profile_watched_seconds(profile, key) / profile_loss_factor(profile, key),
        (double)run->event.busy_rate, run->event.busy_rate == NS_PER_SECOND, capture->cpu_count};
    if (text_compare(event->measure, "cycles") == 0 && strcmp(event->unit, "events") == 0)
        yardstick.busy_rate = (double)capture->nominal_hz / fmax(event->measure_scale, 1);
    return yardstick;
}

/* An upper bound, in CPUs. */
static double most_load(const struct yardstick *yardstick, struct load load)
{
    double most = INFINITY, frequency = (double)yardstick->run->event.frequency_hz;
    if (yardstick->busy_rate > 0)
        most = (load.weight - load.idle_weight) / (yardstick->busy_rate * yardstick->seconds);
    return frequency > 0 ? fmin(most, load.samples / (frequency * yardstick->seconds)) : most;
}

static bool fills_its_cpus(const struct yardstick *yardstick, double load)
{
    return (yardstick->cpu_count > 0 && load >= SATURATED_LOAD * (double)yardstick->cpu_count) ||
           (yardstick->is_exact && load >= SATURATED_LOAD &&
            fabs(load - round(load)) <= WHOLE_CPUS_MARGIN);
}

static bool is_saturated(const struct yardstick *yardstick, const struct place_key *key,
                         struct load load)
{
    bool is_system = yardstick->run->event.scope == PROFIO_SCOPE_SYSTEM;
    double most = most_load(yardstick, load);
    if (key->kind == WHOLE_RUN)
        return !is_system && fills_its_cpus(yardstick, most);
    /* In the whole system the CPUs tell, except of a thread that moves between them. */
    if (key->kind == ONE_THREAD)
        return most >= SATURATED_LOAD &&
               (!is_system || (yardstick->is_exact && key->id != PROFIO_UNKNOWN));
    double least_idle =
        yardstick->run->event.busy_rate ? 1 - SATURATED_LOAD : LEAST_IDLE_COUNT_SHARE;
    return (is_system || key->id != PROFIO_UNKNOWN) && most >= SATURATED_LOAD &&
           load.idle_weight < least_idle * load.weight;
}

static void sum_saturated_places(const struct profio_profile *profile, const struct table *places)
{
    for (size_t i = 0; i < table_count(places); i++) {
        const struct place *place = table_at(places, i);
        const struct place_key *key = table_key(place), whole_key = {key->run, WHOLE_RUN, 0};
        struct yardstick yardstick = yardstick_of(profile, key->run);
        if (!is_saturated(&yardstick, key, place->load))
            continue;
        struct place *whole = table_find(places, &whole_key, sizeof whole_key);
        whole->saturated_costs[key->kind] += place->cost;
        whole->saturated_weights[key->kind] += place->load.weight - place->load.idle_weight;
    }
}

/* Where a filter kept none of the event, all that it counted decides. */
static bool has_time_to_spare(const struct place *whole)
{
    double busy = whole->load.weight - whole->load.idle_weight;
    for (enum place_kind kind = WHOLE_RUN; kind < PLACE_KINDS; kind++)
        if (whole->cost > 0 ? whole->saturated_costs[kind] > LEAST_SATURATED_SHARE * whole->cost
                            : whole->saturated_weights[kind] > LEAST_SATURATED_SHARE * busy)
            return false;
    return true;
}

bool find_saturated_captures(struct builds *builds, size_t build)
{
    if (builds->saturated[build])
        return true;
    const struct profio_profile *profile = build_at(builds, build)->profile;
    size_t count = profile->shared.captures.count;
    bool *saturated = builds->saturated[build] = arena_alloc(&builds->arena, count + 1);
    struct table places = {0};
    bool ok = saturated && add_loads(builds, build, &places);
    if (ok) {
        memset(saturated, true, count);
        sum_saturated_places(profile, &places);
    }
    for (size_t i = 0; ok && i < table_count(&places); i++) {
        const struct place_key *key = table_key(table_at(&places, i));
        if (key->kind == WHOLE_RUN && has_time_to_spare(table_at(&places, i)))
            saturated[key->run.capture] = false;
    }
    table_free(&places);
    return ok;
}
