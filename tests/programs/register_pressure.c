/* Thirty-six values alive at once, in a loop and across a call. */
#include <stdio.h>

static volatile unsigned seed = 12345;

static __attribute__((noinline)) unsigned stir(unsigned value)
{
    return (value << 3 ^ (value & 0xFFFF) >> 5) + seed;
}

#define GROUPS(X) X(a, b) X(b, c) X(c, d) X(d, e) X(e, f) X(f, g) X(g, h) X(h, i) X(i, a)
#define DECLARE(x, y) unsigned x##0 = seed + *#x, x##1 = seed ^ *#y, x##2 = seed - *#x, x##3 = seed << 1;
#define STEP(x, y) x##0 += y##1; x##1 ^= y##2 + x##0; x##2 -= y##3 & x##1; x##3 += y##0 | x##2;
#define SHOW(x, y) printf("%04x %04x %04x %04x\n", x##0 & 0xFFFF, x##1 & 0xFFFF, x##2 & 0xFFFF, x##3 & 0xFFFF);

int main(void)
{
    GROUPS(DECLARE)
    for (int round = 0; round < 20; round++) {
        GROUPS(STEP)
        if (e2 & 4)
            a0 = stir(i3);
    }
    GROUPS(SHOW)
    return 0;
}
