/* Finds cost that only moved between functions, as it does when one is renamed or when only one
 * build inlines it. That is no regression. */
#include "views/diff/trial.h"

#define MOVES_CHANCE 0.01

/* An image's functions that have a cost on one side alone, and those that may have traded it with
 * them. */
struct turnover {
    struct split_series sum;
    const struct function_diff *donor; /* the one that shrank most, or NULL */
    bool has_lost_callee; /* a function is gone, and it is not known where it was called from */
    bool has_grown;       /* as a whole */
};

static struct turnover *turnover_of(struct table *images, const struct function_diff *function)
{
    const char *image = function->costs.match->entry.function.image;
    return table_get(images, &image, sizeof image, sizeof(struct turnover), NULL);
}

/* Whether only one side has it in any chain, or has any cost of its own in it. */
static bool is_one_sided(const struct function_diff *function)
{
    const double *own = function->costs.own.change.cost.values;
    return (own[BEFORE] == 0) != (own[AFTER] == 0) ||
           (function->sums[BEFORE].total_samples == 0) !=
               (function->sums[AFTER].total_samples == 0);
}

static bool is_member(const struct turnover *turnover, const struct function_diff *function)
{
    return is_one_sided(function) || function->calls_one_sided ||
           (turnover->has_lost_callee && function->costs.own.change.direction > 0);
}

static double shrinkage_of(const struct function_diff *function)
{
    const struct change *own = &function->costs.own.change, *total = &function->total_change;
    return own->direction < 0 ? -own->amount : total->direction < 0 ? -total->amount : 0;
}

static bool add_member(struct trial *trial, struct turnover *turnover,
                       const struct function_diff *function)
{
    if (shrinkage_of(function) > (turnover->donor ? shrinkage_of(turnover->donor) : 0))
        turnover->donor = function;
    const struct own_cost *own = &function->costs.own;
    struct arena *arena = &trial->costs.arena;
    for (const struct series_cell *cell = own->series.latest; cell; cell = cell->earlier)
        if (!sparse_add(&turnover->sum.all, arena, cell->run, cell->sums) ||
            (!own->is_steady && !sparse_add(&turnover->sum.unsteady, arena, cell->run, cell->sums)))
            return false;
    return true;
}

static bool gather(struct trial *trial, struct table *images)
{
    for (size_t i = 0; i < trial->costs.functions.count; i++) {
        const struct function_diff *function = trial_function(trial, i);
        struct turnover *turnover = turnover_of(images, function);
        if (!turnover)
            return false;
        turnover->has_lost_callee |=
            function->has_unknown_caller && function->costs.own.change.direction < 0;
    }
    for (size_t i = 0; i < trial->costs.functions.count; i++) {
        const struct function_diff *function = trial_function(trial, i);
        struct turnover *turnover = turnover_of(images, function);
        if (!turnover || (is_member(turnover, function) && !add_member(trial, turnover, function)))
            return false;
    }
    return true;
}

bool find_moves(struct trial *trial)
{
    struct table images = {0};
    bool ok = gather(trial, &images);
    for (size_t i = 0; ok && i < table_count(&images); i++) {
        struct turnover *turnover = table_at(&images, i);
        if (!turnover->donor)
            continue;
        struct change change = trial_judge(trial, turnover->sum, MOVES_CHANCE);
        turnover->has_grown =
            change.direction > 0 && change_exceeds(trial, &change, 1, trial->diff->gate.limit);
    }
    for (size_t i = 0; ok && i < trial->costs.functions.count; i++) {
        struct function_diff *function = trial_function(trial, i);
        const struct turnover *turnover = turnover_of(&images, function);
        ok = turnover != NULL;
        if (ok && !turnover->has_grown && is_member(turnover, function) &&
            turnover->donor != function)
            function->donor = turnover->donor;
    }
    table_free(&images);
    return ok;
}
