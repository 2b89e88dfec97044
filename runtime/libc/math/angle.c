/* Inverse trigonometric functions, each as the angle of a point: atan t = atan c + atan((t - c) / (1 + tc)). */
#include "pair.h"

/* (atan u - u) / u^3, as a function of u^2 < 0.0355. */
static const double atan_terms[] = {
    -0x1.ea17ce0b7d484p-5, 0x1.39bd2a3ed4c5dp-4, -0x1.7454e318b50f4p-4, 0x1.c71c57d59e17fp-4,
    -0x1.24924910fd0b8p-3, 0x1.999999998e7edp-3, -0x1.555555555554dp-2,
};

/* atan c, for c from 1/4 to 1 in quarters. */
static const Pair anchors[] = {
    PAIR(0x1.f5b760p-3, -0x1.b4dfc8a75491cp-29),
    PAIR(0x1.dac670p-2, 0x1.586ed3da2b7f2p-28),
    PAIR(0x1.4978fap-1, 0x1.934f7092419a8p-28),
    PAIR(0x1.921fb6p-1, -0x1.777a5cf72cecep-26),
};

/* For a slope from 0 to 1. */
static Pair angle_of_slope(Pair slope)
{
    int anchor = (int)(4 * slope.high + 0.25);
    Pair u = slope;
    if (anchor) {
        Pair c = pair_of(0.25 * anchor);
        u = __pair_divide(__pair_add(slope, negated(c)), __pair_add(pair_of(1), __pair_multiply(slope, c)));
    }
    double square = u.high * u.high;
    Pair angle = ordered_sum(u.high, u.low * (1 - square) + u.high * square * POLYNOMIAL(square, atan_terms));
    return anchor ? __pair_add(anchors[anchor - 1], angle) : angle;
}

/* Subtracts an angle from a number of eighths of a turn. */
static Pair reflect(Pair angle, double eighths)
{
    return __pair_add((Pair){eighths * anchors[3].high, eighths * anchors[3].low}, negated(angle));
}

/* The angle of (x, y), or of (-x, y) if `leftwards`. Neither coordinate is negative, and the larger is near one. */
static double angle_of(Pair x, Pair y, int leftwards)
{
    int is_steep = y.high > x.high;
    Pair angle = angle_of_slope(is_steep ? __pair_divide(x, y) : __pair_divide(y, x));
    if (is_steep)
        angle = reflect(angle, 2);
    return (leftwards ? reflect(angle, 4) : angle).high;
}

double atan2(double y, double x)
{
    if (isunordered(x, y))
        return NAN;
    double run = fabs(x), rise = fabs(y);
    if (isinf(run) || isinf(rise)) {
        run = isinf(run) != 0;
        rise = isinf(rise) != 0;
    }
    if (rise == 0)
        run = 1;
    /* A slope this small is its own angle, and scaling could cost it bits. */
    if (!signbit(x) && is_tiny(rise / run))
        return copysign(rise / run, y);
    int exponent = ilogb(fmax(run, rise));
    return copysign(angle_of(pair_of(ldexp(run, -exponent)), pair_of(ldexp(rise, -exponent)), signbit(x)), y);
}

double atan(double x)
{
    return atan2(x, 1);
}

/* sqrt(1 - x^2). */
static Pair other_side(double x)
{
    return __pair_root(__pair_multiply(ordered_sum(1, -x), ordered_sum(1, x)));
}

double asin(double x)
{
    if (is_tiny(x) || isnan(x))
        return x;
    return fabs(x) > 1 ? __domain_error() : copysign(angle_of(other_side(x), pair_of(fabs(x)), 0), x);
}

double acos(double x)
{
    if (isnan(x))
        return x;
    return fabs(x) > 1 ? __domain_error() : angle_of(pair_of(fabs(x)), other_side(x), x < 0);
}
