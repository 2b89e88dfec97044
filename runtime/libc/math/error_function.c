/* erf and erfc. Near zero erf is a polynomial; further out, erfc is e^(-x^2) times a slowly changing factor. */
#include "pair.h"

#define NEAR 0.75
/* Past this, erfc underflows. */
#define FAR 28

/* erf(x) / x - 1, as a function of x^2 < 0.57. */
static const double near_terms[] = {
    0x1.88dca755d328ep-27, -0x1.56162b1c6b612p-23, 0x1.b906a29c90c0bp-20, -0x1.f4c53a33c2656p-17,
    0x1.f9a2a7d6fc379p-14, -0x1.c02db0e7b282ap-11, 0x1.565bcd025cd9dp-8, -0x1.b82ce31251e55p-6,
    0x1.ce2f21a0423e2p-4, -0x1.812746b0379dfp-2, 0x1.06eba8214db69p-3,
};

/* erfc(x) e^(x^2) (x + 1/2), as a function of (x - 3) / (x + 3), for x from NEAR to FAR. */
static const double far_terms[] = {
    -0x1.572576cb39c9fp-27, 0x1.11cfbea07db44p-26, 0x1.f18c13d9a0c8ep-25, -0x1.2a1ff59907196p-24,
    -0x1.512483d9d9171p-22, 0x1.8147e41ebac66p-23, 0x1.d2bb3f49160d1p-20, -0x1.89bfc2710263cp-22,
    -0x1.5141100f3929dp-17, 0x1.4c33d89817e5ep-19, 0x1.065a53ccdf373p-14, -0x1.b912a35b0a55dp-15,
    -0x1.98db51bb0f97ep-12, 0x1.ef1bdd9eec7e2p-11, 0x1.4b884e462b29bp-10, -0x1.8574c40c2b386p-7,
    0x1.17ca2877f0b48p-5, -0x1.e88b803a486b3p-5, 0x1.098366a5b46c2p-4, -0x1.85a15c58aa621p-6,
    -0x1.15c084bb9e8f3p-4, 0x1.40c522d7e4987p-1,
};

/* erf(x) - x. */
static double near_excess(double x)
{
    return x * POLYNOMIAL(x * x, near_terms);
}

static double far_complement(double x)
{
    if (!(x < FAR))
        return isnan(x) ? x : 0;
    int twos;
    Pair decay = __exp_scaled(negated(__exact_product(x, x)), &twos);
    Pair factor = __pair_divide(pair_of(POLYNOMIAL((x - 3) / (x + 3), far_terms)), ordered_sum(x, 0.5));
    return ldexp(__pair_multiply(decay, factor).high, twos);
}

double erf(double x)
{
    return fabs(x) < NEAR ? x + near_excess(x) : copysign(1 - far_complement(fabs(x)), x);
}

double erfc(double x)
{
    if (fabs(x) < NEAR)
        return __pair_add(ordered_sum(1, -x), pair_of(-near_excess(x))).high;
    return x < 0 ? 2 - far_complement(-x) : far_complement(x);
}
