/* Exponentials and hyperbolic functions. With x = k ln 2 + r, e^x is 2^k times a polynomial in the small r. */
#include "pair.h"

/* (e^r - 1 - r) / r^2, for |r| < 0.35. */
static const double exp_terms[] = {
    0x1.1f75a3caadff5p-29, 0x1.af5282aacdb2ep-26, 0x1.27e4da1e12fb1p-22, 0x1.71ddfff6573d6p-19,
    0x1.a01a01a74077ap-16, 0x1.a01a01ac9de9ep-13, 0x1.6c16c16c16214p-10, 0x1.111111110ff8bp-7,
    0x1.5555555555556p-5, 0x1.5555555555557p-3, 0x1.0000000000000p-1,
};

/* Past this, e^x is zero or infinite by a wide margin. */
#define FAR (1.0 * DBL_MAX_EXP)
/* Past this, e^-x vanishes beside one. */
#define NEGLIGIBLE (0.75 * DBL_MANT_DIG)

Pair __exp_scaled(Pair x, int *twos)
{
    double k = *twos = nearest_int(x.high * (1 / (LN2_HIGH + LN2_LOW)));
    Pair r = __exact_sum(x.high - k * LN2_HIGH, x.low - k * LN2_LOW);
    Pair linear = ordered_sum(1, r.high);
    double rest = r.high * r.high * POLYNOMIAL(r.high, exp_terms) + r.low * linear.high;
    return ordered_sum(linear.high, linear.low + rest);
}

double __exp_pair(Pair x)
{
    if (!isfinite(x.high))
        return x.high < 0 ? 0 : x.high;
    if (fabs(x.high) > FAR)
        return __range_error(x.high < 0 ? 0 : HUGE_VAL);
    int twos;
    double scaled = __exp_scaled(x, &twos).high;
    return ldexp(scaled, twos);
}

double exp(double x)
{
    return __exp_pair(pair_of(x));
}

double exp2(double x)
{
    static const Pair ln2 = PAIR(0x1.62e430p-1, -0x1.05c610ca86c39p-29);
    return fabs(x) < 2 * FAR ? __exp_pair(__pair_multiply(pair_of(x), ln2)) : exp(x);
}

/* e^x - 1, for |x| up to twice NEGLIGIBLE. */
static Pair exp_minus_one(double x)
{
    int twos;
    Pair scaled = __exp_scaled(pair_of(x), &twos);
    double scale = ldexp(1, twos);
    if (!twos)
        return ordered_sum(x, x * x * POLYNOMIAL(x, exp_terms));
    return __pair_add((Pair){scaled.high * scale, scaled.low * scale}, pair_of(-1));
}

double expm1(double x)
{
    if (x == 0 || x < -NEGLIGIBLE)
        return x == 0 ? x : -1;
    return x < NEGLIGIBLE ? exp_minus_one(x).high : exp(x);
}

/* e^x / 2, which is finite for a little longer than e^x. */
static double half_exp(double x)
{
    return __exp_pair(x < FAR ? __pair_add(pair_of(x), ordered_sum(-LN2_HIGH, -LN2_LOW)) : pair_of(x));
}

double sinh(double x)
{
    if (is_tiny(x))
        return x;
    if (!(fabs(x) < NEGLIGIBLE))
        return copysign(half_exp(fabs(x)), x);
    /* With t = e^x - 1, e^x - e^-x = t + t / (t + 1). */
    Pair t = exp_minus_one(fabs(x));
    return copysign(0.5 * __pair_add(t, __pair_divide(t, __pair_add(t, pair_of(1)))).high, x);
}

double cosh(double x)
{
    if (!(fabs(x) < NEGLIGIBLE))
        return half_exp(fabs(x));
    Pair grown = __pair_add(exp_minus_one(fabs(x)), pair_of(1));
    return 0.5 * __pair_add(grown, __pair_divide(pair_of(1), grown)).high;
}

double tanh(double x)
{
    if (is_tiny(x) || isnan(x))
        return x;
    if (fabs(x) > NEGLIGIBLE)
        return copysign(1, x);
    Pair t = exp_minus_one(2 * fabs(x));
    return copysign(__pair_divide(t, __pair_add(t, pair_of(2))).high, x);
}
