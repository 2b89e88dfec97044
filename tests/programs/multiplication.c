/* Multiplication by constants against repeated addition, and widening products. */
#include <stdio.h>

static volatile int values[] = {0, 1, -1, 37, -120, 32767, -32767};

static unsigned added(unsigned value, int times)
{
    volatile unsigned sum = 0;
    for (; times > 0; times--)
        sum += value;
    for (; times < 0; times++)
        sum -= value;
    return sum;
}

#define TIMES(factor) ((unsigned)a * (factor) != added(a, factor))

int main(void)
{
    for (int index = 0; index < 7; index++) {
        int a = values[index], b = values[6 - index];
        int wrong = TIMES(3) + TIMES(7) + TIMES(10) + TIMES(24) + TIMES(45) + TIMES(255) + TIMES(-1) + TIMES(-6);
        printf("%d %ld %lu %u\n", wrong, (long)a * b, (a & 0xFFFFUL) * (b & 0xFFFFUL), (unsigned)a * b & 0xFFFF);
    }
    return 0;
}
