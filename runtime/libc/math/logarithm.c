/*
 * Logarithms and inverse hyperbolic functions. With x = 2^k (1 + f) and s = f / (2 + f),
 * ln x = k ln 2 + 2s + 2s^3/3 + 2s^5/5 + ...
 */
#include "pair.h"

/* (ln((1 + s) / (1 - s)) - 2s - 2s^3/3) / s^5, as a function of s^2 < 0.0295. */
static const double log_terms[] = {
    0x1.e0499f72e39b9p-4, 0x1.df7a2eafecf14p-4, 0x1.1118d458653bcp-3, 0x1.3b1395976d2f0p-3,
    0x1.745d177b22bcfp-3, 0x1.c71c71c6ea01fp-3, 0x1.2492492492524p-2, 0x1.999999999999ap-2,
};

/* Returns f, for the k that puts 1 + f between the square roots of a half and of two. */
static double reduce(double x, double *k)
{
    int exponent;
    double fraction = frexp(x, &exponent);
    int is_low = fraction < 0.70710678;
    *k = exponent - is_low;
    return (is_low ? fraction + fraction : fraction) - 1;
}

Pair __log_pair(Pair x)
{
    static const Pair two_thirds = PAIR(0x1.555556p-1, -0x1.5555555555555p-26);
    double k, f = reduce(x.high, &k);
    Pair s = __pair_divide(pair_of(f), ordered_sum(2, f)), square = __pair_multiply(s, s);
    Pair series = __pair_add(two_thirds, pair_of(square.high * POLYNOMIAL(square.high, log_terms)));
    Pair near_one = __pair_multiply(s, __pair_add(pair_of(2), __pair_multiply(square, series)));
    return __pair_add(near_one, __exact_sum(k * LN2_HIGH, k * LN2_LOW + x.low / x.high));
}

static int is_ordinary(double x)
{
    return x > 0 && x < HUGE_VAL;
}

/* The logarithm in any base of a number that is not ordinary. */
static double special_log(double x)
{
    return x == 0 ? __range_error(-HUGE_VAL) : x < 0 ? __domain_error() : x;
}

/* Needs no pair for s, because 2s = f - f^2/2 + s f^2/2 and only the last, small term depends on it. */
double log(double x)
{
    if (!is_ordinary(x))
        return special_log(x);
    double k, f = reduce(x, &k), s = f / (2 + f), square = s * s, half_square = 0.5 * f * f;
    double series = square * (2.0 / 3 + square * POLYNOMIAL(square, log_terms));
    Pair head = ordered_sum(k * LN2_HIGH, f);
    return head.high + (head.low + k * LN2_LOW + s * (half_square + series) - half_square);
}

static double scaled_log(double x, Pair scale)
{
    return is_ordinary(x) ? __pair_multiply(__log_pair(pair_of(x)), scale).high : special_log(x);
}

double log2(double x) { return scaled_log(x, (Pair)PAIR(0x1.715476p+0, 0x1.4ae0bf85ddf44p-26)); }
double log10(double x) { return scaled_log(x, (Pair)PAIR(0x1.bcb7b2p-2, -0x1.5b235e39ab2a9p-27)); }

double log1p(double x)
{
    if (is_tiny(x))
        return x - 0.5 * x * x;
    return is_ordinary(1 + x) ? __log_pair(__exact_sum(1, x)).high : special_log(1 + x);
}

/* ln(x + sqrt(x^2 + offset)). */
static double log_with_root(double x, double offset)
{
    if (!isfinite(x))
        return x;
    if (x > 1 / DBL_EPSILON)
        return __pair_add(__log_pair(pair_of(x)), ordered_sum(LN2_HIGH, LN2_LOW)).high;
    Pair root = __pair_root(__pair_add(__exact_product(x, x), pair_of(offset)));
    return __log_pair(__pair_add(root, pair_of(x))).high;
}

double asinh(double x) { return is_tiny(x) ? x : copysign(log_with_root(fabs(x), 1), x); }
double acosh(double x) { return x < 1 ? __domain_error() : log_with_root(x, -1); }

double atanh(double x)
{
    if (is_tiny(x) || isnan(x))
        return x;
    if (fabs(x) >= 1)
        return copysign(special_log(1 - fabs(x)), x);
    return 0.5 * __log_pair(__pair_divide(ordered_sum(1, x), ordered_sum(1, -x))).high;
}
