/* Signs and extremes in division, and division by constants against division by variables. */
#include <limits.h>
#include <stdio.h>

static volatile int zero;
static int mismatches;

#define BY(value, divisor)                                            \
    (mismatches += (value) / (divisor) != (value) / (divisor + zero), \
     mismatches += (value) % (divisor) != (value) % (divisor + zero))

static void try_constants(int value)
{
    unsigned bits = value;
    BY(value, 2), BY(value, 3), BY(value, 7), BY(value, 10), BY(value, 64), BY(value, -4), BY(value, -5);
    BY(value, INT_MAX), BY(value, INT_MIN);
    BY(bits, 2), BY(bits, 3), BY(bits, 7), BY(bits, 10), BY(bits, 641), BY(bits, UINT_MAX - 1);
    BY(value * 1LL + LONG_MAX / 2, 1000);
}

int main(void)
{
    for (int a = zero - 7; a <= 7; a += 14) {
        for (int b = zero - 2; b <= 2; b += 4)
            printf("%d / %d = %d rest %d\n", a, b, a / b, a % b);
    }
    int least = INT_MIN + zero;
    unsigned greatest = UINT_MAX + zero;
    printf("%d %d %d\n", least / (zero + 1) == INT_MIN, least / (INT_MAX + zero), least % (INT_MAX + zero));
    printf("%u %u %u\n", greatest / (greatest / 2 + 1), greatest % (greatest - 5), (greatest - 1) / greatest);
    long least_long = LONG_MIN + zero;
    printf("%ld %ld %ld\n", least_long / least_long, (least_long + 1) / least_long, least_long % (zero + 2));

    for (int step = zero; step < 22; step++) {
        try_constants(step - 11);
        try_constants(INT_MAX - step);
        try_constants(INT_MIN + step);
    }
    printf("%d mismatches\n", mismatches);
    return 0;
}
