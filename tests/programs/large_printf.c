/* Exact float output and input at the edges of `double`. */
#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

int main(void)
{
    static const char *const texts[] = {
        "0", "-0", "0.1", "2.5", "9.9999995", "123456789.125", "1e-5", "1e23", "9007199254740993",
        "9007199254740993.0000000000000000000001", "1.7976931348623157e308", "1.7976931348623159e308",
        "2.2250738585072011e-308", "2.4703282292062328e-324", "2.4703282292062327e-324", "0x1.fffffffffffff8p0", "nan",
    };
    for (size_t index = 0; index < sizeof texts / sizeof *texts; index++) {
        double value = strtod(texts[index], NULL);
        printf("%.17g %e %g %a %.1a %.9g\n", value, value, value, value, value, strtof(texts[index], NULL));
    }
    printf("%.60f\n%.0f\n", 0.1, 1e100);
    printf("[%.0f] [%.0f] [%#.0f] [%.2f] [%.1f] [%010.3f] [%-+9.1e]\n", 0.5, 1.5, 3.0, 0.996, 0.04, -3.14159, 12345.0);
    printf("[%#g] [%#.3g] [%.0g] [%g] [%08F] [%Lf]\n", 1.0, 999.9, 25.0, 0.0001, -HUGE_VAL, 1.25L);
    return 0;
}
