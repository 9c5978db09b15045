#include "views/diff/distributions.h"

#include <math.h>

enum {
    MOST_TERMS = 100000,
    BISECTIONS = 60,
    STIRLING_FROM = 10
};

#define HALF_LOG_TWO_PI 0.9189385332046728
#define TINY 1e-300
#define PRECISION 1e-13
#define AMPLE_FREEDOM 1e4
#define LARGEST_T_95 16.0

/* By Stirling's series, since libm's lgamma writes to a global. */
static double log_gamma(double x)
{
    int steps = x < STIRLING_FROM ? STIRLING_FROM : 0;
    double product = 1;
    for (int i = 0; i < steps; i++)
        product *= x + i;
    x += steps;
    double inverse = 1 / (x * x);
    double series = (1.0 / 12 - inverse * (1.0 / 360 - inverse / 1260)) / x;
    return (x - 0.5) * log(x) - x + HALF_LOG_TWO_PI + series - log(product);
}

/* The continued fraction of DLMF 8.17.22, by Lentz's method. */
static double beta_by_fraction(double a, double b, double x)
{
    double fraction = 1, upper = 1, lower = 0;
    for (int term = 1; term < MOST_TERMS; term++) {
        double m = floor(term / 2.0);
        double d =
            x * (term % 2 ? -(a + m) * (a + b + m) : m * (b - m)) / ((a + (term - 1)) * (a + term));
        lower = 1 + d * lower;
        upper = 1 + d / upper;
        lower = 1 / (lower == 0 ? TINY : lower);
        upper = upper == 0 ? TINY : upper;
        fraction *= upper * lower;
        if (fabs(upper * lower - 1) < PRECISION)
            break;
    }
    return exp(a * log(x) + b * log1p(-x) + log_gamma(a + b) - log_gamma(a) - log_gamma(b)) /
           (a * fraction);
}

/* The regularized incomplete beta function. */
static double beta(double a, double b, double x)
{
    if (x <= 0 || x >= 1)
        return x >= 1;
    double value =
        x < (a + 1) / (a + b + 2) ? beta_by_fraction(a, b, x) : 1 - beta_by_fraction(b, a, 1 - x);
    return fmin(fmax(value, 0), 1);
}

double binomial_tail(double successes, double failures, double chance)
{
    return successes > 0 ? beta(successes, failures + 1, chance) : 1;
}

double student_tails(double t, double freedom)
{
    return isinf(freedom) ? erfc(fabs(t) / sqrt(2))
                          : beta(freedom / 2, 0.5, freedom / (freedom + t * t));
}

double fisher_tail(double f, double freedom, double other_freedom)
{
    other_freedom = fmin(other_freedom, AMPLE_FREEDOM);
    return beta(other_freedom / 2, freedom / 2, other_freedom / (other_freedom + freedom * f));
}

double student_95(double freedom)
{
    double low = 0, high = LARGEST_T_95;
    for (int i = 0; i < BISECTIONS; i++) {
        double middle = (low + high) / 2;
        *(student_tails(middle, freedom) > 0.05 ? &low : &high) = middle;
    }
    return high;
}
