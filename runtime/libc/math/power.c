/* Powers and roots. The logarithm is a pair, since the exponential magnifies its error up to 700 times. */
#include "pair.h"

/* For x >= 0, and y other than zero. */
static double positive_power(double x, double y)
{
    if (x == 1)
        return 1;
    if (x == 0 || isinf(x) || isinf(y)) {
        double limit = (x > 1) == (y > 0) ? HUGE_VAL : 0;
        return x == 0 && y < 0 ? __range_error(limit) : limit;
    }
    Pair logarithm = __log_pair(pair_of(x));
    if (fabs(y) > 1 / (DBL_EPSILON * DBL_EPSILON))
        y = copysign(1 / (DBL_EPSILON * DBL_EPSILON), y);
    return __exp_pair(__pair_multiply(logarithm, pair_of(y)));
}

double pow(double x, double y)
{
    if (y == 0 || x == 1)
        return 1;
    if (isunordered(x, y))
        return NAN;
    /* The commonest power is also the one that a single operation rounds correctly. */
    if (y == 2)
        return x * x;
    if (!signbit(x))
        return positive_power(x, y);
    if (trunc(y) != y)
        return x == 0 || isinf(x) ? positive_power(-x, y) : __domain_error();
    double magnitude = positive_power(-x, y);
    return trunc(0.5 * y) == 0.5 * y ? magnitude : -magnitude;
}

double cbrt(double x)
{
    if (x == 0 || !isfinite(x))
        return x;
    return copysign(__exp_pair(__pair_divide(__log_pair(pair_of(fabs(x))), pair_of(3))), x);
}

double hypot(double x, double y)
{
    if (!isfinite(x) || !isfinite(y))
        return isinf(x) || isinf(y) ? HUGE_VAL : NAN;
    int exponent;
    double smaller = fmin(fabs(x), fabs(y)), larger = fmax(fabs(x), fabs(y));
    if (smaller == 0 || ilogb(larger) - ilogb(smaller) > DBL_MANT_DIG)
        return larger;
    larger = frexp(larger, &exponent);
    smaller = ldexp(smaller, -exponent);
    Pair sum = __pair_add(__exact_product(larger, larger), __exact_product(smaller, smaller));
    return ldexp(__pair_root(sum).high, exponent);
}
