/* Finds where a noisy series changes its level. docs/trend.md explains the method. */
#ifndef VIEWS_TREND_LEVELS_H
#define VIEWS_TREND_LEVELS_H

#include "base/arena.h"

/* The runs of one build. */
struct observation {
    double value; /* their weighted mean */
    double
        weight; /* the inverse of its variance from sampling; any measure of size if it has none */
};

struct observations {
    struct observation *items;
    size_t count;
    double run_squares, run_freedom; /* the weighted squares of the runs around those means */
    bool is_sampled;
    /* If the series may be taken as steady, the average dispersion of those like it; else INFINITY.
     */
    double common_dispersion;
};

/* A level is a stretch of observations, without the single ones inside that stand out from it. */
enum place_in_level {
    GOES_ON,
    STARTS_LEVEL,
    STANDS_OUT
};

struct levels {
    unsigned char *places, *draft; /* by observation: an enum place_in_level */
    double *gaps;                  /* room for a number for each */
    double variance;               /* of an observation of weight 1, as the search took it */
    double dispersion; /* the same, as the series alone shows it; 0 if it is too short */
};

/* Makes room for `count` observations. False when memory runs out. */
bool levels_init(struct levels *levels, size_t count, struct arena *arena);

/* If the series has one level, `chance` bounds that of finding more. Returns whether it does. */
bool levels_find(struct levels *levels, const struct observations *series, double chance);

/* The first observation of the level that has the one before `end`. */
size_t level_start(const unsigned char *places, size_t end);

/* The observation after the last of the level that starts at `start`. */
size_t level_end(const struct observations *series, const unsigned char *places, size_t start);

/* For an observation that starts a level: the first and the last that could do so instead. */
void levels_find_doubt(const struct levels *levels, const struct observations *series, size_t start,
                       size_t range[2]);

#endif
