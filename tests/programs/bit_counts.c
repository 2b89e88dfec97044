/* The builtins that count bits or detect overflow. */
#include <limits.h>
#include <stdio.h>

#define BITS(type) ((int)sizeof(type) * CHAR_BIT)

static volatile unsigned long long patterns[] = {1, 0x80, 0x0FF0, 0x8001, 0x12340000, 0x80000000, 0xF00F000000000000};
static volatile int greatest = INT_MAX;

int main(void)
{
    for (int index = 0; index < 7; index++) {
        unsigned long long x = patterns[index];
        printf("%d %d %d", BITS(x) - __builtin_clzll(x), __builtin_ctzll(x), __builtin_popcountll(x));
        if (x <= 0xFFFFFFFF)
            printf(", %d %d %d", BITS(long) - __builtin_clzl(x), __builtin_ctzl(x), __builtin_popcountl(x));
        if (x <= 0xFFFF)
            printf(", %d %d %d", BITS(int) - __builtin_clz(x), __builtin_ctz(x), __builtin_popcount(x));
        putchar('\n');
    }
    int result;
    printf("%d", __builtin_add_overflow(greatest, 1, &result));
    printf("%d", __builtin_sub_overflow(-greatest, 1, &result));
    printf("%d", __builtin_mul_overflow(greatest / 2, 3, &result));
    printf("%d\n", __builtin_mul_overflow(greatest / 2, -2, &result));
    return 0;
}
