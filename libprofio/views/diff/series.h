/* Weights by run, stored only for the runs that have any. */
#ifndef VIEWS_DIFF_SERIES_H
#define VIEWS_DIFF_SERIES_H

#include "base/arena.h"
#include "views/core/statistics.h"

/* Zeroed, it is empty. */
struct sparse_series {
    struct series_cell *latest;
};

struct series_cell {
    const struct series_cell *earlier;
    size_t run;
    struct weight_sums sums;
};

/* It is smallest if each run's weights are added together. False when memory runs out. */
static inline bool sparse_add(struct sparse_series *series, struct arena *arena, size_t run,
                              struct weight_sums sums)
{
    if (series->latest && series->latest->run == run) {
        weight_sums_add(&series->latest->sums, sums);
        return true;
    }
    struct series_cell *cell = arena_take(arena, sizeof *cell);
    if (!cell)
        return false;
    *cell = (struct series_cell){series->latest, run, sums};
    series->latest = cell;
    return true;
}

/* Adds it to an array with an item for each run. */
static inline void sparse_spread(struct sparse_series series, struct weight_sums *runs)
{
    for (const struct series_cell *cell = series.latest; cell; cell = cell->earlier)
        weight_sums_add(&runs[cell->run], cell->sums);
}

/* Sets such an array to the series. Returns the array. */
static inline struct weight_sums *sparse_expand(struct sparse_series series,
                                                struct weight_sums *runs, size_t count)
{
    for (size_t run = 0; run < count; run++)
        runs[run] = (struct weight_sums){0};
    sparse_spread(series, runs);
    return runs;
}

#endif
