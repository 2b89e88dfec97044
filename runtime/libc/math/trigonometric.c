/* Sine, cosine and tangent. The angle is reduced to a whole number of quarter turns and a pair within pi/4. */
#include "pair.h"

/* (sin r - r) / r^3 and (cos r - 1 + r^2/2) / r^4, as functions of r^2 < 0.62. */
static const double sine_terms[] = {
    -0x1.ab13654fd392ap-41, 0x1.61217781a8ccdp-33, -0x1.ae6454093c147p-26, 0x1.71de3a545b148p-19,
    -0x1.a01a01a01990ap-13, 0x1.1111111111110p-7, -0x1.5555555555555p-3,
};
static const double cosine_terms[] = {
    -0x1.907999e6897e2p-37, 0x1.1eeb634b132cdp-29, -0x1.27e4fa1272706p-22, 0x1.a01a019f4a826p-16,
    -0x1.6c16c16c16955p-10, 0x1.5555555555555p-5,
};

/* The fraction 2/pi in base 256, as far as the largest angle needs it. */
static const unsigned char two_over_pi[] = {
    0xA2, 0xF9, 0x83, 0x6E, 0x4E, 0x44, 0x15, 0x29, 0xFC, 0x27, 0x57, 0xD1, 0xF5, 0x34, 0xDD, 0xC0, 0xDB, 0x62,
    0x95, 0x99, 0x3C, 0x43, 0x90, 0x41, 0xFE, 0x51, 0x63, 0xAB, 0xDE, 0xBB, 0xC5, 0x61, 0xB7, 0x24, 0x6E, 0x3A,
#if DOUBLE_WIDTH == 64
    0x42, 0x4D, 0xD2, 0xE0, 0x06, 0x49, 0x2E, 0xEA, 0x09, 0xD1, 0x92, 0x1C, 0xFE, 0x1D, 0xEB, 0x1C, 0xB1, 0x29,
    0xA7, 0x3E, 0xE8, 0x82, 0x35, 0xF5, 0x2E, 0xBB, 0x44, 0x84, 0xE9, 0x9C, 0x70, 0x26, 0xB4, 0x5F, 0x7E, 0x41,
    0x39, 0x91, 0xD6, 0x39, 0x83, 0x53, 0x39, 0xF4, 0x9C, 0x84, 0x5F, 0x8B, 0xBD, 0xF9, 0x28, 0x3B, 0x1F, 0xF8,
    0x97, 0xFF, 0xDE, 0x05, 0x98, 0x0F, 0xEF, 0x2F, 0x11, 0x8B, 0x5A, 0x0A, 0x6D, 0x1F, 0x6D, 0x36, 0x7E, 0xCF,
    0x27, 0xCB, 0x09, 0xB7, 0x4F, 0x46, 0x3F, 0x66, 0x9E, 0x5F, 0xEA, 0x2D, 0x75, 0x27, 0xBA, 0xC7, 0xEB, 0xE5,
    0xF1, 0x7B, 0x3D, 0x07, 0x39, 0xF7, 0x8A, 0x52, 0x92, 0xEA, 0x6B, 0xFB, 0x5F, 0xB1, 0x1F, 0x8D, 0x5D, 0x08,
    0x56, 0x03, 0x30,
#endif
};

static const Pair half_pi = PAIR(0x1.921fb6p+0, -0x1.777a5cf72cecep-25);

/*
 * Payne and Hanek's reduction: multiplies by 2/pi in base 256, computing only the digit before the point, whose low
 * bits count the quarter turns, and enough digits after it to survive the worst cancellation.
 */
static Pair reduce_exactly(double x, int *quarters)
{
    enum { DIGITS = DOUBLE_WIDTH / 4 + 4 };
    int exponent;
    DoubleBits significand = __unpack_double(double_bits(x), &exponent);
    for (; exponent & 7; exponent++)
        significand >>= 1;

    unsigned char digits[DIGITS];
    unsigned long carry = 0;
    for (int place = DIGITS; place--; carry >>= 8) {
        int index = exponent / 8 + place - 1;
        for (DoubleBits rest = significand; rest; rest >>= 8, index++)
            carry += index < 0 ? 0 : ((unsigned)rest & 0xFF) * (unsigned)two_over_pi[index];
        digits[place] = carry & 0xFF;
    }

    /* From a half upwards, take the distance to the next quarter turn instead. */
    int rounds_up = digits[1] >= 0x80;
    Pair fraction = pair_of(0);
    for (int place = DIGITS; --place;) {
        fraction = __pair_add(fraction, pair_of((int)digits[place] - (rounds_up ? 0xFF : 0)));
        fraction = (Pair){fraction.high / 256, fraction.low / 256};
    }
    *quarters = digits[0] + rounds_up;
    return __pair_multiply(fraction, half_pi);
}

/* For a finite x >= 0. */
static Pair reduce(double x, int *quarters)
{
    *quarters = 0;
    if (x <= half_pi.high / 2)
        return pair_of(x);
#if DOUBLE_WIDTH == 64
    /* Cody and Waite's shortcut: the first two parts of pi/2 have 33 bits, so their multiples are exact. */
    static const double parts[] = {0x1.921fb54400000p+0, 0x1.0b4611a600000p-34, 0x1.3198a2e037073p-69};
    if (x < 0x7FFF) {
        double turns = *quarters = nearest_int(x * 0.6366197723675814);
        Pair rest = __exact_sum(x - turns * parts[0], -turns * parts[1]);
        return __exact_sum(rest.high, rest.low - turns * parts[2]);
    }
#endif
    return reduce_exactly(x, quarters);
}

Pair __sine_pair(Pair angle, int quarters)
{
    double r = angle.high, square = r * r, half_square = 0.5 * square;
    Pair result;
    if (quarters & 1) {
        Pair head = ordered_sum(1, -half_square);
        double tail = square * square * POLYNOMIAL(square, cosine_terms) - r * angle.low;
        result = ordered_sum(head.high, head.low + tail);
    } else {
        result = ordered_sum(r, r * square * POLYNOMIAL(square, sine_terms) + angle.low * (1 - half_square));
    }
    return quarters & 2 ? negated(result) : result;
}

static double shifted_sine(double x, int shift)
{
    if (!isfinite(x))
        return isnan(x) ? x : __domain_error();
    int quarters;
    Pair angle = reduce(fabs(x), &quarters);
    return __sine_pair(angle, quarters + shift).high;
}

double sin(double x) { return is_tiny(x) ? x : shifted_sine(x, signbit(x) ? 2 : 0); }
double cos(double x) { return shifted_sine(x, 1); }

double tan(double x)
{
    if (is_tiny(x) || !isfinite(x))
        return sin(x);
    int quarters;
    Pair angle = reduce(fabs(x), &quarters);
    double magnitude = __pair_divide(__sine_pair(angle, quarters), __sine_pair(angle, quarters + 1)).high;
    return signbit(x) ? -magnitude : magnitude;
}
