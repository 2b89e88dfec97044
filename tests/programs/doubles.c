/* `double` arithmetic and printing, to no more digits than a 32-bit `double` has. */
#include <stdio.h>

static volatile double two = 2;

static __attribute__((noinline)) double blend(float weight, double a, int scale, double b)
{
    return (weight * a + (1 - weight) * b) * scale;
}

int main(void)
{
    double root = two, e = 0, term = 1;
    for (int step = 0; step < 5; step++)
        root = (root + two / root) / 2;
    for (int index = 1; index < 12; term /= index++)
        e += term;
    printf("%.5f %.4e %g\n", root, e * 1000, blend(0.25f, two, -3, 10));
    printf("%8.2f|%-8.1f|%+.0f|%g|%G\n", -two / 16, two / 8, two + 0.5, two * 5e5, two / 1e10);
    printf("%d %ld %d\n", (int)(root * -100), (long)(e * 1e4), (float)two / 4 == 0.5);
    return 0;
}
