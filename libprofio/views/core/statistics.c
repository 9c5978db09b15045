#include "views/core/statistics.h"

#include <math.h>

double effective_samples(struct weight_sums part, struct weight_sums whole)
{
    double share = part.weights / whole.weights, rest = 1 - share;
    double spread = part.squares * rest * rest + (whole.squares - part.squares) * share * share;
    if (share <= 0 || rest <= 0 || spread <= 0)
        return whole.weights * whole.weights / whole.squares;
    return share * rest * whole.weights * whole.weights / spread;
}

void wilson_interval(double share, double samples, double interval[2])
{
    double pull = Z_95 * Z_95 / samples;
    double centre = (share + pull / 2) / (1 + pull);
    double reach = Z_95 * sqrt((share * (1 - share) + pull / 4) / samples) / (1 + pull);
    interval[0] = share > 0 ? fmax(centre - reach, 0) : 0;
    interval[1] = share < 1 ? fmin(centre + reach, 1) : 1;
}

void share_interval(struct weight_sums part, struct weight_sums whole, double interval[2])
{
    interval[0] = 0;
    interval[1] = 1;
    if (whole.weights > 0)
        wilson_interval(part.weights / whole.weights, effective_samples(part, whole), interval);
}
