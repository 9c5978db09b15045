/* The costs of one event in each run of several builds. A cost is a weight without idle time, made
 * up for lost samples, and divided by the run's seconds or work if it is measured by those. */
#ifndef VIEWS_DIFF_COSTS_H
#define VIEWS_DIFF_COSTS_H

#include "views/diff/builds.h"
#include "views/diff/verdicts.h"

/* A capture that has samples of the event, or shows that it never fired. */
struct run {
    size_t build;
    struct run_key key;
    const struct stack *first, *end;
    bool may_idle; /* it watched the whole system */
    double scale;  /* from weights to costs */
    double weight, idle_weight;
};

struct function_costs {
    struct own_cost own;
    struct sparse_series idle; /* its own samples that are no cost, scaled as costs are */
    const struct match *match;
};

struct event_costs {
    struct builds *builds;
    const char *name;
    struct profio_measure measure;
    enum cost_kind kind;
    VECTOR(struct run) runs;   /* by build, and then in the order of the captures */
    size_t *first_runs;        /* by build, and one more for the end */
    struct weight_sums *total; /* by run */
    VECTOR(void *) functions;  /* each starts with a struct function_costs */
    size_t function_size;
    struct arena arena;
};

bool event_has_runs(const struct profio_profile *profile, const struct profile_event *event);

/* Only one may exist at a time. `function_size` leaves the caller room behind each function's
 * costs. The measure's strings belong to the builds. Free the costs either way. */
enum profio_status event_costs_init(struct event_costs *costs, struct builds *builds,
                                    const char *name, size_t function_size,
                                    struct profio_error *error);

static inline size_t event_costs_runs(const struct event_costs *costs, size_t build)
{
    return costs->first_runs[build + 1] - costs->first_runs[build];
}

void *event_costs_add_function(struct event_costs *costs, uint32_t rank);

/* The function of that rank, which is added if need be. NULL when memory runs out. */
static inline void *event_costs_function(struct event_costs *costs, uint32_t rank)
{
    void *function = costs->builds->by_rank[rank];
    return function ? function : event_costs_add_function(costs, rank);
}

static inline bool run_is_idle_at(const struct event_costs *costs, const struct run *run,
                                  const struct stack *stack)
{
    return run->may_idle && build_is_idle_at(costs->builds, run->build, stack);
}

static inline struct weight_sums run_cost_of(const struct run *run, const struct stack *stack)
{
    return weight_sums_scale((struct weight_sums){(double)stack->weight, stack->squared_weights},
                             run->scale);
}

/* Whether the costs are per second, and most of the build's runs had saturated CPUs. */
bool event_costs_are_saturated(const struct event_costs *costs, size_t build);

void event_costs_free(struct event_costs *costs);

#endif
