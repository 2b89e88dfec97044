/* Structs that are returned member by member, with a status and with more members than registers. */
#include <stdio.h>

struct __attribute__((results)) division {
    unsigned quotient, remainder;
    unsigned char failed __attribute__((status));
};

struct __attribute__((results)) many {
    char first;
    long second;
    int a, b, c, d, e, f, g, h;
    const char *name;
    unsigned char failed __attribute__((status));
};

static volatile int zero;

__attribute__((noinline)) struct division divide(unsigned dividend, unsigned divisor)
{
    if (!divisor)
        return (struct division){0, dividend, 3};
    return (struct division){dividend / divisor, dividend % divisor, 0};
}

__attribute__((noinline)) struct many spread(int a, int b, int c, int d, int e, int f, int g, int h)
{
    return (struct many){'x', 100000L + a, h, g, f, e, d, c, b, a, "many", a & 1};
}

int main(void)
{
    for (unsigned divisor = zero; divisor < 8; divisor += 7) {
        struct division result = divide(100, divisor);
        printf("%u %u %d\n", result.quotient, result.remainder, result.failed);
    }
    int z = zero;
    struct many m = spread(z + 1, z + 2, z + 3, z + 4, z + 5, z + 6, z + 7, z + 8);
    printf("%c %ld %d %d %d %d %d %d %d %d %s %d\n", m.first, m.second, m.a, m.b, m.c, m.d, m.e, m.f, m.g, m.h, m.name, m.failed);
    return 0;
}
