/* Rounding to integers, by carrying into a number's bits and clearing those below the point. */
#include "pair.h"

enum { TOWARD_ZERO, AWAY_FROM_ZERO, TIES_AWAY, TIES_EVEN };

static double to_integer(double x, int mode)
{
    DoubleBits sign = double_bits(x) & DOUBLE_SIGN, bits = double_bits(x) ^ sign;
    int exponent = (int)(bits >> DOUBLE_FRACTION_BITS) - DOUBLE_BIAS;
    if (exponent >= DOUBLE_FRACTION_BITS)
        return x;
    if (exponent < 0) {
        DoubleBits threshold = mode == AWAY_FROM_ZERO ? 1 : double_bits(0.5) + (mode == TIES_EVEN);
        return double_from(mode != TOWARD_ZERO && bits >= threshold ? sign | double_bits(1) : sign);
    }
    /* From one to two, `unit` is the lowest bit of the exponent, which is odd just as one is. */
    DoubleBits unit = (DoubleBits)1 << (DOUBLE_FRACTION_BITS - exponent);
    if (mode == AWAY_FROM_ZERO)
        bits += unit - 1;
    else if (mode != TOWARD_ZERO)
        bits += (unit >> 1) - (mode == TIES_EVEN && !(bits & unit));
    return double_from(sign | (bits & -unit));
}

double trunc(double x) { return to_integer(x, TOWARD_ZERO); }
double floor(double x) { return to_integer(x, double_bits(x) & DOUBLE_SIGN ? AWAY_FROM_ZERO : TOWARD_ZERO); }
double ceil(double x) { return to_integer(x, double_bits(x) & DOUBLE_SIGN ? TOWARD_ZERO : AWAY_FROM_ZERO); }
double round(double x) { return to_integer(x, TIES_AWAY); }
double rint(double x) { return to_integer(x, TIES_EVEN); }
double nearbyint(double x) { return rint(x); }
long lround(double x) { return round(x); }
long long llround(double x) { return round(x); }
long lrint(double x) { return rint(x); }
long long llrint(double x) { return rint(x); }

double modf(double x, double *whole)
{
    *whole = trunc(x);
    return copysign(isinf(x) ? 0 : x - *whole, x);
}
