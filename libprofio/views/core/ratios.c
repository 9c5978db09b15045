#include "views/core/ratios.h"

#include <math.h>
#include <string.h>

#include "base/text.h"
#include "views/core/statistics.h"

enum {
    CYCLES,
    INSTRUCTIONS,
    FIRST_PART
};

enum {
    ACCESSES,
    HITS,
    MISSES,
    OUTCOME_COUNT
};

#define PART(name, title)                                                                          \
    {                                                                                              \
        name "-", {name "_miss_ratio", name "_mpki"}, {title " miss", title " MPKI"},              \
    }

/* Ratio 0 is instructions per cycle, and each part then has two. */
static const struct part {
    const char *prefix, *names[2], *titles[2];
} parts[PART_COUNT] = {
    PART("dcache", "D-cache"), PART("icache", "I-cache"), PART("l1", "L1"),
    PART("l2", "L2"),          PART("cache", "Cache"),    PART("rac", "RAC"),
    PART("itlb", "I-TLB"),     PART("dtlb", "D-TLB"),     PART("branch", "Branch"),
};

int measure_of(const struct profio_event *event)
{
    static const char *const outcomes[OUTCOME_COUNT] = {"accesses", "hits", "misses"};
    const char *measure = event->measure;
    if (!measure || strcmp(event->unit, "events") != 0)
        return NO_MEASURE;
    if (strcmp(measure, "cycles") == 0)
        return CYCLES;
    if (strcmp(measure, "instructions") == 0)
        return INSTRUCTIONS;
    for (int part = 0; part < PART_COUNT; part++)
        for (int outcome = 0; outcome < OUTCOME_COUNT; outcome++)
            if (text_starts_with(measure, parts[part].prefix) &&
                strcmp(measure + strlen(parts[part].prefix), outcomes[outcome]) == 0)
                return FIRST_PART + part * OUTCOME_COUNT + outcome;
    return NO_MEASURE;
}

void amounts_add(struct amounts *amounts, const struct profio_event *event, double value,
                 double variance)
{
    int measure = measure_of(event);
    double scale = event->measure_scale;
    if (measure == NO_MEASURE)
        return;
    amounts->has[measure] = true;
    amounts->values[measure] += value * scale;
    amounts->variances[measure] += variance * scale * scale;
}

/* Both sides of a fraction are sums of measures with these factors. */
struct formula {
    double above[MEASURE_COUNT], below[MEASURE_COUNT];
};

/* Of accesses, hits and misses, any two give the third. */
static bool find_formula(size_t ratio, const bool *has, struct formula *formula)
{
    if (ratio == 0) {
        formula->above[INSTRUCTIONS] = formula->below[CYCLES] = 1;
        return has[INSTRUCTIONS] && has[CYCLES];
    }
    size_t first = FIRST_PART + (ratio - 1) / 2 * OUTCOME_COUNT;
    size_t accesses = first + ACCESSES, hits = first + HITS, misses = first + MISSES;
    if (!has[misses] && !(has[accesses] && has[hits]))
        return false;
    formula->above[has[misses] ? misses : accesses] = 1;
    formula->above[hits] = has[misses] ? 0 : -1;
    if (!ratio_is_share(ratio)) {
        formula->below[INSTRUCTIONS] = 0.001;
        return has[INSTRUCTIONS];
    }
    if (has[accesses])
        formula->below[accesses] = 1;
    else
        formula->below[hits] = formula->below[misses] = 1;
    return has[accesses] || has[hits];
}

bool ratio_is_possible(size_t ratio, const struct amounts *amounts)
{
    return find_formula(ratio, amounts->has, &(struct formula){0});
}

bool ratio_add(size_t ratio, const struct amounts *amounts, struct fraction *sum)
{
    struct formula formula = {0};
    if (!find_formula(ratio, amounts->has, &formula))
        return false;
    for (size_t i = 0; i < MEASURE_COUNT; i++) {
        double above = formula.above[i], below = formula.below[i];
        sum->above += above * amounts->values[i];
        sum->below += below * amounts->values[i];
        sum->above_variance += above * above * amounts->variances[i];
        sum->below_variance += below * below * amounts->variances[i];
        sum->covariance += above * below * amounts->variances[i];
    }
    return true;
}

bool ratio_value(size_t ratio, struct fraction fraction, double *value)
{
    *value = fraction.below > 0 ? fraction.above / fraction.below : 0;
    return fraction.below > 0 && *value >= 0 && (*value <= 1 || !ratio_is_share(ratio));
}

bool ratio_interval(size_t ratio, struct fraction fraction, double interval[2])
{
    double value;
    if (!ratio_value(ratio, fraction, &value) || value <= 0)
        return false;
    /* The delta method, for counts that vary independently. */
    double spread = fraction.above_variance - 2 * value * fraction.covariance +
                    value * value * fraction.below_variance;
    if (spread <= 0)
        return false;
    /* On a log scale, which keeps it above zero. */
    double factor = exp(fmin(Z_95 * sqrt(spread) / fraction.above, 100));
    interval[0] = value / factor;
    interval[1] = ratio_is_share(ratio) ? fmin(value * factor, 1) : value * factor;
    return true;
}

const char *ratio_name(size_t ratio)
{
    return ratio == 0 ? "ipc" : parts[(ratio - 1) / 2].names[(ratio - 1) % 2];
}

const char *ratio_title(size_t ratio)
{
    return ratio == 0 ? "IPC" : parts[(ratio - 1) / 2].titles[(ratio - 1) % 2];
}

bool ratio_is_share(size_t ratio)
{
    return ratio % 2 == 1;
}
