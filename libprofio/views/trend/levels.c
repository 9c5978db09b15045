#include "views/trend/levels.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "views/diff/comparison.h"
#include "views/diff/distributions.h"

/* Twice the log of 20: a place whose squares are worse by less is not ruled out. */
#define DOUBT 6.0
#define MEDIAN_SQUARE 0.4549 /* of a standard normal variable */
#define ROUNDING 1e-20

enum {
    /* From so many builds on, their own scatter is the noise. It includes how the days and the
     * machines differ on which they were recorded, which the runs of one build do not show. */
    MANY_BUILDS = 6,
    /* Changes hide each other, so the search goes on for so many after the last that it accepted,
     * and while the builds scatter more than neighbours do. */
    LOOKAHEAD = 3,
    UNEXPLAINED_SCATTER = 2
};

struct sums {
    double weights, values;
};

struct move {
    size_t at;
    enum place_in_level place;
    double gain; /* by how much it lowers the squares */
};

bool levels_init(struct levels *levels, size_t count, struct arena *arena)
{
    *levels = (struct levels){.places = arena_alloc(arena, count + 1),
                              .draft = arena_alloc(arena, count + 1),
                              .gaps = arena_alloc(arena, count * sizeof *levels->gaps)};
    return levels->places && levels->draft && levels->gaps;
}

static void sums_add(struct sums *sums, struct observation observation)
{
    sums->weights += observation.weight;
    sums->values += observation.weight * observation.value;
}

static struct sums sum_level(const struct observations *series, const unsigned char *places,
                             size_t start, size_t end)
{
    struct sums sums = {0};
    for (size_t i = start; i < end; i++)
        if (places[i] != STANDS_OUT)
            sums_add(&sums, series->items[i]);
    return sums;
}

size_t level_end(const struct observations *series, const unsigned char *places, size_t start)
{
    size_t end = start + 1;
    while (end < series->count && places[end] != STARTS_LEVEL)
        end++;
    return end;
}

size_t level_start(const unsigned char *places, size_t end)
{
    size_t start = end - 1;
    while (start > 0 && places[start] != STARTS_LEVEL)
        start--;
    return start;
}

/* Of giving `part` a level of its own. */
static double gain_of(struct sums part, struct sums whole)
{
    double rest = whole.weights - part.weights;
    if (part.weights <= 0 || rest <= SHARE_ROUNDING * whole.weights)
        return 0;
    double gap = part.values / part.weights - (whole.values - part.values) / rest;
    return gap * gap * part.weights * rest / whole.weights;
}

/* Keeps in `best` the best way to divide one level. */
static void find_move(const struct observations *series, const unsigned char *places, size_t start,
                      size_t end, bool only_steps, struct move *best)
{
    struct sums whole = sum_level(series, places, start, end), ahead = {0};
    for (size_t i = start; i < end; i++) {
        if (places[i] == STANDS_OUT)
            continue;
        struct sums own = {0};
        sums_add(&own, series->items[i]);
        double step = gain_of(ahead, whole),
               spike = !only_steps && i > start && i + 1 < end ? gain_of(own, whole) : 0;
        if (fmax(step, spike) > best->gain)
            *best = (struct move){i, step >= spike ? STARTS_LEVEL : STANDS_OUT, fmax(step, spike)};
        sums_add(&ahead, series->items[i]);
    }
}

/* A step that was placed while a later one was still unknown may have a better place now. */
static void move_steps(const struct observations *series, unsigned char *places)
{
    for (size_t start = 0, step; (step = level_end(series, places, start)) < series->count;) {
        size_t end = level_end(series, places, step);
        struct move best = {step, STARTS_LEVEL, 0};
        places[step] = GOES_ON;
        find_move(series, places, start, end, true, &best);
        places[start = best.at] = STARTS_LEVEL;
    }
}

/* Returns false if the levels fit exactly. */
static bool add_move(const struct observations *series, unsigned char *places)
{
    struct move best = {0};
    for (size_t start = 0, end; start < series->count; start = end) {
        end = level_end(series, places, start);
        find_move(series, places, start, end, false, &best);
    }
    if (best.gain == 0)
        return false;
    places[best.at] = (unsigned char)best.place;
    move_steps(series, places);
    return true;
}

static double squares_of(const struct observations *series, const unsigned char *places)
{
    double squares = 0, size = 0;
    for (size_t start = 0, end; start < series->count; start = end) {
        end = level_end(series, places, start);
        struct sums sums = sum_level(series, places, start, end);
        for (size_t i = start; i < end; i++) {
            struct observation own = series->items[i];
            size += own.weight * own.value * own.value;
            if (places[i] != STANDS_OUT)
                squares += own.weight * pow(own.value - sums.values / sums.weights, 2);
        }
    }
    return squares > ROUNDING * size ? squares : 0;
}

struct noise {
    double variance, freedom;
};

static struct noise noise_of(const struct observations *series, double squares, size_t moves)
{
    double freedom = (double)(series->count - 1 - moves);
    if (series->count >= MANY_BUILDS)
        return (struct noise){
            fmax(squares / freedom, series->run_squares / fmax(series->run_freedom, 1)), freedom};
    freedom += series->run_freedom;
    return (struct noise){(squares + series->run_squares) / fmax(freedom, 1), freedom};
}

static double test_gain(double gain, size_t moves, struct noise noise)
{
    if (noise.freedom == 0)
        return 1;
    return noise.variance > 0
               ? fisher_tail(gain / (double)moves / noise.variance, (double)moves, noise.freedom)
               : 0;
}

/* In how many ways so many moves could have been chosen. */
static double count_choices(size_t observations, size_t moves)
{
    double choices = 1;
    for (size_t i = 0; i < moves; i++)
        choices *= (double)(2 * observations - 3 - i) / (double)(i + 1);
    return choices;
}

/* The p-value of `moves` further moves. It raises the noise to what the test took it to be. */
static double test_moves(const struct observations *series, double gain, size_t moves,
                         struct noise *noise)
{
    if (gain <= 0)
        return 1;
    double choices = count_choices(series->count, moves), floor = series->is_sampled;
    double by_spread = choices * test_gain(gain, moves, *noise),
           by_sampling = choices * test_gain(gain, moves, (struct noise){floor, INFINITY});
    bool is_steady = series->common_dispersion <= STEADY_DISPERSION &&
                     noise->variance <= STEADY_DISPERSION * floor;
    noise->variance =
        fmax(noise->variance, floor * (is_steady ? fmax(series->common_dispersion, 1) : 1));
    if (!is_steady ||
        (noise->freedom > 0 && noise->freedom <= FEW_RUNS - 2 && by_spread > FEW_RUNS_CHANCE))
        return fmax(by_spread, by_sampling);
    return choices *
           test_gain(gain, moves, (struct noise){noise->variance, noise->freedom + STEADY_FREEDOM});
}

static int compare_reals(const void *left, const void *right)
{
    return COMPARE(*(const double *)left, *(const double *)right);
}

/* The variance that the gaps between neighbours show. A few changes of level do not raise it. */
static double local_variance(const struct levels *levels, const struct observations *series)
{
    const struct observation *items = series->items;
    size_t count = series->count - 1;
    for (size_t i = 0; i < count; i++)
        levels->gaps[i] = pow(items[i + 1].value - items[i].value, 2) /
                          (1 / items[i].weight + 1 / items[i + 1].weight);
    qsort(levels->gaps, count, sizeof *levels->gaps, compare_reals);
    return fmax(levels->gaps[(count - 1) / 2] / MEDIAN_SQUARE, series->is_sampled);
}

/* Fills the draft with the places less one move. Returns its squares. */
static double undo_move(struct levels *levels, const struct observations *series, size_t at)
{
    memcpy(levels->draft, levels->places, series->count);
    levels->draft[at] = GOES_ON;
    move_steps(series, levels->draft);
    return squares_of(series, levels->draft);
}

/* Moves that were accepted together need not all be needed. Returns how many are left. */
static size_t prune(struct levels *levels, const struct observations *series, size_t moves,
                    double chance)
{
    for (size_t at = series->count; moves > 1 && at-- > 1;) {
        if (levels->places[at] == GOES_ON)
            continue;
        double squares = squares_of(series, levels->places);
        struct noise noise = noise_of(series, squares, moves);
        if (test_moves(series, undo_move(levels, series, at) - squares, 1, &noise) <= chance)
            continue;
        memcpy(levels->places, levels->draft, series->count);
        moves--;
    }
    return moves;
}

bool levels_find(struct levels *levels, const struct observations *series, double chance)
{
    size_t count = series->count, accepted = 0, most = count >= MANY_BUILDS ? count / 2 : count - 1;
    memset(levels->draft, GOES_ON, count);
    memset(levels->places, GOES_ON, count);
    double squares = squares_of(series, levels->draft),
           enough = UNEXPLAINED_SCATTER * local_variance(levels, series);
    bool has_scatter = false, has_batch = false;
    for (size_t moves = 1; moves <= most && (moves <= accepted + LOOKAHEAD || has_scatter) &&
                           add_move(series, levels->draft);
         moves++) {
        double left = squares_of(series, levels->draft);
        struct noise taken = noise_of(series, left, moves);
        has_scatter = taken.variance > enough;
        /* The chance is spread over the numbers of moves, and most of it goes to one. */
        size_t further = moves - accepted;
        if (test_moves(series, squares - left, further, &taken) >
            chance / (further > 1 ? 10 : 1.25))
            continue;
        memcpy(levels->places, levels->draft, count);
        has_batch |= further > 1;
        accepted = moves;
        squares = left;
        levels->variance = taken.variance;
    }
    accepted = has_batch ? prune(levels, series, accepted, chance) : accepted;
    levels->dispersion =
        (double)count + series->run_freedom > FEW_RUNS
            ? noise_of(series, squares_of(series, levels->places), accepted).variance
            : 0;
    return accepted > 0;
}

void levels_find_doubt(const struct levels *levels, const struct observations *series, size_t start,
                       size_t range[2])
{
    const unsigned char *places = levels->places;
    size_t first = level_start(places, start), end = level_end(series, places, start);
    struct sums whole = sum_level(series, places, first, end), ahead = {0};
    double enough =
        gain_of(sum_level(series, places, first, start), whole) - DOUBT * levels->variance;
    range[0] = range[1] = start;
    for (size_t i = first; i < end; i++) {
        if (places[i] == STANDS_OUT)
            continue;
        if (i > first && gain_of(ahead, whole) > enough) {
            range[0] = MIN_OF(range[0], i);
            range[1] = MAX_OF(range[1], i);
        }
        sums_add(&ahead, series->items[i]);
    }
}
