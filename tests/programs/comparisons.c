/* All six comparisons of each integer type at its extremes, as values and as branches. */
#include <limits.h>
#include <stdio.h>

/* The values ascend, so each comparison must agree with that of the indices. */
#define COMPARE(Type, ...)                                                                       \
    do {                                                                                         \
        static volatile Type values[] = {__VA_ARGS__};                                           \
        int wrong = 0, count = sizeof values / sizeof *values;                                   \
        for (int i = 0; i < count; i++) {                                                        \
            for (int j = 0; j < count; j++) {                                                    \
                Type a = values[i], b = values[j];                                               \
                wrong += ((a < b) != (i < j)) + ((a >= b) != (i >= j)) + ((a == b) != (i == j)); \
                if (a > b ? i <= j : i > j)                                                      \
                    putchar('>');                                                                \
                if (a <= b ? i > j : i <= j)                                                     \
                    putchar('<');                                                                \
                if (a != b ? i == j : i != j)                                                    \
                    putchar('!');                                                                \
            }                                                                                    \
        }                                                                                        \
        printf(#Type ": %d wrong\n", wrong);                                                     \
    } while (0)

int main(void)
{
    COMPARE(signed char, SCHAR_MIN, -1, 0, 1, SCHAR_MAX);
    COMPARE(unsigned char, 0, 1, SCHAR_MAX, SCHAR_MAX + 1u, UCHAR_MAX);
    COMPARE(int, INT_MIN, -256, -1, 0, 255, 256, INT_MAX);
    COMPARE(unsigned, 0, 255, 256, INT_MAX, INT_MAX + 1u, UINT_MAX);
    COMPARE(long, LONG_MIN, -65536, -1, 0, 32768, 65535, 65536, LONG_MAX);
    COMPARE(unsigned long, 0, 32768, 65536, LONG_MAX, LONG_MAX + 1ul, ULONG_MAX);
    COMPARE(long long, LLONG_MIN, -0x100000000, -1, 0, 0x80000000, 0x100000000, LLONG_MAX);
    COMPARE(unsigned long long, 0, 0xFFFFFFFF, 0x100000000, LLONG_MAX, LLONG_MAX + 1ull, ULLONG_MAX);
    return 0;
}
