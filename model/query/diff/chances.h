/* How likely chance alone is to give a result as far off as the one seen, in either direction. */
#pragma once

#include <math.h>

static inline double two_tails(double z)
{
    return erfc(z / M_SQRT2);
}

static inline double deviance(double seen, double expected)
{
    return seen > 0 ? 2 * seen * log(seen / expected) : 0;
}

/* For two counts, where the expected ones have the same sum. A likelihood ratio, unlike a standard deviation, also
 * holds for a few samples. */
static inline double chance_of_counts(double first, double first_expected, double second, double second_expected)
{
    return two_tails(sqrt(fmax(deviance(first, first_expected) + deviance(second, second_expected), 0)));
}
