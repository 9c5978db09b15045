#include "views/statistics.h"

#include <math.h>

static double effective_samples(struct weight_sums part, struct weight_sums whole, double share)
{
    double rest = 1 - share;
    double spread = part.squares * rest * rest + (whole.squares - part.squares) * share * share;
    if (share <= 0 || rest <= 0 || spread <= 0)
        return whole.weights * whole.weights / whole.squares;
    return share * rest * whole.weights * whole.weights / spread;
}

void share_interval(struct weight_sums part, struct weight_sums whole, double interval[2])
{
    interval[0] = 0;
    interval[1] = 1;
    if (whole.weights <= 0)
        return;
    double share = part.weights / whole.weights;
    double n = effective_samples(part, whole, share), pull = Z_95 * Z_95 / n;
    double centre = (share + pull / 2) / (1 + pull);
    double reach = Z_95 * sqrt((share * (1 - share) + pull / 4) / n) / (1 + pull);
    if (share > 0)
        interval[0] = fmax(centre - reach, 0);
    if (share < 1)
        interval[1] = fmin(centre + reach, 1);
}
