/* Decides which costs changed, on a machine whose speed drifts from run to run. docs/gate.md
 * explains the method. */
#ifndef VIEWS_DIFF_VERDICTS_H
#define VIEWS_DIFF_VERDICTS_H

#include <stdint.h>

#include "views/diff/comparison.h"
#include "views/diff/series.h"

/* If two builds are equal, these bound the chances that the total, and that any function, is said
 * to have changed. Half of those changes are growth, so a gate fails falsely in under 5%. */
#define TOTAL_CHANCE 0.04
#define FUNCTIONS_CHANCE 0.025

/* A function is judged by its share and by its cost alone. The second test counts for less, so that
 * having two adds few false alarms. */
#define SECOND_TEST_PENALTY 4

/* A cost that moves by more than this log ratio is not taken to have drifted with the machine. */
#define LARGEST_DRIFT 0.2

/* The steady functions stand for the machine's speed unless they have less than this part of the
 * cost outside the function that is judged. */
#define LEAST_STEADY_SHARE 0.1

/* Whether a change in a cost's share came from that cost, and not from the rest of the program.
 * Each is given before and after. Either may have drifted with the machine, and that is taken to be
 * the one that moved less. A rest that is very small says nothing of the machine. */
bool is_own_move(const double own[2], const double rest[2]);

enum cost_kind {
    COST_DRIFTS,
    COST_IS_FIXED, /* an exact count that does not depend on the machine's speed */
    COST_IS_SHARE  /* each run's total is 1 */
};

struct judge {
    struct experiment experiment;
    enum cost_kind kind;
    const struct weight_sums *total;
    struct weight_sums *steady;           /* the sum of the own costs that did not change */
    struct weight_sums *part, *reference; /* room for two more series */
};

struct change {
    struct contrast cost;
    int direction; /* 1 if it grew significantly, -1 if it shrank so, and else 0 */
    double p_value;
    double amount; /* the part of the cost's delta that drift does not explain */
    /* For change_needs. */
    struct contrast share; /* among the steady functions; its delta is 0 if that shows nothing */
    double chance;
};

/* A function's own cost. */
struct own_cost {
    struct sparse_series series;
    struct change change;
    bool is_steady;
    double prominence; /* with `order`, decides which is judged first */
    size_t order;
};

/* `total` must outlive the judge, and so must the arena. False when memory runs out. */
bool judge_init(struct judge *judge, struct experiment experiment, enum cost_kind kind,
                const struct weight_sums *total, struct arena *arena);

/* Judges `count` pointers to struct own_cost, which make up the total, and reorders them. If the
 * sides are equal, `chance` bounds that of any significant result. Call it before the others. */
void judge_own_costs(struct judge *judge, void **costs, size_t count, double chance);

/* Judges any part of the total. `unsteady` is what it has outside the steady functions. Neither
 * may be the judge's `reference`. */
struct change judge_part(const struct judge *judge, const struct weight_sums *part,
                         const struct weight_sums *unsteady, double chance);

struct change judge_total(const struct judge *judge, double chance);

/* One test's part of a family's chance, by Bonferroni's bound: half is split evenly, and half by
 * `share`, which adds up to 1. */
static inline double chance_for(double chance, size_t tests, double share)
{
    return chance * (1 / (double)tests + share) / 2;
}

/* What would probably make a change significant, if it is real and stays as it is. */
struct needs {
    size_t runs;   /* on each side; 0 if that is more than MOST_RUNS_ADVISED */
    double factor; /* or so many times the samples in the present runs; 0 if that would not do */
};

enum {
    MOST_RUNS_ADVISED = 1000
};

struct needs change_needs(const struct judge *judge, const struct change *change);

#endif
