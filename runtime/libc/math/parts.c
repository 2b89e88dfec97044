/* Signs, exponents and neighbours: the functions that work on a number's bits. */
#include <limits.h>

#include "pair.h"

int __classify(double x, double least_normal)
{
    DoubleBits magnitude = double_bits(x) & ~DOUBLE_SIGN;
    if (magnitude >= DOUBLE_INFINITY)
        return magnitude == DOUBLE_INFINITY ? FP_INFINITE : FP_NAN;
    return magnitude >= double_bits(least_normal) ? FP_NORMAL : magnitude ? FP_SUBNORMAL : FP_ZERO;
}

double fabs(double x) { return double_from(double_bits(x) & ~DOUBLE_SIGN); }
double copysign(double x, double sign) { return double_from(double_bits(fabs(x)) | (double_bits(sign) & DOUBLE_SIGN)); }
double fmax(double a, double b) { return a > b || isnan(b) || (a == b && signbit(b)) ? a : b; }
double fmin(double a, double b) { return a < b || isnan(b) || (a == b && signbit(a)) ? a : b; }
double fdim(double a, double b) { return a <= b ? 0 : a - b; }

double nan(const char *payload)
{
    (void)payload;
    return NAN;
}

/* Whether a number is finite and not zero. */
static int has_exponent(double x)
{
    return (DoubleBits)((double_bits(x) & ~DOUBLE_SIGN) - 1) < DOUBLE_INFINITY - 1;
}

double scalbln(double x, long twos)
{
    enum { FAR = 4 * DBL_MAX_EXP };
    if (!has_exponent(x))
        return x;
    int exponent;
    DoubleBits significand = __unpack_double(double_bits(x), &exponent);
    exponent += twos < -FAR ? -FAR : twos > FAR ? FAR : (int)twos;
    x = __pack_double(double_bits(x) >= DOUBLE_SIGN, exponent, significand);
    return has_exponent(x) ? x : __range_error(x);
}

double scalbn(double x, int twos) { return scalbln(x, twos); }
double ldexp(double x, int twos) { return scalbln(x, twos); }

double frexp(double x, int *exponent)
{
    *exponent = 0;
    if (!has_exponent(x))
        return x;
    DoubleBits significand = __unpack_double(double_bits(x), exponent);
    *exponent += DOUBLE_WIDTH - 1;
    return __pack_double(double_bits(x) >= DOUBLE_SIGN, 1 - DOUBLE_WIDTH, significand);
}

int ilogb(double x)
{
    int exponent;
    frexp(x, &exponent);
    return has_exponent(x) ? exponent - 1 : x == 0 ? FP_ILOGB0 : isnan(x) ? FP_ILOGBNAN : INT_MAX;
}

double logb(double x)
{
    return has_exponent(x) ? ilogb(x) : x == 0 ? -HUGE_VAL : fabs(x);
}

/* Numbers of one sign are ordered like their bits. */
double nextafter(double x, double toward)
{
    if (isunordered(x, toward) || x == toward)
        return x == toward ? toward : NAN;
    if (x == 0)
        return copysign(DBL_TRUE_MIN, toward);
    return double_from((x < toward) == (x > 0) ? double_bits(x) + 1 : double_bits(x) - 1);
}

float nexttowardf(float x, long double toward)
{
    if (isunordered(x, toward) || x == toward)
        return x == toward ? (float)toward : NAN;
    if (x == 0)
        return toward < 0 ? -FLT_TRUE_MIN : FLT_TRUE_MIN;
    return single_from((x < toward) == (x > 0) ? single_bits(x) + 1 : single_bits(x) - 1);
}

double nexttoward(double x, long double toward) { return nextafter(x, toward); }
