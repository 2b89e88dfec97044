/* <math.h> against the host's `long double` functions, in units of the last place; some must be exact. */
#include <float.h>

#include "compare.h"

/* Name and greatest error. The error of lgamma is taken relative to at least one, as it has zeros. */
#define UNARY(X)                                                                             \
    X(exp, 1) X(exp2, 1) X(expm1, 1) X(log, 1) X(log2, 1) X(log10, 1) X(log1p, 1) X(cbrt, 1) \
    X(sin, 1) X(cos, 1) X(tan, 1) X(asin, 1) X(acos, 1) X(atan, 1)                           \
    X(sinh, 1) X(cosh, 1) X(tanh, 1) X(asinh, 1) X(acosh, 1) X(atanh, 1)                     \
    X(erf, 1.5) X(erfc, 3) X(lgamma, 2) X(tgamma, 1)                                         \
    X(floor, 0) X(ceil, 0) X(trunc, 0) X(round, 0) X(rint, 0) X(logb, 0)
#define BINARY(X) X(pow, 1) X(atan2, 1) X(hypot, 1) X(fmod, 0) X(remainder, 0)

GUEST(fma);
GUEST(fmaf);
GUEST(ldexp);
GUEST(frexp);
GUEST(nextafter);

static double error_of(double actual, long double exact, const char *name)
{
    if (same(actual, exact) && (!isfinite(actual) || actual == 0))
        return 0;
    if (!isfinite(actual) || !isfinite(exact) || (actual == 0 && exact == 0))
        return INFINITY;
    int exponent = ilogbl(fmaxl(fabsl(exact), strcmp(name, "lgamma") ? DBL_MIN : 1));
    return ldexpl(fabsl(actual - exact), DBL_MANT_DIG - 1 - exponent);
}

static double random_argument(void)
{
    double uniform = (int64_t)random_bits() * 0x1p-63;
    switch (random_below(5)) {
    case 0: return uniform;
    case 1: return uniform * 8;
    case 2: return uniform * (random_below(2) ? 760 : 180);
    case 3: return random_below(2) ? rint(uniform * 20) / 2 : rint(uniform * 30000) * M_PI_2;
    default: return random_double();
    }
}

#define MEASURE(name, bound, arguments)                                                \
    {                                                                                  \
        GUEST(name);                                                                   \
        double worst = 0;                                                              \
        for (long left = cases; left--;) {                                             \
            double x = random_argument(), y = random_argument();                       \
            double error = error_of(guest_##name arguments, name##l arguments, #name); \
            CHECK(error <= bound, #name " %a %a: %g ulp", x, y, error);                \
            worst = fmax(worst, error);                                                \
        }                                                                              \
        if (bound > 0)                                                                 \
            printf(#name " %.2f, ", worst);                                            \
    }
#define MEASURE_UNARY(name, bound) MEASURE(name, bound, (x))
#define MEASURE_BINARY(name, bound) MEASURE(name, bound, (x, y))

void compare_math(long cases)
{
    UNARY(MEASURE_UNARY)
    BINARY(MEASURE_BINARY)
    puts("in ulp");
    while (cases--) {
        double x = random_double(), y = random_double(), z = random_below(4) ? random_double() : -x * y;
        CHECK(same(guest_fma(x, y, z), fma(x, y, z)), "fma %a %a %a", x, y, z);
        CHECK(same(guest_fmaf(x, y, z), fmaf(x, y, z)), "fmaf %a %a %a", x, y, z);
        CHECK(same(guest_nextafter(x, y), nextafter(x, y)), "nextafter %a %a", x, y);
        int twos = random_below(4400) - 2200, other;
        CHECK(same(guest_ldexp(x, twos), ldexp(x, twos)), "ldexp %a %d", x, twos);
        CHECK(same(guest_frexp(x, &twos), frexp(x, &other)) && twos == other, "frexp %a", x);
    }
}
