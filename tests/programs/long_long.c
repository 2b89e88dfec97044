/* `long long`: products, quotients and conversions that need all 64 bits. */
#include <stdio.h>

#define LOW_64 0xFFFFFFFFFFFFFFFFULL

static volatile long long big = 0x0123456789ABCDEF, negative = -5000000000;
static volatile int twenty = 20;

int main(void)
{
    long long factorial = 1;
    for (int factor = 2; factor <= twenty; factor++)
        factorial *= factor;
    printf("%lld %lld %lld\n", factorial, factorial / negative, -factorial % 1000000007);
    printf("%lld %lld %lld\n", big + negative, negative - big, negative * -twenty);
    printf("%llx %llx\n", (unsigned long long)big * big & LOW_64, ~(unsigned long long)big & LOW_64);

    unsigned long long top = (unsigned long long)negative & LOW_64;
    printf("%llu %llu %llu\n", top / 3, top % big, top / (top - 1));
    printf("%d %d %d\n", negative < big, top > (unsigned long long)big, (big & ~0xFFFFFFFFLL) == 0);
    printf("%lld %llu %ld\n", (long long)-twenty, (unsigned long long)(0xFFFFFFFFUL - twenty) + 21, (long)(big >> 36));

    unsigned long long counter = 0xFFFFFFFFFFFEULL;
    for (int step = 17; step < twenty; step++)
        printf("%llx\n", ++counter);
    return 0;
}
