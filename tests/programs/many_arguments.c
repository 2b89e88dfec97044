/* More arguments than registers, of mixed widths, permuted on the way through. */
#include <stdio.h>

#define APART static __attribute__((noinline))
static volatile int one = 1;

APART void show(signed char a, long b, short c, long long d, int e, const char *f, long long g, char h, long i, int j)
{
    printf("%d %ld %d %lld %d %s %lld %c %ld %d\n", a, b, c, d, e, f, g, h, i, j);
}

APART void swap(signed char a, long b, short c, long long d, int e, const char *f, long long g, char h, long i, int j)
{
    show(c, i, a, g, j, f + 1, d, h + 1, b, e);
}

APART int rotated(int rounds, int a, int b, int c, int d, int e, int f, int g, int h, int i, int j, int k)
{
    if (rounds)
        return rotated(rounds - 1, b, c, d, e, f, g, h, i, j, k, a);
    return a - 2 * b + 3 * c - 4 * d + 5 * e - 6 * f + 7 * g - 8 * h + 9 * i - 10 * j + 11 * k;
}

int main(void)
{
    show(-one, 100000L * one, -3, 1LL << 40, 5, "six", -7000000000, '8', -90000, 10);
    swap(-one, 100000L * one, -3, 1LL << 40, 5, "six", -7000000000, '8', -90000, 10);
    int inner = rotated(one, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11);
    printf("%d\n", rotated(4 * one, 1, 2, 3, inner, 5, 6, 7, 8, 9, rotated(0, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, one), 11));
    return 0;
}
