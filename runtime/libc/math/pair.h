/*
 * What the functions of <math.h> share. Where one double would round too early they compute in pairs, whose sum has
 * about twice the precision. The same code serves a 32-bit `double`.
 *
 * Polynomials are Chebyshev fits of the function and interval named beside them, with the highest power first.
 */
#include <float.h>
#include <isacc/floats.h>
#include <math.h>

typedef struct {
    double high, low;
} Pair;

/* A constant, given as 24 bits and the rest so that it suits either width of `double`. */
#define PAIR(first, rest) {(first) + (rest), ((first) - ((first) + (rest))) + (rest)}

/* The first part is short enough for its product with any exponent to be exact. */
#define LN2_HIGH 0x1.62e4p-1
#define LN2_LOW 0x1.7f7d1cf79abcap-20

double __polynomial(double x, const double *coefficients, int count);
#define POLYNOMIAL(x, coefficients) __polynomial(x, coefficients, sizeof coefficients / sizeof *coefficients)

/* Operands must be finite, and results must not overflow. */
Pair __exact_sum(double, double);
Pair __exact_product(double, double);
Pair __pair_add(Pair, Pair);
Pair __pair_multiply(Pair, Pair);
Pair __pair_divide(Pair, Pair);
Pair __pair_root(Pair);

/* Returns e^x / 2^*twos, for x below about twice the logarithm of the greatest double. */
Pair __exp_scaled(Pair x, int *twos);
/* Returns e^x, for any x. */
double __exp_pair(Pair x);
/* The logarithm of a positive, finite number, to 64 bits. */
Pair __log_pair(Pair);
/* The sine of angle + quarters * pi/2, for an angle of at most pi/4. */
Pair __sine_pair(Pair angle, int quarters);

/* These set `errno`, and return NaN, or their argument. */
double __domain_error(void);
double __range_error(double result);

static inline Pair pair_of(double value)
{
    return (Pair){value, 0};
}

static inline Pair negated(Pair value)
{
    return (Pair){-value.high, -value.low};
}

/* Like __exact_sum, but cheaper, if `larger` is zero or at least as large as `smaller`. */
static inline Pair ordered_sum(double larger, double smaller)
{
    double high = larger + smaller;
    return (Pair){high, (larger - high) + smaller};
}

/* The nearest integer, or either one near a tie. */
static inline int nearest_int(double value)
{
    return (int)(value + copysign(0.5, value));
}

/* Whether x^2 vanishes beside one, so that an odd function with slope one is x itself. */
static inline int is_tiny(double x)
{
    return fabs(x) < 1.0 / (2L << DBL_MANT_DIG / 2);
}
