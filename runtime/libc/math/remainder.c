/* Exact remainders, by long division of the significands. */
#include "pair.h"

/* Returns |x| modulo |y|, and stores the low bits of the quotient. */
static double reduce(double x, double y, unsigned *quotient)
{
    *quotient = 0;
    if (isunordered(x, y))
        return NAN;
    if (isinf(x) || y == 0)
        return __domain_error();
    if (fabs(x) < fabs(y))
        return fabs(x);
    int exponent, last;
    DoubleBits rest = __unpack_double(double_bits(x), &exponent), divisor = __unpack_double(double_bits(y), &last);
    for (;; exponent--, rest <<= 1, *quotient <<= 1) {
        if (rest >= divisor) {
            rest -= divisor;
            *quotient |= 1;
        }
        if (exponent == last)
            return __pack_double(0, exponent, rest);
    }
}

double fmod(double x, double y)
{
    unsigned quotient;
    return copysign(reduce(x, y, &quotient), x);
}

double remquo(double x, double y, int *low_bits)
{
    unsigned quotient;
    double rest = reduce(x, y, &quotient), short_by = fabs(y) - rest;
    if (rest > short_by || (rest == short_by && quotient & 1)) {
        rest = -short_by;
        quotient++;
    }
    *low_bits = !signbit(x) == !signbit(y) ? (int)(quotient & 7) : -(int)(quotient & 7);
    return signbit(x) ? -rest : rest;
}

double remainder(double x, double y)
{
    int quotient;
    return remquo(x, y, &quotient);
}
