/* Extending, truncating and promoting integers, and narrow stores beside their neighbours. */
#include <limits.h>
#include <stdio.h>

static volatile signed char small = -100;
static volatile short medium = -30000;
static volatile long long high_bit = 1LL << 40;

static __attribute__((noinline)) unsigned char successor(unsigned char value) { return value + 1; }
static __attribute__((noinline)) signed char narrowed(long value) { return value; }

int main(void)
{
    printf("%d %ld %lld %ld %lld\n", small, (long)small, (long long)small, (long)medium, (long long)medium);
    printf("%d %d\n", (unsigned char)small == UCHAR_MAX - 99, (unsigned short)medium == USHRT_MAX - 29999);
    printf("%d %d\n", (unsigned long)small == ULONG_MAX - 99, (unsigned long long)(unsigned)small == UINT_MAX - 99);
    printf("%d %d %d\n", (_Bool)high_bit, (int)high_bit, small * small);
    printf("%d %d\n", successor(UCHAR_MAX + small + 100), narrowed(small));
    printf("%d %d\n", (unsigned)small > 1u, small < 1L);

    volatile signed char bytes[6] = {1, 2, 3, 4, 5, 6};
    volatile short halves[4] = {1, 2, 3, 4};
    bytes[1] = bytes[4] = small;
    halves[1] = medium;
    halves[2] += bytes[1];
    for (int index = 0; index < 6; index++)
        printf("%d,", bytes[index]);
    printf("%d,%d,%d,%d\n", halves[0], halves[1], halves[2], halves[3]);
    return 0;
}
