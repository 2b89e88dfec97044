/* Arithmetic on pairs of doubles, built on sums and products whose rounding errors are recovered. */
#include "pair.h"

#include <errno.h>

double __polynomial(double x, const double *coefficients, int count)
{
    double sum = *coefficients;
    while (--count)
        sum = sum * x + *++coefficients;
    return sum;
}

Pair __exact_sum(double a, double b)
{
    return (double_bits(a) & ~DOUBLE_SIGN) < (double_bits(b) & ~DOUBLE_SIGN) ? ordered_sum(b, a) : ordered_sum(a, b);
}

/* Masking is cheaper than Veltkamp's multiplication, and cannot overflow. */
static double upper_half(double value)
{
    return double_from(double_bits(value) & (DoubleBits)-1 << (DBL_MANT_DIG + 1) / 2);
}

Pair __exact_product(double a, double b)
{
    double a_high = upper_half(a), a_low = a - a_high, b_high = upper_half(b), b_low = b - b_high, high = a * b;
    return (Pair){high, a_high * b_high - high + a_high * b_low + a_low * b_high + a_low * b_low};
}

Pair __pair_add(Pair a, Pair b)
{
    Pair sum = __exact_sum(a.high, b.high);
    return __exact_sum(sum.high, sum.low + (a.low + b.low));
}

Pair __pair_multiply(Pair a, Pair b)
{
    Pair product = __exact_product(a.high, b.high);
    return ordered_sum(product.high, product.low + (a.high * b.low + a.low * b.high));
}

Pair __pair_divide(Pair a, Pair b)
{
    double quotient = a.high / b.high;
    Pair back = __exact_product(quotient, b.high);
    return ordered_sum(quotient, (a.high - back.high - back.low + a.low - quotient * b.low) / b.high);
}

Pair __pair_root(Pair value)
{
    double root = sqrt(value.high);
    if (root == 0)
        return value;
    Pair back = __exact_product(root, root);
    return ordered_sum(root, (value.high - back.high - back.low + value.low) / (root + root));
}

double __domain_error(void)
{
    errno = EDOM;
    return NAN;
}

double __range_error(double result)
{
    errno = ERANGE;
    return result;
}
