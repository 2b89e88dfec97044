/* The gamma function, from its logarithm as a pair: Stirling's series, after stepping up to where that is accurate. */
#include "pair.h"

#define STIRLING_FROM 16

/* B(2k) / (2k (2k - 1)), for the Bernoulli numbers B and k from 8 down to 2. */
static const double stirling_terms[] = {
    -3617.0 / 122400, 1.0 / 156, -691.0 / 360360, 1.0 / 1188, -1.0 / 1680, 1.0 / 1260, -1.0 / 360,
};

/* For x > 0 that is not huge. */
static Pair positive_log_gamma(double start)
{
    static const Pair half_log_two_pi = PAIR(0x1.d67f1cp-1, 0x1.0c97d694d252fp-26);
    Pair x = pair_of(start), steps = pair_of(1);
    for (; x.high < STIRLING_FROM; x = __pair_add(x, pair_of(1)))
        steps = __pair_multiply(steps, x);
    double inverse = 1 / x.high, square = inverse * inverse;
    Pair series = __pair_divide(__pair_divide(pair_of(1), x), pair_of(12));
    series = __pair_add(series, pair_of(inverse * square * POLYNOMIAL(square, stirling_terms)));
    Pair main = __pair_add(__pair_multiply(__pair_add(x, pair_of(-0.5)), __log_pair(x)), negated(x));
    return __pair_add(__pair_add(main, negated(__log_pair(steps))), __pair_add(half_log_two_pi, series));
}

/* ln |gamma(x)|, for a finite x that is not a pole. For negative x, gamma(x) gamma(-x) = -pi / (x sin(pi x)). */
static Pair log_gamma(double x)
{
    static const Pair pi = PAIR(0x1.921fb6p+1, -0x1.777a5cf72cecep-24);
    if (fabs(x) < DBL_EPSILON / 16)
        return negated(__log_pair(pair_of(fabs(x))));
    if (x > 1 / (DBL_EPSILON * DBL_EPSILON))
        return pair_of(x * (log(x) - 1));
    if (x > 0)
        return positive_log_gamma(x);
    double offset = fabs(x - rint(x));
    int is_far = offset > 0.25;
    Pair sine = __sine_pair(__pair_multiply(pi, pair_of(is_far ? 0.5 - offset : offset)), is_far);
    Pair reflection = __log_pair(__pair_divide(pi, __pair_multiply(sine, pair_of(-x))));
    return __pair_add(reflection, negated(positive_log_gamma(-x)));
}

static int is_pole(double x)
{
    return x <= 0 && x == trunc(x);
}

double lgamma(double x)
{
    if (!isfinite(x))
        return fabs(x);
    if (is_pole(x))
        return __range_error(HUGE_VAL);
    return x == 1 || x == 2 ? 0 : log_gamma(x).high;
}

double tgamma(double x)
{
    if (is_pole(x))
        return x == 0 ? __range_error(copysign(HUGE_VAL, x)) : __domain_error();
    if (!isfinite(x))
        return x;
    double magnitude = __exp_pair(log_gamma(x));
    return x < 0 && fmod(floor(x), 2) != 0 ? -magnitude : magnitude;
}
