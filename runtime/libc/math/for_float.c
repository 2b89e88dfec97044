/* The `float` functions compute in `double` and round once more. */
#include <isacc/floats.h>
#include <math.h>

#define SINGLE_SIGN ((Unsigned32)1 << 31)

float acosf(float x) { return acos(x); }
float asinf(float x) { return asin(x); }
float atanf(float x) { return atan(x); }
float cosf(float x) { return cos(x); }
float sinf(float x) { return sin(x); }
float tanf(float x) { return tan(x); }
float acoshf(float x) { return acosh(x); }
float asinhf(float x) { return asinh(x); }
float atanhf(float x) { return atanh(x); }
float coshf(float x) { return cosh(x); }
float sinhf(float x) { return sinh(x); }
float tanhf(float x) { return tanh(x); }
float expf(float x) { return exp(x); }
float exp2f(float x) { return exp2(x); }
float expm1f(float x) { return expm1(x); }
float logf(float x) { return log(x); }
float log10f(float x) { return log10(x); }
float log1pf(float x) { return log1p(x); }
float log2f(float x) { return log2(x); }
float logbf(float x) { return logb(x); }
float cbrtf(float x) { return cbrt(x); }
float fabsf(float x) { return single_from(single_bits(x) & ~SINGLE_SIGN); }
float erff(float x) { return erf(x); }
float erfcf(float x) { return erfc(x); }
float lgammaf(float x) { return lgamma(x); }
float tgammaf(float x) { return tgamma(x); }
float ceilf(float x) { return ceil(x); }
float floorf(float x) { return floor(x); }
float nearbyintf(float x) { return nearbyint(x); }
float rintf(float x) { return rint(x); }
float roundf(float x) { return round(x); }
float truncf(float x) { return trunc(x); }
float atan2f(float x, float y) { return atan2(x, y); }
float hypotf(float x, float y) { return hypot(x, y); }
float powf(float x, float y) { return pow(x, y); }
float fmodf(float x, float y) { return fmod(x, y); }
float remainderf(float x, float y) { return remainder(x, y); }
float copysignf(float x, float y) { return single_from(single_bits(fabsf(x)) | (single_bits(y) & SINGLE_SIGN)); }
float nextafterf(float x, float y) { return nexttowardf(x, y); }
float fdimf(float x, float y) { return fdim(x, y); }
float fmaxf(float x, float y) { return fmax(x, y); }
float fminf(float x, float y) { return fmin(x, y); }
float frexpf(float x, int *exponent) { return frexp(x, exponent); }
float ldexpf(float x, int twos) { return ldexp(x, twos); }
float scalbnf(float x, int twos) { return scalbn(x, twos); }
float scalblnf(float x, long twos) { return scalbln(x, twos); }
float remquof(float x, float y, int *quotient) { return remquo(x, y, quotient); }
float nanf(const char *payload) { return nan(payload); }
int ilogbf(float x) { return ilogb(x); }
long lrintf(float x) { return lrint(x); }
long lroundf(float x) { return lround(x); }
long long llrintf(float x) { return llrint(x); }
long long llroundf(float x) { return llround(x); }

float modff(float x, float *whole)
{
    double integer, fraction = modf(x, &integer);
    *whole = integer;
    return fraction;
}
