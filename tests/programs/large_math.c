/* Every kind of function in <math.h>, to 13 digits, and the results that must be exact. */
#include <errno.h>
#include <math.h>
#include <stdio.h>

static volatile double arguments[] = {0.3, -0.85, 7.5}, one = 1;

#define SHOW(function) show(#function, function)

static void show(const char *name, double function(double))
{
    printf("%s", name);
    for (int index = 0; index < 3; index++) {
        double result = function(arguments[index]);
        printf(isnan(result) ? " undefined" : " %.13g", result);
    }
    putchar('\n');
}

int main(void)
{
    SHOW(sin), SHOW(cos), SHOW(tan), SHOW(asin), SHOW(acos), SHOW(atan);
    SHOW(sinh), SHOW(cosh), SHOW(tanh), SHOW(asinh), SHOW(acosh), SHOW(atanh);
    SHOW(exp), SHOW(exp2), SHOW(expm1), SHOW(log), SHOW(log2), SHOW(log10), SHOW(log1p);
    SHOW(sqrt), SHOW(cbrt), SHOW(erf), SHOW(erfc), SHOW(tgamma), SHOW(lgamma);
    SHOW(floor), SHOW(ceil), SHOW(round), SHOW(trunc), SHOW(rint), SHOW(fabs), SHOW(logb);
    printf("%.13g %.13g %.13g %.6g\n", sin(one * 1e22), atan2(-one, -2), pow(one * 1.5, 100.25), expf(one));
    printf("%.17g %.17g %.17g %.17g\n", pow(one * 10, 15), pow(-2 * one, -3), log10(one * 1000), cbrt(one * 27));
    printf("%.17g %.17g %.17g %.17g\n", hypot(3 * one, 4), tgamma(11 * one), fmod(1e18 * one, 7), remainder(7, 2));
    printf("%a %a %a\n", fma(0.1 * one, 10, -1), nextafter(one, 0), ldexp(one, -1030) * 0x1p100);
    int exponent;
    double whole, fraction = modf(-2.75 * one, &whole), mantissa = frexp(48 * one, &exponent);
    printf("%g %g %g %d %ld %d\n", whole, fraction, mantissa, exponent, lround(-2.5 * one), isnormal(one));
    errno = 0;
    int overflowed = exp(1000 * one) == HUGE_VAL;
    printf("%d %d\n", overflowed, *(volatile int *)&errno == ERANGE);
    return 0;
}
